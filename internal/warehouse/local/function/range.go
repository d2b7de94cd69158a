package function

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/dialect"
)

// ranges can compare their ends natively, since an unbounded one is held as a value outside the calendar.
func ranges() family {
	const overlap = "struct_extract($1, 'f0') < struct_extract($2, 'f1') AND struct_extract($2, " +
		"'f0') < struct_extract($1, 'f1')"
	return family{
		"range": seeingNulls(func(_ *Call, a args) (value.Value, error) { return makeRange(a[0], a[1]) },
			makeRangeShortcut),
		"range_start":          rangeEnd(0),
		"range_end":            rangeEnd(1),
		"range_overlaps":       native(overlap),
		"range_intersect":      inGo(intersectRanges),
		"generate_range_array": inGo(splitRange),
		"range_contains": func(c *Call) (string, error) {
			if c.kind(1) == schema.Range {
				return c.sql("struct_extract($1, 'f0') <= struct_extract($2, 'f0') AND struct_extract($2, " +
					"'f1') <= struct_extract($1, 'f1')"), nil
			}
			return c.sql("struct_extract($1, 'f0') <= $2 AND $2 < struct_extract($1, 'f1')"), nil
		},
	}
}

func makeRange(start, end value.Value) (value.Value, error) {
	if start != nil && end != nil && value.Compare(start, end) >= 0 {
		return nil, errors.New("Range start element must be smaller than range end element")
	}
	return value.Range{Start: start, End: end}, nil
}

func unboundedSQL(elem schema.Type) [2]string {
	start, end := dialect.Unbounded(elem.Kind)
	return [2]string{dialect.Literal(start, elem), dialect.Literal(end, elem)}
}

func makeRangeShortcut(c *Call) string {
	open := unboundedSQL(*c.Result.Elem)
	return c.unless(dialect.MakeStruct(c.sql("coalesce($1, %s)", open[0]), c.sql("coalesce($2, %s)", open[1])),
		c.sql("$1 >= $2"))
}

func rangeEnd(field int) lowering {
	return func(c *Call) (string, error) {
		end := func() string { return dialect.GetField(c.arg(0), field) }
		return c.sql("CASE WHEN %s <> %s THEN %s END", end(), unboundedSQL(c.Result)[field], end()), nil
	}
}

func parseRange(text string, elem schema.Type, zone *time.Location) (value.Value, error) {
	inner, opened := strings.CutPrefix(text, "[")
	inner, closed := strings.CutSuffix(inner, ")")
	texts := strings.Split(inner, ",")
	if !opened || !closed || len(texts) != 2 {
		return nil, fmt.Errorf("Failed to parse range %q: it must be formatted as [START, END)", text)
	}
	var ends [2]value.Value
	for i, end := range texts {
		end = strings.TrimSpace(end)
		if strings.EqualFold(end, "UNBOUNDED") || strings.EqualFold(end, "NULL") {
			continue
		}
		var err error
		if ends[i], err = fromString(end, elem, zone); err != nil {
			return nil, err
		}
	}
	return makeRange(ends[0], ends[1])
}

func intersectRanges(_ *Call, a args) (value.Value, error) {
	both, other := a[0].(value.Range), a[1].(value.Range)
	if value.Compare(other.Start, both.Start) > 0 {
		both.Start = other.Start
	}
	if both.End == nil || other.End != nil && value.Compare(other.End, both.End) < 0 {
		both.End = other.End
	}
	if _, err := makeRange(both.Start, both.End); err != nil {
		return nil, fmt.Errorf("Provided RANGE inputs: %s and %s do not overlap. "+
			"Please check RANGE_OVERLAPS before calling RANGE_INTERSECT",
			value.Text(a[0]), value.Text(a[1]))
	}
	return both, nil
}

func splitRange(c *Call, a args) (value.Value, error) {
	whole, step, kind := a[0].(value.Range), a[1].(value.Interval), c.Args[0].Type.Elem.Kind
	switch {
	case min(step.Months, step.Days, step.Micros) < 0 || step == value.Interval{}:
		return nil, errors.New("The step of GENERATE_RANGE_ARRAY must be positive")
	case step.Months != 0 && (kind == schema.Timestamp || step.Days != 0 || step.Micros != 0), kind == schema.Date &&
		step.Micros != 0:
		return nil, fmt.Errorf("GENERATE_RANGE_ARRAY cannot split a RANGE<%s> by the step %s", kind, value.Text(step))
	case whole.Start == nil || whole.End == nil:
		return nil, errors.New("The input of GENERATE_RANGE_ARRAY cannot have an unbounded end")
	}
	pieces := value.Array{}
	for start := whole.Start; start != whole.End; {
		if len(pieces) == maxGenerated {
			return nil, tooManyElements(c, a)
		}
		n := int64(len(pieces) + 1) // counted from the first start, so that a short month leaves no trace
		end, ok := civil.AddInterval(micros(whole.Start), value.Interval{
			Months: n * step.Months, Days: n * step.Days, Micros: n * step.Micros,
		})
		if !ok || end > micros(whole.End) {
			if len(a) < 3 || a.bool(2) {
				pieces = append(pieces, value.Range{Start: start, End: whole.End})
			}
			break
		}
		next, _ := temporal(end, kind)
		pieces, start = append(pieces, value.Range{Start: start, End: next}), next
	}
	return pieces, nil
}
