package prune

import (
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
)

// operand is an expression that never falls, or never rises, as the partition column rises.
type operand struct {
	kind schema.Kind // of the column
	// at gives the expression's value at a point of the column, on the line of position. It is nil
	// if that needs a constant that is not known yet.
	at       func(point int64) int64
	falling  bool
	zones    []*time.Location // whose changes of the clocks can make it step back
	steps    []string         // the functions applied
	format   string           // of FORMAT_TIMESTAMP: the value is that text of the day at a position
	evidence Evidence
}

func bareColumn(kind schema.Kind) operand {
	o := operand{kind: kind, at: func(point int64) int64 { return point }, evidence: Documented}
	if kind == schema.Date {
		o.at = func(day int64) int64 { return day * civil.Day }
	}
	return o
}

// position places a value on a line: dates and times in microseconds, integers as they are.
func position(v value.Value) int64 {
	switch v := v.(type) {
	case value.Date:
		return int64(v) * civil.Day
	case value.Datetime:
		return int64(v)
	case value.Timestamp:
		return int64(v)
	default:
		return int64(v.(value.Int))
	}
}

func (o operand) then(f func(int64) int64) operand {
	if inner := o.at; inner != nil {
		o.at = func(point int64) int64 { return f(inner(point)) }
	}
	return o
}

// operand follows e down to the partition column. If BigQuery cannot prune through it, the Bound says why.
func (b bounder) operand(e sqltree.Expr) (operand, *Bound) {
	var call *sqltree.Call
	e = unfold(e)
	if !b.mentions(e) {
		return obstructed(Documented, "the function does not use the partition column")
	}
	switch e := e.(type) {
	case *sqltree.ColumnRef:
		return b.columns[e.Column], nil
	case *sqltree.Cast:
		if from := e.Arg.Type().Kind; from == schema.Date && e.Result.Kind == schema.Datetime {
			return obstructed(Reported, "comparing a DATE column with a DATETIME casts the column")
		}
		call = &sqltree.Call{Typed: e.Typed, Name: "cast", Args: []sqltree.Expr{e.Arg}}
		if e.Result.Kind != schema.Date {
			return obstructed(Documented, "BigQuery cannot skip partitions through this cast of the partition column")
		}
	case *sqltree.Call:
		call = e
	default:
		return obstructed(Documented, "the partition column is inside an expression")
	}
	column := slices.IndexFunc(call.Args, b.mentions)
	rule, listed := monotones[call.Name]
	constants := slices.Delete(slices.Clone(call.Args), column, column+1)
	if !listed || slices.ContainsFunc(constants, func(e sqltree.Expr) bool { return !isConstant(e) }) {
		return notListed(call)
	}
	inner, obstacle := b.operand(call.Args[column])
	if obstacle != nil {
		return inner, obstacle
	}
	args, known := b.evaluateAll(constants)
	if !known || slices.ContainsFunc(args, func(v value.Value) bool { return v == nil }) {
		inner.at, args = nil, literals(constants)
	}
	inner.steps = append(slices.Clip(inner.steps), call.Name)
	o, ok := rule(step{operand: inner, call: call, input: call.Args[column].Type().Kind, column: column, args: args, zone: b.Zone})
	switch {
	case !ok:
		return notListed(call)
	case len(o.steps) > 1 && !slices.Equal(o.steps, []string{"date", "date_trunc"}):
		_, obstacle = obstructed(Reported, "whether BigQuery skips partitions through these nested functions is not known")
		obstacle.Verdict, obstacle.Filtered = Unknown, true
	case len(o.steps) > 1:
		o.evidence = weaker(o.evidence, Reported)
	}
	return o, obstacle
}

// literals gives the values that can be read off, and nil for the others.
func literals(exprs []sqltree.Expr) []value.Value {
	values := make([]value.Value, len(exprs))
	for i, e := range exprs {
		if literal, ok := e.(*sqltree.Literal); ok {
			values[i] = literal.Value
		}
	}
	return values
}

