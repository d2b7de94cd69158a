package prune

import (
	"slices"
	"strings"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

// bounder turns conditions into bounds on one table's partition column.
type bounder struct {
	Env
	kind    schema.Kind
	columns map[*sqltree.Column]operand // the partition column, and _PARTITIONDATE
}

// mirrored gives for each comparison the one that holds with its sides swapped.
var mirrored = map[string]string{
	"$equal": "$equal", "$less": "$greater", "$greater": "$less",
	"$less_or_equal": "$greater_or_equal", "$greater_or_equal": "$less_or_equal",
}

func (b bounder) condition(e sqltree.Expr) Bound {
	e = unfold(e)
	call, _ := e.(*sqltree.Call)
	if call != nil && (call.Name == "$and" || call.Name == "$or") {
		return connected(call, b.condition)
	}
	switch {
	case isConstant(e):
		return b.constantCondition(e)
	case !b.mentions(e):
		return unfiltered()
	case call != nil:
		return b.predicate(call)
	}
	if _, ok := e.(*sqltree.Subquery); ok {
		return b.notConstant(e, e.Span())
	}
	return unbounded(Documented, "the partition column is not compared with a constant", e.Span())
}

// connected combines the bounds of the arguments of AND or OR.
func connected(call *sqltree.Call, judge func(sqltree.Expr) Bound) Bound {
	combine := map[string]func(Bound, Bound) Bound{"$and": Bound.and, "$or": Bound.or}[call.Name]
	bound := judge(call.Args[0])
	for _, arg := range call.Args[1:] {
		bound = combine(bound, judge(arg))
	}
	return bound
}

func (b bounder) constantCondition(e sqltree.Expr) Bound {
	bound := unfiltered()
	switch v, known := b.Evaluate(e); {
	case known && v == value.Bool(true):
		bound.Exact = true
	case known:
		bound = Bound{
			Exact: true, Filtered: true, Verdict: Bounded, Evidence: Assumed, Reason: "the filter is never true",
			At: e.Span(),
		}
	}
	return bound
}

func (b bounder) predicate(call *sqltree.Call) Bound {
	switch name, args := call.Name, call.Args; {
	case mirrored[name] != "" && b.mentions(args[0]):
		return b.compare(call, args[0], name, args[1])
	case mirrored[name] != "":
		return b.compare(call, args[1], mirrored[name], args[0])
	case name == "$between":
		return b.between(call)
	case (name == "$in" || name == "$in_array") && b.mentions(args[0]):
		return b.oneOf(call, args[0], args[1:])
	case name == "$is_null":
		return b.judge(call, args[0], nil, func(operand, []value.Value) (partition.Set, bool) {
			return partition.Set{Null: true}, true
		})
	case name == "$not" || name == "$not_equal":
		inner := sqltree.Expr(&sqltree.Call{Typed: call.Typed, Name: "$equal", Args: args})
		if name == "$not" {
			inner = args[0]
		}
		bound := unbounded(Assumed, "a negation excludes too few partitions to count as a bound", call.At)
		bound.Filtered = b.condition(inner).Filtered && !b.readsOtherColumns(inner)
		return bound
	}
	return unbounded(Documented, "the partition column is not compared with a constant", call.At)
}

func (b bounder) between(call *sqltree.Call) Bound {
	half := func(name string, limit sqltree.Expr) Bound {
		return b.condition(&sqltree.Call{Typed: call.Typed, Name: name, Args: []sqltree.Expr{call.Args[0], limit}})
	}
	return half("$greater_or_equal", call.Args[1]).and(half("$less_or_equal", call.Args[2]))
}

func (b bounder) compare(call *sqltree.Call, left sqltree.Expr, operator string, right sqltree.Expr) Bound {
	return b.judge(call, left, []sqltree.Expr{right}, func(o operand, constants []value.Value) (partition.Set, bool) {
		return o.where(operator, constants[0])
	})
}

func (b bounder) oneOf(call *sqltree.Call, left sqltree.Expr, list []sqltree.Expr) Bound {
	return b.judge(call, left, list, func(o operand, constants []value.Value) (partition.Set, bool) {
		if call.Name == "$in_array" {
			constants, _ = constants[0].(value.Array)
		}
		var ranges []partition.Range
		allExact := true
		for _, constant := range constants {
			set, exact := o.where("$equal", constant)
			ranges, allExact = append(ranges, set.Ranges()...), allExact && exact
		}
		return partition.Of(ranges...), allExact
	})
}

// judge bounds a predicate that relates an expression of the partition column to some others.
func (b bounder) judge(
	call *sqltree.Call, left sqltree.Expr, others []sqltree.Expr,
	solve func(operand, []value.Value) (partition.Set, bool),
) Bound {
	o, obstacle := b.operand(left)
	if obstacle != nil {
		obstacle.At = call.At
		return *obstacle
	}
	if i := slices.IndexFunc(others, func(e sqltree.Expr) bool { return !isConstant(e) }); i >= 0 {
		return b.notConstant(others[i], call.At)
	}
	bound := Bound{
		Values: partition.All(), Filtered: true, Verdict: Bounded, Evidence: o.evidence,
		Reason: "the partition column is compared with a constant", At: call.At,
	}
	if slices.ContainsFunc(others, hasParameter) {
		bound.Evidence = weaker(bound.Evidence, Reported)
	}
	if constants, known := b.evaluateAll(others); known && !o.unknown {
		bound.Values, bound.Exact = solve(o, constants)
	}
	return bound
}

func (b bounder) evaluateAll(exprs []sqltree.Expr) ([]value.Value, bool) {
	values := make([]value.Value, len(exprs))
	for i, e := range exprs {
		var known bool
		if values[i], known = b.Evaluate(e); !known {
			return nil, false
		}
	}
	return values, true
}

// notConstant explains why comparing the partition column with e does not prune.
func (b bounder) notConstant(e sqltree.Expr, at sqltree.Span) Bound {
	switch {
	case readsTable(e):
		return unbounded(Documented, "BigQuery cannot skip partitions by a subquery's result", at)
	case sqltree.HasSubquery(e):
		bound := unbounded(Assumed, "whether BigQuery skips partitions by a subquery of constants is not known", at)
		bound.Verdict, bound.Filtered = Unknown, true
		return bound
	case props.Volatile(e):
		return unbounded(Assumed, "the partition column is compared with a value that is not constant", at)
	}
	bound := unbounded(Documented, "the partition column is compared with another column", at)
	bound.Joined = true
	return bound
}

func (b bounder) mentions(e sqltree.Expr) bool {
	return anyColumn(e, func(c *sqltree.Column) bool { _, ok := b.columns[c]; return ok })
}

func (b bounder) readsOtherColumns(e sqltree.Expr) bool {
	return anyColumn(e, func(c *sqltree.Column) bool { _, ok := b.columns[c]; return !ok })
}

// anyColumn tests the columns that e reads from outside itself, subqueries aside.
func anyColumn(e sqltree.Expr, test func(*sqltree.Column) bool) bool {
	switch e := e.(type) {
	case *sqltree.ColumnRef:
		return test(e.Column)
	case *sqltree.Let:
		outer, bound := test, definitions(e.Bindings)
		test = func(c *sqltree.Column) bool { return bound[c] == nil && outer(c) }
	}
	return slices.ContainsFunc(sqltree.Children(e), func(child sqltree.Node) bool {
		part, ok := child.(sqltree.Expr)
		return ok && anyColumn(part, test)
	})
}

// isConstant reports whether BigQuery knows the value of e before it reads any table.
func isConstant(e sqltree.Expr) bool {
	return !sqltree.HasSubquery(e) && !props.Volatile(e) && !anyColumn(e, func(*sqltree.Column) bool { return true })
}

func hasParameter(e sqltree.Expr) bool {
	for n := range sqltree.All(e) {
		if v, ok := n.(*sqltree.Variable); ok && strings.ContainsAny(v.Name, "@?") && !strings.HasPrefix(v.Name, "@@") {
			return true
		}
	}
	return false
}

func readsTable(root sqltree.Node) bool {
	seen := map[*sqltree.CTE]bool{}
	for pending := []sqltree.Node{root}; len(pending) > 0; pending = pending[1:] {
		for n := range sqltree.All(pending[0]) {
			switch n := n.(type) {
			case *sqltree.TableScan:
				return true
			case *sqltree.CTERef:
				if !seen[n.CTE] {
					seen[n.CTE], pending = true, append(pending, n.CTE.Query)
				}
			}
		}
	}
	return false
}

// unfold replaces a call of a SQL function by its body.
func unfold(e sqltree.Expr) sqltree.Expr {
	let, ok := e.(*sqltree.Let)
	if !ok {
		return e
	}
	body := let.Body
	for _, binding := range slices.Backward(let.Bindings) {
		body = sqltree.Substitute(body, definitions([]sqltree.Computed{binding}))
		if tooLarge(body) {
			return e
		}
	}
	return unfold(body)
}

// ConditionsOn returns a STRING column of the scan, such as _TABLE_SUFFIX, with the conditions that depend on
// nothing else. A shard can be skipped if one of them is not true of its suffix.
func (r Read) ConditionsOn(name string) (column *sqltree.Column, conditions []sqltree.Expr) {
	column = &sqltree.Column{Name: name, Type: schema.String.Type()}
	if i := slices.IndexFunc(r.Scan.Output, func(c *sqltree.Column) bool { return c.Name == name }); i >= 0 {
		column = r.Scan.Output[i]
	}
	if weakened := onlyAbout(column, allOf(r.Conditions)); !isLiteral(weakened, value.Bool(true)) {
		conditions = sqltree.Conjuncts(weakened)
	}
	return column, conditions
}

// onlyAbout returns a condition that follows from e and reads no other column.
func onlyAbout(column *sqltree.Column, e sqltree.Expr) sqltree.Expr {
	e = unfold(e)
	if call, ok := e.(*sqltree.Call); ok && (call.Name == "$and" || call.Name == "$or") {
		parts := make([]sqltree.Expr, len(call.Args))
		for i, arg := range call.Args {
			parts[i] = onlyAbout(column, arg)
		}
		return connect(call.Name, call.Name == "$and", parts)
	}
	other := func(c *sqltree.Column) bool { return c != column }
	if sqltree.HasSubquery(e) || props.Volatile(e) || anyColumn(e, other) {
		return truth(true)
	}
	return e
}
