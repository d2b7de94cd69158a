package function

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local/function/decimal"
	"tidemark/internal/warehouse/local/function/jsondoc"
)

func jsonFunctions() family {
	var (
		toString = on(schema.JSON, triedFirst(`CASE WHEN starts_with($1, '"') THEN json_extract_string($1, '$') END`))
		toBool   = triedFirst("CASE $1 WHEN 'true' THEN true WHEN 'false' THEN false END")
		toInt    = triedFirst("CASE WHEN CAST(TRY_CAST($1 AS BIGINT) AS VARCHAR) = $1 THEN TRY_CAST($1 AS BIGINT) END")
		toFloat  = triedFirst("CASE WHEN abs(TRY_CAST($1 AS DOUBLE)) < 9e15 THEN TRY_CAST($1 AS DOUBLE) END")
	)
	return family{
		"json_query":                extraction(jsondoc.Standard, subtree, subtreeShortcut),
		"json_extract":              extraction(jsondoc.Legacy, subtree, subtreeShortcut),
		"json_value":                extraction(jsondoc.Standard, scalar, scalarShortcut),
		"json_extract_scalar":       extraction(jsondoc.Legacy, scalar, scalarShortcut),
		"json_query_array":          extraction(jsondoc.Standard, subtrees, subtreesShortcut),
		"json_extract_array":        extraction(jsondoc.Legacy, subtrees, subtreesShortcut),
		"json_value_array":          extraction(jsondoc.Standard, scalars, nil),
		"json_extract_string_array": extraction(jsondoc.Legacy, scalars, nil),
		"$subscript":                inGo(onJSON(subscript), subscriptShortcut),
		"json_type": inGo(onJSON(func(_ *Call, _ args, n *jsondoc.Node) (value.Value, error) {
			return value.String(n.Kind), nil
		})),
		"json_keys": seeingNulls(onJSON(jsonKeys)),
		"json_flatten": inGo(onJSON(func(_ *Call, _ args, n *jsondoc.Node) (value.Value, error) {
			return arrayOf(n.Flatten(), jsonValue), nil
		})),
		"string":            inGo(stringOf, toString),
		"bool":              inGo(onJSON(fromJSON), toBool),
		"int64":             inGo(onJSON(fromJSON), toInt),
		"float64":           inGo(onJSON(fromJSON), validWideNumberMode(toFloat)),
		"lax_string":        inGo(onJSON(laxFromJSON), toString),
		"lax_bool":          inGo(onJSON(laxFromJSON), toBool),
		"lax_int64":         inGo(onJSON(laxFromJSON), toInt),
		"lax_float64":       inGo(onJSON(laxFromJSON), toFloat),
		"parse_json":        inGo(parseJSON),
		"to_json":           seeingNulls(toJSON),
		"to_json_string":    seeingNulls(toJSONString),
		"json_array":        seeingNulls(jsonArray),
		"json_object":       seeingNulls(jsonObject),
		"json_set":          seeingNulls(onJSON(editPairs(jsonSet))),
		"json_array_append": seeingNulls(onJSON(editPairs(addElements((*jsondoc.Node).Append)))),
		"json_array_insert": seeingNulls(onJSON(editPairs(addElements((*jsondoc.Node).Insert)))),
		"json_remove":       seeingNulls(onJSON(jsonRemove)),
		"json_strip_nulls":  seeingNulls(onJSON(jsonStripNulls)),
	}
}

// jsonImpl is an impl whose first argument is JSON, or a STRING that holds some.
type jsonImpl func(c *Call, a args, root *jsondoc.Node) (value.Value, error)

func onJSON(f jsonImpl) impl {
	return func(c *Call, a args) (value.Value, error) {
		if a[0] == nil { // a bad path or option is still an error
			_, err := f(c, a, jsondoc.NewNull())
			return nil, err
		}
		root, err := jsondoc.ParseLoosely(a.text(0)) // canonical text needs no checking
		if err != nil {
			return nil, err
		}
		return f(c, a, root)
	}
}

func jsonValue(n *jsondoc.Node) value.Value { return value.JSON(n.Canonical()) }

type pathText struct {
	text   string
	syntax jsondoc.Syntax
}

var compilePath = cached(func(p pathText) (jsondoc.Path, error) { return jsondoc.ParsePath(p.text, p.syntax) })

// extraction defines a function that turns what it finds at a path into its result.
func extraction(syntax jsondoc.Syntax, result func(*Call, *jsondoc.Node) value.Value, fast pathShortcut) lowering {
	parse := func(c *Call, text string) (jsondoc.Path, error) {
		path, err := compilePath(pathText{text, syntax})
		if err == nil && path.Mode != jsondoc.Strict && (c.Name != "json_query" || c.kind(0) != schema.JSON) {
			err = errors.New("JSONPath must start with '$': only JSON_QUERY of a JSON value takes a lax path")
		}
		return path, err
	}
	lower := inGo(onJSON(func(c *Call, a args, root *jsondoc.Node) (value.Value, error) {
		path, err := parse(c, a.textOr(1, "$"))
		if err != nil {
			return nil, err
		}
		if found := root.Find(path); found != nil {
			return result(c, found), nil
		}
		return nil, nil
	}), func(c *Call) string {
		text, _ := c.constString(1)
		if path, err := parse(c, text); err == nil && path.Mode == jsondoc.Strict && fast != nil {
			return c.alongPath(path.Steps, fast)
		}
		return ""
	})
	return func(c *Call) (string, error) {
		if text, known := c.constString(1); known && !c.Safe {
			if _, err := parse(c, text); err != nil {
				return "", &warehouse.Error{Reason: warehouse.InvalidQuery, Message: err.Error(), Offset: c.Offset}
			}
		}
		return lower(c)
	}
}

