package function

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/dialect"
)

func arrays() family {
	return family{
		"$make_array": seeingNulls(func(_ *Call, a args) (value.Value, error) { return value.Array(a), nil },
			func(c *Call) string { return dialect.Cast(c.sql("[$*]"), c.Result) }),
		"$array_at_offset":         element(0),
		"$array_at_ordinal":        element(1),
		"$safe_array_at_offset":    safely(element(0)),
		"$safe_array_at_ordinal":   safely(element(1)),
		"array_length":             native("len($1)"),
		"array_concat":             concatenate,
		"array_reverse":            native("list_reverse($1)"),
		"array_first":              outerElement("first", "1"),
		"array_last":               outerElement("last", "-1"),
		"array_slice":              arraySlice,
		"array_to_string":          inGo(arrayToString, arrayToStringShortcut),
		"generate_array":           inGo(generateNumbers, generateIntegersShortcut),
		"generate_date_array":      withPart(3, generateTemporals, generateDatesShortcut),
		"generate_timestamp_array": withPart(3, generateTemporals),
	}
}

func concatenate(c *Call) (string, error) { return strings.Join(c.argsFrom(0), " || "), nil }

// element reads an array whose positions count from first.
func element(first int64) lowering {
	return func(c *Call) (string, error) {
		failure := func() string {
			return c.fail(c.sql("'Array index ' || $2 || ' is out of bounds (' || CASE WHEN $2 < %s THEN "+
				"'underflow)' ELSE 'overflow)' END", itoa(first)))
		}
		if n, ok := c.constInt(1); ok && first <= n && n < math.MaxInt32 {
			position := itoa(n - first + 1)
			if c.Safe {
				c.handled = true
				return c.sql("list_extract($1, %s)", position), nil
			}
			return c.sql("CASE WHEN len($1) < %s THEN %s ELSE list_extract($1, %s) END", position, failure(), position),
				nil
		}
		return c.sql("CASE WHEN $2 BETWEEN %s AND len($1) - %s THEN list_extract($1, "+
			"$2 + %s) WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN %s END",
			itoa(first), itoa(1-first), itoa(1-first), failure()), nil
	}
}

func outerElement(which, position string) lowering {
	return func(c *Call) (string, error) {
		message := dialect.String(c.title() + " cannot get the " + which + " element of an empty array")
		return c.sql("CASE WHEN len($1) = 0 THEN %s ELSE list_extract($1, %s) END", c.fail(message), position), nil
	}
}

// arraySlice takes offsets that count from the end if negative, and includes both.
func arraySlice(c *Call) (string, error) {
	return c.sql("CASE WHEN $2 IS NOT NULL AND $3 IS NOT NULL THEN list_slice($1, " +
		"CASE WHEN $2 < 0 THEN greatest($2 + len($1), 0) ELSE least($2, len($1)) END + 1, " +
		"CASE WHEN $3 < 0 THEN greatest($3 + len($1), -1) ELSE least($3, len($1)) END + 1) END"), nil
}

func arrayToString(c *Call, a args) (value.Value, error) {
	var texts []string
	items := args(a[0].(value.Array))
	for i, item := range items {
		switch {
		case item != nil:
			texts = append(texts, items.text(i))
		case len(a) > 2:
			texts = append(texts, a.text(2))
		}
	}
	return textValue(strings.Join(texts, a.text(1)), c.Result.Kind), nil
}

func arrayToStringShortcut(c *Call) string {
	if _, known := c.constString(1); !known || len(c.Args) > 2 {
		return ""
	}
	return c.sql("CASE WHEN $1 IS NOT NULL THEN coalesce(list_aggregate($1, 'string_agg', $2), '') END")
}

// maxGenerated is BigQuery's limit on the length of a generated array.
const maxGenerated = 1<<20 - 1

var errZeroStep = errors.New("Sequence step cannot be 0.")

func tooManyElements(c *Call, a args) error {
	return fmt.Errorf("%s%s produced too many elements", c.title(), value.Text(value.Struct(a)))
}

