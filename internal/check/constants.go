package check

import (
	"time"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

const (
	day = 24 * time.Hour
	// longest bounds the shifts that are followed, so that their sums cannot overflow.
	longest = 20 * 365 * day
)

// evaluate computes the constants that filters are commonly made of, without a warehouse: literals,
// variables, the clock, and monotone functions of these. A verdict does not depend on it; only its range does.
func evaluate(e sqltree.Expr, part *sqltree.Part, now time.Time) (value.Value, bool) {
	switch e := e.(type) {
	case *sqltree.Literal:
		return e.Value, true
	case *sqltree.Variable:
		if v := part.Variables[e.Name]; v != nil && v.Value != nil && v.Value.Tree != nil {
			return evaluate(v.Value.Tree.(sqltree.Expr), v.Value, now)
		}
	case *sqltree.Call:
		return evaluateCall(e, part, now)
	}
	return nil, false
}

func evaluateCall(e *sqltree.Call, part *sqltree.Part, now time.Time) (value.Value, bool) {
	call := props.Call{Name: e.Name, Result: e.Result.Kind, DefaultZone: time.UTC}
	for _, arg := range e.Args {
		v, _ := evaluate(arg, part, now)
		if v == nil {
			return nil, false
		}
		call.Constants = append(call.Constants, v)
	}
	switch {
	case props.FunctionVaries(e.Name) == props.ByClock && props.Temporal(call.Result):
		call.Name, call.Input = "cast", schema.Timestamp
		return call.At(value.Timestamp(now.UnixMicro()))
	case len(e.Args) == 0:
		return nil, false
	}
	argument := call.Constants[0]
	call.Input, call.Constants = e.Args[0].Type().Kind, call.Constants[1:]
	return call.At(argument)
}

func times(count int64, unit time.Duration) (time.Duration, bool) {
	return time.Duration(count) * unit, unit > 0 && count <= int64(longest/unit) && count >= -int64(longest/unit)
}