// sameForm writes a node as the call's input was written: as JSON or as a STRING.
func sameForm(c *Call, n *jsondoc.Node) value.Value {
	if c.kind(0) == schema.JSON {
		return jsonValue(n)
	}
	return value.String(n.Verbatim(false))
}

func subtree(c *Call, n *jsondoc.Node) value.Value {
	if n.Kind == jsondoc.Null && c.kind(0) != schema.JSON {
		return nil
	}
	return sameForm(c, n)
}

func subtrees(c *Call, n *jsondoc.Node) value.Value {
	if n.Kind != jsondoc.Array {
		return nil
	}
	return arrayOf(n.Items, func(item *jsondoc.Node) value.Value { return sameForm(c, item) })
}

func scalar(_ *Call, n *jsondoc.Node) value.Value {
	if n.Kind == jsondoc.Null || !n.IsScalar() {
		return nil
	}
	return value.String(n.Text)
}

func scalars(c *Call, n *jsondoc.Node) value.Value {
	if n.Kind != jsondoc.Array {
		return nil
	}
	for _, item := range n.Items {
		if !item.IsScalar() {
			return nil
		}
	}
	return arrayOf(n.Items, func(item *jsondoc.Node) value.Value { return scalar(c, item) })
}

func subscriptStep(v value.Value) jsondoc.Step {
	_, isIndex := v.(value.Int)
	return jsondoc.Step{Key: value.Text(v), IsIndex: isIndex}
}

func subscript(_ *Call, a args, n *jsondoc.Node) (value.Value, error) {
	if child := n.Child(subscriptStep(a[1])); child != nil {
		return jsonValue(child), nil
	}
	return nil, nil
}

func jsonKeys(_ *Call, a args, n *jsondoc.Node) (value.Value, error) {
	if len(a) > 2 && a[2] == nil {
		return nil, nil
	}
	depth := int64(math.MaxInt64)
	if len(a) > 1 && a[1] != nil {
		depth = a.int(1)
	}
	switch mode := jsondoc.Mode(strings.ToLower(a.textOr(2, "strict"))); {
	case depth <= 0:
		return nil, errors.New("max_depth must be positive.")
	case mode != jsondoc.Strict && mode != jsondoc.Lax && mode != jsondoc.LaxRecursive:
		return nil, fmt.Errorf("Invalid JSON mode specified: %s", a.text(2))
	default:
		return arrayOf(n.KeyPaths(depth, mode), func(key string) value.Value { return value.String(key) }), nil
	}
}

// stringOf is STRING, of a TIMESTAMP or of JSON.
func stringOf(c *Call, a args) (value.Value, error) {
	if c.kind(0) == schema.JSON {
		return onJSON(fromJSON)(c, a)
	}
	return timestampToText(c, a)
}

// maxExactInt is the size up to which a double holds every integer.
const maxExactInt = 1 << 53

func mayRound(mode string) (bool, error) {
	if mode != "round" && mode != "exact" {
		return false, fmt.Errorf("Invalid `wide_number_mode` specified: %s", mode)
	}
	return mode == "round", nil
}

// jsonNumber returns an INT64, a NUMERIC for a larger integer, or a FLOAT64.
func jsonNumber(n *jsondoc.Node) (value.Value, schema.Type) {
	if i, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
		return value.Int(i), schema.Int64.Type()
	}
	if _, err := strconv.ParseUint(n.Text, 10, 64); err == nil {
		wide, _ := decimal.Parse(n.Text, schema.Numeric)
		return wide, schema.Numeric.Type()
	}
	f, _ := strconv.ParseFloat(n.Text, 64)
	return value.Float(f), schema.Float64.Type()
}

func fromJSON(c *Call, a args, n *jsondoc.Node) (value.Value, error) {
	round, err := mayRound(a.textOr(1, "round"))
	switch kind := c.Result.Kind; {
	case err != nil:
		return nil, err
	case kind == schema.String && n.Kind == jsondoc.String, kind == schema.Bool && n.Kind == jsondoc.Boolean:
		return Convert(value.String(n.Text), schema.String.Type(), c.Result, c.Zone)
	case !kind.IsNumber() || n.Kind != jsondoc.Number:
		return nil, fmt.Errorf("The provided JSON input is not %s", map[schema.Kind]string{
			schema.String: "a string", schema.Bool: "a boolean", schema.Int64: "an integer", schema.Float64: "a number",
		}[kind])
	}
	number, t := jsonNumber(n)
	if c.Result.Kind == schema.Int64 && !exactly(number).IsInt() || !round && t.Kind != schema.Float64 &&
		isWide(number) {
		return nil, fmt.Errorf("The provided JSON number: %s cannot be converted to %s without loss of precision",
			n.Text, c.Result)
	}
	return Convert(number, t, c.Result, c.Zone)
}

func laxFromJSON(c *Call, _ args, n *jsondoc.Node) (value.Value, error) {
	v, t := value.Value(value.String(n.Text)), schema.String.Type()
	switch to := c.Result.Kind; {
	case n.Kind == jsondoc.Null || !n.IsScalar():
		return nil, nil
	case n.Kind == jsondoc.Boolean:
		v, t = value.Bool(n.Text == "true"), schema.Bool.Type()
	case n.Kind == jsondoc.Number:
		v, t = jsonNumber(n)
		if to == schema.Bool {
			return value.Bool(exactly(v).Sign() != 0), nil
		}
	case to == schema.Int64:
		v, _ = decimal.Parse(n.Text, schema.BigNumeric)
		t = schema.BigNumeric.Type()
	}
	converted, _ := Convert(v, t, c.Result, c.Zone) // what cannot be converted is NULL
	return converted, nil
}
