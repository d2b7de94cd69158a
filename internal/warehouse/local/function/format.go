package function

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/dialect"
	"tidemark/internal/warehouse/local/function/jsondoc"
	"tidemark/internal/warehouse/local/function/printf"
)

var compileFormat = cached(printf.Parse)

// checkedFormat parses a format, and holds its specifiers against the call's other arguments.
func (c *Call) checkedFormat(text string) (printf.Pattern, error) {
	pattern, err := compileFormat(text)
	if err != nil {
		return nil, err
	}
	verbs := pattern.Verbs()
	if len(verbs) != len(c.Args)-1 {
		return nil, fmt.Errorf("Wrong number of arguments to FORMAT for pattern %q; Expected %d; Got %d",
			text, len(verbs)+1, len(c.Args))
	}
	for i, verb := range verbs {
		arg := c.Args[i+1]
		takes := verbsFor(arg.Type.Kind)
		if !strings.ContainsRune(takes+"tT", verb) && (!arg.Const || arg.Value != nil) {
			return nil, fmt.Errorf("Invalid type for argument %d to FORMAT; %%%c does not take %s", i+2, verb, arg.Type)
		}
	}
	return pattern, nil
}

func verbsFor(kind schema.Kind) string {
	switch kind {
	case schema.Int64:
		return "*dioxX"
	case schema.Float64, schema.Numeric, schema.BigNumeric:
		return "fFeEgG"
	case schema.String:
		return "s"
	case schema.JSON:
		return "pP"
	}
	return ""
}

func format(c *Call, a args) (value.Value, error) {
	if a[0] == nil {
		return nil, nil
	}
	pattern, err := c.checkedFormat(a.text(0))
	if err != nil {
		return nil, err
	}
	return pattern.Format(a[1:], func(i int, verb byte) string {
		v, t := a[i+1], c.Args[i+1].Type
		if verb == 'P' {
			return numberStyle(nearestNumber).node(v, t).Indented()
		}
		return describe(v, t, verb == 'T')
	})
}

// describe writes a value to be read, or as a literal.
func describe(v value.Value, t schema.Type, literal bool) string {
	list := func(values []value.Value, typeOf func(int) schema.Type) string {
		texts := make([]string, len(values))
		for i, item := range values {
			texts[i] = describe(item, typeOf(i), literal)
		}
		return strings.Join(texts, ", ")
	}
	switch v := v.(type) {
	case nil:
		return "NULL"
	case value.Array:
		return "[" + list(v, func(int) schema.Type { return *t.Elem }) + "]"
	case value.Struct:
		fields := "(" + list(v, func(i int) schema.Type { return t.Fields[i].Type }) + ")"
		if literal && len(v) < 2 {
			return "STRUCT" + fields
		}
		return fields
	}
	text := toString(v, t, time.UTC)
	if t.Kind == schema.Float64 && !strings.ContainsAny(text, ".en") {
		text += ".0"
	}
	if literal {
		return literalOf(text, t)
	}
	if t.Kind == schema.Bytes {
		return escapeBytes(text)
	}
	return text
}

func literalOf(text string, t schema.Type) string {
	switch t.Kind {
	case schema.Bool, schema.Int64:
		return text
	case schema.Float64:
		if strings.Contains(text, "n") {
			return `CAST("` + text + `" AS FLOAT64)`
		}
		return text
	case schema.String:
		return sqltext.QuoteString(text)
	case schema.Bytes:
		return sqltext.QuoteBytes(text)
	case schema.Interval:
		return `INTERVAL "` + text + `" YEAR TO SECOND`
	}
	return t.String() + " " + sqltext.QuoteString(text)
}

func escapeBytes(data string) string {
	var escaped []byte
	for _, b := range []byte(data) {
		switch {
		case b < ' ' || b > '~':
			escaped = fmt.Appendf(escaped, `\x%02x`, b)
		case b == '\\':
			escaped = append(escaped, b, b)
		default:
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

// formatTextShortcut takes a constant format of plain %s and %d.
func formatTextShortcut(c *Call) string {
	text, known := c.constString(0)
	pattern, err := c.checkedFormat(text)
	if !known || err != nil {
		return ""
	}
	var pieces []string
	next := 1
	for _, spec := range pattern {
		pieces = append(pieces, dialect.String(spec.Text))
		if spec.Verb == 0 {
			continue
		}
		if spec.Verb != 's' && spec.Verb != 'd' || spec.Flags+spec.Width+spec.Precision != "" {
			return ""
		}
		pieces = append(pieces, dialect.Cast(c.arg(next), c.Result))
		next++
	}
	return strings.Join(pieces, " || ")
}

func foldForSearch(text string) string { return cases.Fold().String(norm.NFKC.String(text)) }

// containsSubstr searches each part of a value. Like OR, it is NULL if it finds nothing and a part is NULL.
func containsSubstr(c *Call, a args) (value.Value, error) {
	scope := strings.ToUpper(a.textOr(2, "JSON_VALUES"))
	switch {
	case a[1] == nil:
		return nil, fmt.Errorf("The search value of %s cannot be NULL", c.title())
	case scope != "JSON_VALUES" && scope != "JSON_KEYS" && scope != "JSON_KEYS_AND_VALUES":
		return nil, fmt.Errorf("Invalid json_scope: %s", scope)
	}
	wanted := foldForSearch(a.text(1))
	var result value.Value = value.Bool(false)
	for _, part := range searchable(a[0], c.Args[0].Type, scope, c.Zone) {
		if part == nil {
			result = nil
		} else if strings.Contains(foldForSearch(value.Text(part)), wanted) {
			return value.Bool(true), nil
		}
	}
	return result, nil
}

// searchable returns the scalars in a value as STRINGs.
func searchable(v value.Value, t schema.Type, scope string, zone *time.Location) (parts []value.Value) {
	switch v := v.(type) {
	case nil:
		return []value.Value{nil}
	case value.Array:
		for _, item := range v {
			parts = append(parts, searchable(item, *t.Elem, scope, zone)...)
		}
	case value.Struct:
		for i, field := range v {
			parts = append(parts, searchable(field, t.Fields[i].Type, scope, zone)...)
		}
	case value.JSON:
		for pending := []*jsondoc.Node{
			numberStyle(nearestNumber).node(v, t),
		}; len(pending) > 0; pending = append(pending[1:], pending[0].Items...) {
			if n := pending[0]; n.IsScalar() && n.Kind != jsondoc.Null && scope != "JSON_KEYS" {
				parts = append(parts, value.String(n.Text))
			} else if scope != "JSON_VALUES" {
				parts = append(parts, arrayOf(n.Keys, func(key string) value.Value { return value.String(key) })...)
			}
		}
	default:
		parts = append(parts, value.String(toString(v, t, zone)))
	}
	return parts
}

func containsSubstrShortcut(c *Call) string {
	wanted, known := c.constString(1)
	if !known || len(c.Args) > 2 {
		return ""
	}
	return c.unless(c.sql("contains(lower($1), %s)", dialect.String(foldForSearch(wanted))),
		c.sql("strlen($1) <> length($1)"))
}
