package function

import (
	"errors"
	"fmt"
	"math/big"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/function/jsondoc"
)

func parseJSON(_ *Call, a args) (value.Value, error) {
	round, err := mayRound(a.textOr(1, "exact"))
	if err != nil {
		return nil, err
	}
	return canonicalJSON(a.text(0), round)
}

func canonicalJSON(text string, round bool) (value.Value, error) {
	root, err := jsondoc.Parse(text, round)
	if err != nil {
		return nil, fmt.Errorf("Invalid input to PARSE_JSON: %w", err)
	}
	return jsonValue(root), nil
}

// numberStyle turns a finite number into JSON.
type numberStyle func(value.Value) *jsondoc.Node

func isWide(number value.Value) bool {
	return new(big.Rat).Abs(exactly(number)).Cmp(big.NewRat(maxExactInt, 1)) > 0
}

func unsignedZero(f value.Float) float64 {
	if f == 0 {
		return 0
	}
	return float64(f)
}

// nearestNumber is the style of the JSON type.
func nearestNumber(number value.Value) *jsondoc.Node {
	if f, ok := number.(value.Float); ok {
		return jsondoc.NewFloat(unsignedZero(f))
	}
	n, _ := jsondoc.Parse(value.Text(number), true)
	return n
}

// quotingWide writes as a string what would lose digits in a double.
func quotingWide(number value.Value) *jsondoc.Node {
	if _, ok := number.(value.Float); !ok {
		text := value.Text(number)
		_, err := jsondoc.Parse(text, false)
		if exact := exactly(number); err != nil || exact.IsInt() && exact.Num().BitLen() <= 64 && isWide(number) {
			return jsondoc.NewString(text)
		}
	}
	return nearestNumber(number)
}

// quotingInexact is the style of TO_JSON_STRING.
func quotingInexact(number value.Value) *jsondoc.Node {
	switch n := number.(type) {
	case value.Float:
		return &jsondoc.Node{Kind: jsondoc.Number, Text: floatString(unsignedZero(n))}
	case value.Int:
		if -maxExactInt <= n && n <= maxExactInt {
			return &jsondoc.Node{Kind: jsondoc.Number, Text: value.Text(n)}
		}
	case value.Decimal:
		if n.Rat.IsInt() && !isWide(n) {
			return &jsondoc.Node{Kind: jsondoc.Number, Text: value.Text(n)}
		}
	}
	return jsondoc.NewString(value.Text(number))
}

func (style numberStyle) node(v value.Value, t schema.Type) *jsondoc.Node {
	switch v := v.(type) {
	case nil:
		return jsondoc.NewNull()
	case value.Bool:
		return &jsondoc.Node{Kind: jsondoc.Boolean, Text: value.Text(v)}
	case value.Int, value.Decimal:
		return style(v)
	case value.Float:
		if finite(float64(v)) {
			return style(v)
		}
	case value.Interval:
		return jsondoc.NewString(civil.ISODuration(v))
	case value.JSON:
		n, _ := jsondoc.ParseLoosely(string(v))
		return n
	case value.Range:
		return style.node(value.Struct{v.Start, v.End},
			schema.StructOf(schema.Field{Name: "start", Type: *t.Elem}, schema.Field{Name: "end", Type: *t.Elem}))
	case value.Array:
		array := &jsondoc.Node{Kind: jsondoc.Array}
		for _, item := range v {
			array.Items = append(array.Items, style.node(item, *t.Elem))
		}
		return array
	case value.Struct:
		object := &jsondoc.Node{Kind: jsondoc.Object}
		for i, field := range t.Fields {
			object.Add(field.Name, style.node(v[i], field.Type))
		}
		return object
	}
	return jsondoc.NewString(value.Text(v))
}

// jsonArg returns an argument as TO_JSON does.
func (c *Call) jsonArg(a args, i int) *jsondoc.Node {
	return numberStyle(nearestNumber).node(a[i], c.Args[i].Type)
}

// built returns a document that was put together, unless it nests deeper than JSON may.
func built(root *jsondoc.Node) (value.Value, error) {
	if err := root.CheckDepth(); err != nil {
		return nil, err
	}
	return jsonValue(root), nil
}

func toJSON(c *Call, a args) (value.Value, error) {
	switch {
	case a[1:].hasNull():
		return nil, nil
	case len(a) > 1 && a.bool(1):
		return built(numberStyle(quotingWide).node(a[0], c.Args[0].Type))
	}
	return built(c.jsonArg(a, 0))
}

