package function

import (
	"math"
	"slices"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/dialect"
)

func comparisons() family {
	return family{
		"$equal":            compare("="),
		"$not_equal":        compare("<>"),
		"$less":             compare("<"),
		"$less_or_equal":    compare("<="),
		"$greater":          compare(">"),
		"$greater_or_equal": compare(">="),
		"$between":          between,
		"$in": seeingNulls(func(_ *Call, a args) (value.Value, error) {
			return among(a[0], a[1:]), nil
		}, inList),
		"$in_array":             seeingNulls(inArray, inConstantArray, inPlainArray),
		"$is_distinct_from":     native("$1 IS DISTINCT FROM $2"),
		"$is_not_distinct_from": native("$1 IS NOT DISTINCT FROM $2"),
		"$is_null":              native("$1 IS NULL"),
		"$is_true":              native("$1 IS TRUE"),
		"$is_false":             native("$1 IS FALSE"),
		"$not":                  native("NOT $1"),
		"$and":                  func(c *Call) (string, error) { return strings.Join(c.argsFrom(0), " AND "), nil },
		"$or":                   func(c *Call) (string, error) { return strings.Join(c.argsFrom(0), " OR "), nil },
		"greatest":              extreme("greatest", slices.MaxFunc),
		"least":                 extreme("least", slices.MinFunc),
	}
}

// plain reports whether DuckDB compares a type as BigQuery does. It takes NaN for the largest number,
// and NULLs inside a STRUCT or an ARRAY for equal.
func plain(t schema.Type) bool {
	return t.Kind != schema.Float64 && t.Kind != schema.Struct && t.Kind != schema.Array
}

// ordinary reports whether an argument is of a plain type, or a number that is known not to be NaN.
func ordinary(arg Arg) bool {
	return plain(arg.Type) || arg.Type.Kind == schema.Float64 && arg.Const && !isNaN(arg.Value)
}

func isNaN(v value.Value) bool {
	f, ok := v.(value.Float)
	return ok && math.IsNaN(float64(f))
}

func compare(operator string) lowering {
	return func(c *Call) (string, error) {
		c.bare = true
		// Only a NaN on the side that has to be the larger can make DuckDB's answer true.
		small, large := 0, 1
		if operator[0] == '>' {
			small, large = 1, 0
		}
		switch {
		case ordinary(c.Args[large]) || (operator == "=" || operator == "<>") && ordinary(c.Args[small]):
			return c.sql("$1 %s $2", operator), nil
		case c.kind(0) == schema.Float64 && operator == "<>":
			return c.sql("$1 <> $2 OR isnan($1) AND isnan($2)"), nil
		case c.kind(0) == schema.Float64:
			return c.sql("$1 %s $2 AND (NOT isnan(%s) OR %s IS NULL)", operator, c.arg(large), c.arg(small)), nil
		case c.kind(0) == schema.Struct && len(c.Args[0].Type.Fields) > 0:
			return compareFields(c, operator)
		}
		return c.compute(func(_ *Call, a args) (value.Value, error) { return holds(a[0], operator, a[1]), nil }), nil
	}
}

func compareFields(c *Call, operator string) (string, error) {
	left, right := c.operand(0), c.operand(1)
	tests := make([]string, len(left.Type.Fields))
	for i := range tests {
		var err error
		if tests[i], err = c.nested(compare(operator), c.Result, fieldOf(left, i), fieldOf(right, i)); err != nil {
			return "", err
		}
	}
	if operator == "<>" {
		return strings.Join(tests, " OR "), nil
	}
	return strings.Join(tests, " AND "), nil
}

func fieldOf(arg Arg, i int) Arg {
	return Arg{SQL: dialect.GetField(arg.SQL, i), Type: arg.Type.Fields[i].Type, Cheap: arg.Cheap}
}

