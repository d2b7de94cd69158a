package function

import (
	"errors"
	"fmt"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

func intervals() family {
	justify := func(hours, days bool) lowering {
		return inGo(func(_ *Call, a args) (value.Value, error) {
			return civil.Justify(a[0].(value.Interval), hours, days)
		})
	}
	return family{
		"$interval": withPart(1, func(_ *Call, a args) (value.Value, error) {
			return new(civil.Span).AddParts(a.int(0), a.part(1)).Interval()
		}),
		"make_interval":    inGo(makeInterval),
		"justify_hours":    justify(true, false),
		"justify_days":     justify(false, true),
		"justify_interval": justify(true, true),
	}
}

func makeInterval(_ *Call, a args) (value.Value, error) {
	var span civil.Span
	for i, part := range []civil.Part{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"} {
		span.AddParts(a.intOr(i, 0), part)
	}
	return span.Interval()
}

// shiftOverloads are those of + and - on dates, times and intervals.
func shiftOverloads(sign int64) byKind {
	byInterval := inGo(addInterval(sign), addIntervalShortcut(sign))
	return byKind{
		schema.Date: inGo(func(c *Call, a args) (value.Value, error) {
			days := c.position(schema.Int64)
			return addParts(sign)(c, args{a[1-days], a[days], value.String("DAY")})
		}, func(c *Call) string {
			days := c.position(schema.Int64)
			return c.addSQL(1-days, sign, days, "DAY")
		}),
		schema.Datetime:  byInterval,
		schema.Timestamp: byInterval,
		schema.Interval: inGo(func(c *Call, a args) (value.Value, error) {
			if c.kind(0) == schema.Interval {
				return new(civil.Span).Add(a[0].(value.Interval), 1).Add(a[1].(value.Interval), sign).Interval()
			}
			length := micros(a[0]) - micros(a[1])
			if c.kind(0) == schema.Timestamp {
				return value.Interval{Micros: length}, nil
			}
			return value.Interval{Days: length / civil.Day, Micros: length % civil.Day}, nil
		}, on(schema.Timestamp, as("to_microseconds(epoch_us($1) - epoch_us($2))"))),
	}
}

// position tells which of an operator's two arguments is of a kind.
func (c *Call) position(kind schema.Kind) int {
	if c.kind(0) == kind {
		return 0
	}
	return 1
}

func addInterval(sign int64) impl {
	return func(c *Call, a args) (value.Value, error) {
		at := c.position(schema.Interval)
		start, i := a[1-at], a[at].(value.Interval)
		if c.Result.Kind == schema.Timestamp && i.Months != 0 {
			return nil,
				errors.New("TIMESTAMP +/- INTERVAL is not supported for intervals with non-zero MONTH or YEAR part.")
		}
		sum, ok := civil.AddInterval(micros(start), value.Interval{
			Months: sign * i.Months, Days: sign * i.Days, Micros: sign * i.Micros,
		})
		if !ok {
			return nil, fmt.Errorf("%s overflow: %s and the interval %s", c.Result, value.Text(start), value.Text(i))
		}
		return temporal(sum, c.Result.Kind)
	}
}

func addIntervalShortcut(sign int64) shortcut {
	return func(c *Call) string {
		const century = 36500 * civil.Day
		i, known := c.Args[1].Value.(value.Interval)
		length := sign * (i.Days*civil.Day + i.Micros)
		if !known || i.Months != 0 || length < -century || length > century {
			return ""
		}
		return c.unless(c.sql("make_timestamp(epoch_us($1) + %s)", itoa(length)), outsideYears(c.arg(0), 101, 9898))
	}
}

func multiplyInterval(c *Call, a args) (value.Value, error) {
	at := c.position(schema.Interval)
	factor, ok := a[1-at].(value.Int)
	if !ok {
		return nil, fmt.Errorf("An INTERVAL can only be multiplied by an INT64, not by %s", c.kind(1-at))
	}
	return new(civil.Span).Add(a[at].(value.Interval), int64(factor)).Interval()
}

func divideInterval(_ *Call, a args) (value.Value, error) {
	if a.int(1) == 0 {
		return nil, fmt.Errorf("division by zero: %s / 0", value.Text(a[0]))
	}
	return new(civil.Span).Add(a[0].(value.Interval), 1).Divide(a.int(1)).Interval()
}