func obstructed(evidence Evidence, reason string) (operand, *Bound) {
	bound := unbounded(evidence, reason, sqltree.Span{})
	return operand{}, &bound
}

func notListed(call *sqltree.Call) (operand, *Bound) {
	switch name := strings.ToUpper(call.Name); name {
	case "DATETIME", "DATETIME_TRUNC":
		return obstructed(Reported, "BigQuery does not skip partitions through "+name)
	case "$ADD", "$SUBTRACT":
		return obstructed(Documented, "BigQuery cannot skip partitions through arithmetic on the partition column")
	default:
		return obstructed(Documented, "BigQuery cannot skip partitions through this use of "+strings.TrimPrefix(name, "$"))
	}
}

// where returns the column's values for which the operand compares so with a constant, and whether it holds no others.
func (o operand) where(operator string, constant value.Value) (set partition.Set, exact bool) {
	if constant == nil {
		return partition.Set{}, true
	}
	if o.kind == schema.Int64 && position(constant) >= partition.Max-1 { // the line's end stands for no end
		return partition.All(), false
	}
	// sign is negative before the points that equal the constant, and positive after them.
	sign := o.signAgainst(constant)
	if o.falling {
		rising := sign
		sign, operator = func(point int64) int { return -rising(point) }, mirrored[operator]
	}
	from := o.first(func(point int64) bool { return sign(point) >= 0 })
	to := o.first(func(point int64) bool { return sign(point) > 0 })
	r := map[string]partition.Range{
		"$less": {Lo: partition.Min, Hi: from}, "$less_or_equal": {Lo: partition.Min, Hi: to}, "$equal": {Lo: from, Hi: to},
		"$greater_or_equal": {Lo: from, Hi: partition.Max}, "$greater": {Lo: to, Hi: partition.Max},
	}[operator]
	doubtful := slices.Concat(o.stepsBackNear(from), o.stepsBackNear(to))
	return partition.Of(append(doubtful, r)...), len(doubtful) == 0
}

func (o operand) signAgainst(constant value.Value) func(int64) int {
	return func(point int64) int {
		if o.format != "" {
			return strings.Compare(civil.Format(o.format, civil.Moment{Reading: o.at(point)}, schema.Date), value.Text(constant))
		}
		return value.Compare(value.Int(o.at(point)), value.Int(position(constant)))
	}
}

// first finds by bisection the first point that passes a test which no later point fails.
func (o operand) first(passes func(int64) bool) int64 {
	lo, hi := int64(partition.Min), int64(partition.Max)
	switch {
	case o.kind == schema.Date:
		lo, hi = value.MinDate, value.MaxDate
	case o.format != "": // years of fewer than four digits do not sort as text; they share the out-of-range partition
		lo, hi = time.Date(1001, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMicro(), value.MaxMicros-civil.Day
	case o.kind != schema.Int64:
		lo, hi = value.MinMicros, value.MaxMicros
	}
	switch {
	case passes(lo):
		return partition.Min
	case !passes(hi):
		return partition.Max
	}
	for uint64(hi-lo) > 1 {
		if middle := lo + int64(uint64(hi-lo)/2); passes(middle) {
			hi = middle
		} else {
			lo = middle
		}
	}
	return hi
}

// stepsBackNear returns the surroundings of a point if the operand is not monotone there, as when
// clocks go back across midnight.
func (o operand) stepsBackNear(point int64) []partition.Range {
	if !civil.Valid(point) {
		return nil
	}
	for _, zone := range o.zones {
		for _, shift := range civil.Shifts(zone, point-2*civil.Day, point+2*civil.Day) {
			if o.at(shift.Instant-1) > o.at(shift.Instant) {
				return []partition.Range{{Lo: point - 2*civil.Day, Hi: point + 2*civil.Day}}
			}
		}
	}
	return nil
}