func toJSONString(c *Call, a args) (value.Value, error) {
	if a[1:].hasNull() {
		return nil, nil
	}
	return value.String(numberStyle(quotingInexact).node(a[0], c.Args[0].Type).Verbatim(len(a) > 1 && a.bool(1))), nil
}

func jsonArray(c *Call, a args) (value.Value, error) {
	array := &jsondoc.Node{Kind: jsondoc.Array}
	for i := range a {
		array.Items = append(array.Items, c.jsonArg(a, i))
	}
	return built(array)
}

func jsonObject(c *Call, a args) (value.Value, error) {
	var keys args
	object := &jsondoc.Node{Kind: jsondoc.Object}
	if len(a) == 2 && c.kind(0) == schema.Array {
		if a.hasNull() {
			return nil, errors.New("Invalid input to JSON_OBJECT: The keys and values arrays cannot be NULL")
		}
		keys, object.Items = args(a[0].(value.Array)), c.jsonArg(a, 1).Items
	} else {
		for i := 0; i+1 < len(a); i += 2 {
			keys, object.Items = append(keys, a[i]), append(object.Items, c.jsonArg(a, i+1))
		}
	}
	switch {
	case len(keys) != len(object.Items):
		return nil, errors.New("Invalid input to JSON_OBJECT: The number of keys and values must match")
	case keys.hasNull():
		return nil, errors.New("Invalid input to JSON_OBJECT: A key cannot be NULL")
	}
	for i := range keys {
		object.Keys = append(object.Keys, keys.text(i))
	}
	return built(object)
}

// atPath applies an edit at the path that an argument gives, unless that is NULL.
func atPath(a args, i int, edit func([]jsondoc.Step) error) error {
	if a[i] == nil {
		return nil
	}
	path, err := compilePath(pathText{a.text(i), jsondoc.Editing})
	if err != nil || a[0] == nil {
		return err
	}
	return edit(path.Steps)
}

// pairEdit puts an item, of a type, at a path. The option is the function's last argument.
type pairEdit func(root *jsondoc.Node, steps []jsondoc.Step, item *jsondoc.Node, t schema.Type, option bool) error

// editPairs defines a function that takes pairs of a path and a value, and then an option.
func editPairs(edit pairEdit) jsonImpl {
	return func(c *Call, a args, root *jsondoc.Node) (value.Value, error) {
		var option value.Value = value.Bool(true)
		if len(a)%2 == 0 {
			option = a[len(a)-1]
		}
		for i := 1; i+1 < len(a); i += 2 {
			err := atPath(a, i, func(steps []jsondoc.Step) error {
				if option == nil {
					return nil
				}
				return edit(root, steps, c.jsonArg(a, i+1), c.Args[i+1].Type, option == value.Bool(true))
			})
			if err != nil {
				return nil, fmt.Errorf("Invalid input to %s: %w", c.title(), err)
			}
		}
		return built(root)
	}
}

func jsonSet(root *jsondoc.Node, steps []jsondoc.Step, item *jsondoc.Node, _ schema.Type, create bool) error {
	return root.Set(steps, item, create)
}

func addElements(add func(*jsondoc.Node, []jsondoc.Step, []*jsondoc.Node) error) pairEdit {
	return func(root *jsondoc.Node, steps []jsondoc.Step, item *jsondoc.Node, t schema.Type, each bool) error {
		switch {
		case !each || t.Kind != schema.Array:
			return add(root, steps, []*jsondoc.Node{item})
		case item.Kind == jsondoc.Null:
			return nil
		}
		return add(root, steps, item.Items)
	}
}

func jsonRemove(_ *Call, a args, root *jsondoc.Node) (value.Value, error) {
	for i := 1; i < len(a); i++ {
		if err := atPath(a, i, root.Remove); err != nil {
			return nil, err
		}
	}
	return jsonValue(root), nil
}

func jsonStripNulls(_ *Call, a args, root *jsondoc.Node) (value.Value, error) {
	err := atPath(a, 1, func(steps []jsondoc.Step) error {
		if !a.hasNull() {
			root.StripNulls(steps, a.bool(2), a.bool(3))
		}
		return nil
	})
	return jsonValue(root), err
}

// ParseJSON is PARSE_JSON.
func ParseJSON(text string) (value.Value, error) { return canonicalJSON(text, false) }
