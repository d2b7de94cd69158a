// Package parameter reads query parameters as they are given on a command line.
package parameter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// Given is a --param, with its value as a SQL expression. The warehouse
// evaluates that, so that the text of a date or a number means just what it does in a CAST.
type Given struct {
	text, name, expression string
}

// Parse reads NAME:TYPE:VALUE as bq does. With no name it is positional, with
// no type it is a STRING, NULL is NULL, and an array is written in JSON.
func Parse(text string) (Given, error) {
	parts := strings.SplitN(text, ":", 3)
	if len(parts) < 3 {
		return Given{}, errors.New("want NAME:TYPE:VALUE, such as since:DATE:2024-01-01")
	}
	p := Given{text: text, name: parts[0]}
	t, ok := parseType(cmp.Or(parts[1], "STRING"))
	switch {
	case !ok:
		return p,
			fmt.Errorf("%q is not a type such as INT64, ARRAY<STRING> or RANGE<DATE>; pass a STRUCT as JSON", parts[1])
	case parts[2] == "NULL":
		p.expression = value.Literal(nil, t)
	case t.Kind != schema.Array:
		p.expression = fromText(parts[2], t)
	default:
		var items []json.RawMessage
		if err := json.Unmarshal([]byte(parts[2]), &items); err != nil {
			return p, errors.New(`want an array in JSON, such as [1, 2] or ["a", "b"]`)
		}
		expressions := make([]string, len(items))
		for i, item := range items {
			if string(item) == "null" {
				return p, errors.New("an array cannot hold null")
			}
			var text string
			if t.Elem.Kind == schema.JSON || json.Unmarshal(item, &text) != nil {
				text = string(item)
			}
			expressions[i] = fromText(text, *t.Elem)
		}
		p.expression = t.String() + "[" + strings.Join(expressions, ", ") + "]"
	}
	return p, nil
}

func parseType(text string) (schema.Type, bool) {
	outer, inner, nested := strings.Cut(strings.ToUpper(strings.ReplaceAll(text, " ", "")), "<")
	if !nested {
		kind, ok := schema.ParseKind(outer)
		return kind.Type(), ok && kind != schema.Struct && kind != schema.Range
	}
	inner, closed := strings.CutSuffix(inner, ">")
	elem, ok := parseType(inner)
	kind := schema.Kind(outer)
	return schema.Type{Kind: kind, Elem: &elem}, ok && closed && elem.Kind != schema.Array &&
		(kind == schema.Array || kind == schema.Range)
}

func fromText(text string, t schema.Type) string {
	switch quoted := sqltext.QuoteString(text); t.Kind {
	case schema.Bytes:
		return "FROM_BASE64(" + quoted + ")"
	case schema.JSON, schema.Range:
		return t.String() + " " + quoted
	default:
		return "CAST(" + quoted + " AS " + t.String() + ")"
	}
}

// Evaluate has a warehouse work out the values. A text that is no value of its type fails with InvalidQuery.
func Evaluate(ctx context.Context, w warehouse.Warehouse, given []Given) ([]warehouse.Param, error) {
	var params []warehouse.Param
	for _, p := range given {
		result, err := warehouse.Query(ctx, w, warehouse.Job{SQL: "SELECT " + p.expression})
		if err != nil {
			return nil, fmt.Errorf("--param %s: %w", p.text, err)
		}
		params = append(params, warehouse.Param{Name: p.name, Type: result.Columns[0].Type, Value: result.Rows[0][0]})
	}
	return params, nil
}
