package prune

import (
	"slices"

	"tidemark/internal/bq/partition"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

// Shards judges the read of a wildcard by its conditions on _TABLE_SUFFIX. The result has no range.
func (r Read) Shards() Bound {
	suffix, _ := r.ConditionsOn(sqltree.TableSuffix)
	return bounder{columns: map[*sqltree.Column]operand{suffix: {}}}.suffixCondition(allOf(r.Conditions))
}

func (b bounder) suffixCondition(e sqltree.Expr) Bound {
	e = unfold(e)
	call, _ := e.(*sqltree.Call)
	switch {
	case call != nil && (call.Name == "$and" || call.Name == "$or"):
		return connected(call, b.suffixCondition)
	case !b.mentions(e):
		return unbounded(Documented, "no filter on _TABLE_SUFFIX reaches the wildcard", sqltree.Span{})
	case b.readsOtherColumns(e):
		return unbounded(Documented, "_TABLE_SUFFIX is compared with another column", e.Span())
	case call == nil || sqltree.HasSubquery(e) || props.Volatile(e):
		return b.notConstant(e, e.Span())
	case call.Name == "$not" || call.Name == "$not_equal":
		return unbounded(Assumed, "a negation excludes too few shards to count as a bound", e.Span())
	}
	bound := Bound{
		Values: partition.All(), Verdict: Bounded, Evidence: Assumed,
		Reason: "_TABLE_SUFFIX is compared with a constant", At: e.Span(),
	}
	bare := slices.ContainsFunc(call.Args, func(arg sqltree.Expr) bool { _, ok := arg.(*sqltree.ColumnRef); return ok })
	if bare && (mirrored[call.Name] != "" || call.Name == "$between") {
		bound.Evidence = Documented
	}
	return bound
}