// steps counts the elements from start to end.
func steps(start, end, step *big.Rat) (count int, ok bool) {
	n := new(big.Rat).Sub(end, start)
	n.Quo(n, step)
	switch {
	case n.Sign() < 0:
		return 0, true
	case n.Cmp(big.NewRat(maxGenerated, 1)) >= 0:
		return 0, false
	}
	return int(new(big.Int).Quo(n.Num(), n.Denom()).Int64()) + 1, true
}

func generateNumbers(c *Call, a args) (value.Value, error) {
	kind := c.Result.Elem.Kind
	if kind == schema.Float64 {
		return generateFloats(c, a)
	}
	step := big.NewRat(1, 1)
	if len(a) > 2 {
		step = exactly(a[2])
	}
	if step.Sign() == 0 {
		return nil, errZeroStep
	}
	count, ok := steps(exactly(a[0]), exactly(a[1]), step)
	if !ok {
		return nil, tooManyElements(c, a)
	}
	items := make(value.Array, count)
	for i := range items {
		switch {
		case i == 0:
			items[i] = a[0]
		case kind == schema.Int64:
			items[i] = items[i-1].(value.Int) + value.Int(a.intOr(2, 1))
		default:
			items[i] = value.Decimal{Rat: new(big.Rat).Add(exactly(items[i-1]), step)}
		}
	}
	return items, nil
}

func generateFloats(c *Call, a args) (value.Value, error) {
	step := 1.0
	if len(a) > 2 {
		step = a.float(2)
	}
	switch {
	case step == 0:
		return nil, errZeroStep
	case !finite(step) || slices.ContainsFunc(a, isNaN):
		return nil, errors.New("Sequence start, end and step cannot be NaN, nor the step +/-inf.")
	}
	items := value.Array{}
	start, end := a.float(0), a.float(1)
	if start == end {
		return value.Array{a[0]}, nil
	}
	for x := start; step > 0 && x <= end || step < 0 && x >= end; x = start + float64(float64(len(items))*step) {
		if len(items) == maxGenerated {
			return nil, tooManyElements(c, a)
		}
		items = append(items, value.Float(x))
	}
	return items, nil
}

func generateIntegersShortcut(c *Call) string {
	step, known := c.constInt(2)
	if len(c.Args) == 2 {
		step, known = 1, true
	}
	if c.kind(0) != schema.Int64 || !known || step <= 0 || step > math.MaxInt32 {
		return ""
	}
	const large = 1 << 61
	return c.unless(c.sql("generate_series($1, $2, %s)", itoa(step)), c.outside(0, -large, large),
		c.outside(1, -large, large),
		c.sql("CAST($2 AS HUGEINT) - $1 >= %s", itoa(maxGenerated*step)))
}

// generateTemporals adds each step to the element before it, so a day of the month that was cut short stays so.
func generateTemporals(c *Call, a args) (value.Value, error) {
	step, part, end := a.intOr(2, 1), civil.Part(a.textOr(3, "DAY")), micros(a[1])
	if step == 0 {
		return nil, errZeroStep
	}
	items := value.Array{}
	for at, ok := micros(a[0]), true; ok && (step > 0 && at <= end || step < 0 && at >= end); at,
		ok = civil.Add(at, step, part) {
		if len(items) == maxGenerated {
			return nil, tooManyElements(c, a)
		}
		item, _ := temporal(at, c.Result.Elem.Kind)
		items = append(items, item)
	}
	return items, nil
}

func generateDatesShortcut(c *Call) string {
	if step, _ := c.constInt(2); len(c.Args) > 2 && (step != 1 || c.constPart(3) != "DAY") {
		return ""
	}
	day := c.NewName()
	return c.unless(c.sql("list_transform(generate_series($1 - DATE '1970-01-01', $2 - DATE '1970-01-01'), "+
		"lambda %s: DATE '1970-01-01' + CAST(%s AS INTEGER))", day, day),
		c.sql("$2 - $1 >= %s", itoa(maxGenerated)))
}
