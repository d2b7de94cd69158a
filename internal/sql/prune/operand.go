package prune

import (
	"slices"
	"sort"
	"strings"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

// operand is an expression that never falls, or never rises, as the partition column rises.
type operand struct {
	kind     schema.Kind   // of the column
	curves   []props.Curve // from the column outwards
	unknown  bool          // a curve is missing, as when it needs a constant that is not known yet
	negated  bool          // the value is the opposite of the curves'
	steps    []string      // the functions applied
	format   string        // of FORMAT_TIMESTAMP: the value is that text of the curves' day
	evidence Evidence
}

func bareColumn(kind schema.Kind) operand {
	return operand{kind: kind, evidence: Documented}.then(props.Conversion(kind, kind, time.UTC), true)
}

func (o operand) then(f props.Curve, known bool) operand {
	o.curves, o.unknown = append(slices.Clip(o.curves), f), o.unknown || !known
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
	rule, listed := seenThrough[call.Name]
	constants := slices.Delete(slices.Clone(call.Args), column, column+1)
	if !listed || slices.ContainsFunc(constants, func(e sqltree.Expr) bool { return !isConstant(e) }) {
		return notListed(call)
	}
	o, obstacle := b.operand(call.Args[column])
	if obstacle != nil {
		return o, obstacle
	}
	c := props.Call{
		Name: call.Name, Input: call.Args[column].Type().Kind, Result: call.Result.Kind, Position: column,
		DefaultZone: b.Zone,
	}
	var known bool
	if c.Constants, known = b.evaluateAll(constants); known && !slices.Contains(c.Constants, nil) {
		o = o.through(c)
	} else {
		o.unknown, c.Constants = true, literals(constants)
	}
	o.steps, o.evidence = append(slices.Clip(o.steps), call.Name), weaker(o.evidence, evidenceFor(c))
	switch {
	case !rule(c):
		return notListed(call)
	case len(o.steps) > 1 && !slices.Equal(o.steps, []string{"date", "date_trunc"}):
		_, obstacle = obstructed(Reported,
			"whether BigQuery skips partitions through these nested functions is not known")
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
		return obstructed(Documented, "BigQuery cannot skip partitions through this use of "+
			strings.TrimPrefix(name, "$"))
	}
}

// where returns the column's values for which the operand compares so with a constant, and whether it holds no others.
func (o operand) where(operator string, constant value.Value) (set partition.Set, exact bool) {
	if constant == nil {
		return partition.Set{}, true
	}
	var equal partition.Range
	switch {
	case o.format != "":
		equal = daysSpelled(o.format, value.Text(constant))
	case o.kind == schema.Int64 && props.Point(constant) >= partition.Max-1: // the line's end stands for no end
		return partition.All(), false
	case o.negated:
		opposite := -max(props.Point(constant), -partition.Max)
		equal, operator = partition.Range{Lo: opposite, Hi: partition.Add(opposite, 1)}, mirrored[operator]
	default:
		equal = partition.Range{Lo: props.Point(constant), Hi: partition.Add(props.Point(constant), 1)}
	}
	r := map[string]partition.Range{
		"$less": {Lo: partition.Min, Hi: equal.Lo}, "$less_or_equal": {Lo: partition.Min, Hi: equal.Hi},
		"$greater": {Lo: equal.Hi, Hi: partition.Max}, "$greater_or_equal": {Lo: equal.Lo, Hi: partition.Max},
		"$equal": equal,
	}[operator]
	exact = true
	for _, f := range slices.Backward(o.curves) {
		var tight bool
		r, tight = f.Solve(r)
		exact = exact && tight
	}
	return partition.Of(r), exact
}

// daysSpelled returns the days that a format spells as a text: an empty range, at its place in the order, if none.
func daysSpelled(format, text string) partition.Range {
	// Years of fewer than four digits do not sort as text. They share the out-of-range partition.
	first := int64(value.DateOf(time.Date(1001, time.January, 1, 0, 0, 0, 0, time.UTC)))
	from := func(order int) int64 {
		i := sort.Search(int(value.MaxDate-first+1), func(i int) bool {
			day := civil.Moment{Reading: (first + int64(i)) * civil.Day}
			return strings.Compare(civil.Format(format, day, schema.Date), text) >= order
		})
		if i == 0 {
			return partition.Min
		}
		return first + int64(i)
	}
	return partition.Range{Lo: from(0), Hi: from(1)}
}
