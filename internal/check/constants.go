package check

import (
	"time"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

// units are the parts of time that have a fixed length.
var units = map[string]time.Duration{
	"WEEK": 7 * day, "DAY": day, "HOUR": time.Hour, "MINUTE": time.Minute, "SECOND": time.Second,
	"MILLISECOND": time.Millisecond, "MICROSECOND": time.Microsecond,
}

const (
	day = 24 * time.Hour
	// longest bounds the shifts that are followed, so that their sums cannot overflow.
	longest = 20 * 365 * day
)

// evaluate computes the constants that filters are commonly made of, without a warehouse: literals,
// variables, the clock in UTC, and shifts of these. A verdict does not depend on it; only its range does.
func evaluate(e sqltree.Expr, part *sqltree.Part, now time.Time) (value.Value, bool) {
	switch e := e.(type) {
	case *sqltree.Literal:
		return e.Value, true
	case *sqltree.Variable:
		if v := part.Variables[e.Name]; v != nil && v.Value != nil && v.Value.Tree != nil {
			return evaluate(v.Value.Tree.(sqltree.Expr), v.Value, now)
		}
	case *sqltree.Call:
		args := make([]value.Value, len(e.Args))
		for i, arg := range e.Args {
			args[i], _ = evaluate(arg, part, now)
			if args[i] == nil {
				return nil, false
			}
		}
		if at, ok := moment(e.Name, args, now); ok && at.Year() > 0 && at.Year() <= 9999 {
			switch e.Result.Kind {
			case schema.Date:
				return value.DateOf(at), true
			case schema.Datetime:
				return value.DatetimeOf(at), true
			case schema.Timestamp:
				return value.Timestamp(at.UnixMicro()), true
			}
		}
	}
	return nil, false
}

func moment(function string, args []value.Value, now time.Time) (time.Time, bool) {
	if len(args) == 0 {
		return now.UTC(), props.FunctionVaries(function) == props.ByClock
	}
	first, ok := args[0].(interface{ UTC() time.Time })
	if !ok {
		return time.Time{}, false
	}
	if len(args) == 1 {
		return first.UTC(), function == "date" || function == "datetime" || function == "timestamp"
	}
	count, ok := args[1].(value.Int)
	unit := day
	if len(args) == 3 {
		unit = units[value.Text(args[2])]
	}
	sign := direction(function)
	shift, fits := times(sign*int64(count), unit)
	return first.UTC().Add(shift), ok && fits && sign != 0
}

func times(count int64, unit time.Duration) (time.Duration, bool) {
	return time.Duration(count) * unit, unit > 0 && count <= int64(longest/unit) && count >= -int64(longest/unit)
}

// direction is 1 for a function or operator that moves a time forward, -1 for one that moves it back, and else 0.
func direction(name string) int64 {
	switch name {
	case "date_add", "datetime_add", "timestamp_add", "$add", "+":
		return 1
	case "date_sub", "datetime_sub", "timestamp_sub", "$subtract", "-":
		return -1
	}
	return 0
}