// holds applies a comparison operator.
func holds(a value.Value, operator string, b value.Value) value.Value {
	switch operator {
	case "=":
		return equal(a, b)
	case "<>":
		if same, known := equal(a, b).(value.Bool); known {
			return !same
		}
		return nil
	}
	left, isArray := a.(value.Array)
	if right, ok := b.(value.Array); ok && isArray {
		for i := range min(len(left), len(right)) {
			if equal(left[i], right[i]) != value.Bool(true) {
				return holds(left[i], operator, right[i])
			}
		}
		a, b = value.Int(len(left)), value.Int(len(right))
	}
	if a == nil || b == nil {
		return nil
	}
	sign := "<=>"[value.Compare(a, b)+1:][:1]
	return value.Bool(!isNaN(a) && !isNaN(b) && strings.Contains(operator, sign))
}

// equal returns TRUE, FALSE or NULL.
func equal(a, b value.Value) value.Value {
	if a == nil || b == nil {
		return nil
	}
	switch a := a.(type) {
	case value.Array:
		return allEqual(a, b.(value.Array))
	case value.Struct:
		return allEqual(a, b.(value.Struct))
	}
	return value.Bool(!isNaN(a) && value.Compare(a, b) == 0)
}

func allEqual(a, b []value.Value) value.Value {
	var result value.Value = value.Bool(len(a) == len(b))
	for i := 0; i < len(a) && result != value.Bool(false); i++ {
		if same := equal(a[i], b[i]); same != value.Bool(true) {
			result = same
		}
	}
	return result
}

func between(c *Call) (string, error) {
	if plain(c.Args[0].Type) {
		return c.sql("$1 BETWEEN $2 AND $3"), nil
	}
	c.bare = true
	subject := c.operand(0)
	above, err := c.nested(compare(">="), c.Result, subject, c.operand(1))
	if err != nil {
		return "", err
	}
	below, err := c.nested(compare("<="), c.Result, subject, c.operand(2))
	return above + " AND " + below, err
}

func among(needle value.Value, items []value.Value) value.Value {
	var result value.Value = value.Bool(false)
	for _, item := range items {
		switch same := equal(needle, item); same {
		case value.Bool(true):
			return same
		case nil:
			result = nil
		}
	}
	return result
}

func inList(c *Call) string {
	if !ordinary(c.Args[0]) && slices.ContainsFunc(c.Args[1:], func(item Arg) bool { return !ordinary(item) }) {
		return ""
	}
	return c.sql("$1 IN (%s)", strings.Join(c.argsFrom(1), ", "))
}

func inArray(_ *Call, a args) (value.Value, error) {
	items, _ := a[1].(value.Array)
	return among(a[0], items), nil
}

func inConstantArray(c *Call) string {
	items, _ := c.Args[1].Value.(value.Array)
	if len(items) == 0 || !plain(c.Args[0].Type) {
		return ""
	}
	literals := make([]string, len(items))
	for i, item := range items {
		literals[i] = dialect.Literal(item, c.Args[0].Type)
	}
	return c.sql("$1 IN (%s)", strings.Join(literals, ", "))
}

func inPlainArray(c *Call) string {
	if !plain(c.Args[0].Type) {
		return ""
	}
	return c.sql("CASE WHEN coalesce(len($2), 0) = 0 THEN false WHEN list_contains($2, $1) THEN true " +
		"WHEN $1 IS NOT NULL AND list_position($2, NULL) IS NULL THEN false END")
}

func extreme(name string, pick func(args, func(a, b value.Value) int) value.Value) lowering {
	return inGo(func(_ *Call, a args) (value.Value, error) {
		if i := slices.IndexFunc(a, isNaN); i >= 0 {
			return a[i], nil
		}
		return pick(a, value.Compare), nil
	}, func(c *Call) string {
		if c.kind(0) == schema.Array {
			return ""
		}
		sql := c.sql("CASE WHEN %s IS NOT NULL THEN %s($*) END", strings.Join(c.argsFrom(0), " IS NOT NULL AND "), name)
		if c.kind(0) == schema.Float64 {
			return c.unless(sql, c.sql("isnan(greatest($*))"))
		}
		return sql
	})
}
