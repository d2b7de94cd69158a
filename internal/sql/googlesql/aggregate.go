package googlesql

import (
	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/sql/sqltree"
)

func (u *unit) aggregate(n *gs.ResolvedAggregateScan, rows sqltree.Rows) sqltree.Scan {
	aggregate := &sqltree.Aggregate{
		Rows: rows, Input: u.scan(must(n.InputScan())),
		Keys: mapped(must(n.GroupByList()), u.computed), Calls: mapped(must(n.AggregateList()), u.aggregateCall),
		Groupings: mapped(must(n.GroupingCallList()), func(g *gs.ResolvedGroupingCall) sqltree.Grouping {
			return sqltree.Grouping{
				Column: u.column(must(g.OutputColumn())), Key: u.referenced(must(g.GroupByColumn())),
			}
		}),
	}
	for _, node := range must(n.GroupingSetList()) {
		set, ok := node.(*gs.ResolvedGroupingSet)
		if !ok {
			panic(u.unsupportedNode(node))
		}
		aggregate.Sets = append(aggregate.Sets, mapped(must(set.GroupByColumnList()), u.referenced))
	}
	return aggregate
}

func (u *unit) aggregateCall(computed gs.ResolvedComputedColumnBaseNode) *sqltree.AggregateCall {
	n := must(computed.Expr()).(*gs.ResolvedAggregateFunctionCall)
	at, leave := u.enter(n)
	defer leave()
	call := u.nonScalarCall(n.ResolvedNonScalarFunctionCallBase, computed, at)
	call.OrderBy, call.Limit = mapped(must(n.OrderByItemList()), u.sortKey), u.expr(must(n.Limit()))
	if having := must(n.HavingModifier()); having != nil {
		call.Having = u.expr(must(having.HavingExpr()))
		call.HavingMin = must(having.Kind()) == gs.ResolvedAggregateHavingModifierEnums_HavingModifierKindMin
	}
	if call.Name == "max_by" || call.Name == "min_by" {
		call.Name, call.Args, call.Having, call.HavingMin = "any_value", call.Args[:1], call.Args[1],
			call.Name == "min_by"
	}
	return &call
}

func (u *unit) nonScalarCall(
	n *gs.ResolvedNonScalarFunctionCallBase, computed gs.ResolvedComputedColumnBaseNode, at sqltree.Source,
) sqltree.AggregateCall {
	call := sqltree.AggregateCall{
		Source: at, Column: u.column(must(computed.Column())), Name: functionName(must(n.Function())),
		Distinct: must(n.Distinct()), Where: u.expr(must(n.WhereExpr())),
	}
	call.Args, call.Safe = u.callArguments(n.ResolvedFunctionCallBase)
	switch must(n.NullHandlingModifier()) {
	case gs.ResolvedNonScalarFunctionCallBaseEnums_NullHandlingModifierIgnoreNulls:
		call.Nulls = sqltree.IgnoreNulls
	case gs.ResolvedNonScalarFunctionCallBaseEnums_NullHandlingModifierRespectNulls:
		call.Nulls = sqltree.RespectNulls
	}
	return call
}

func (u *unit) windowCalls(groups []*gs.ResolvedAnalyticFunctionGroup) []*sqltree.WindowCall {
	var calls []*sqltree.WindowCall
	for _, group := range groups {
		partitionBy, order := u.partitionBy(must(group.PartitionBy())), u.windowOrder(must(group.OrderBy()))
		for _, computed := range must(group.AnalyticFunctionList()) {
			n := must(computed.Expr()).(*gs.ResolvedAnalyticFunctionCall)
			at, leave := u.enter(n)
			calls = append(calls, &sqltree.WindowCall{
				AggregateCall: u.nonScalarCall(n.ResolvedNonScalarFunctionCallBase, computed, at),
				PartitionBy:   partitionBy, Order: order, Frame: u.frame(must(n.WindowFrame())),
			})
			leave()
		}
	}
	return calls
}

func (u *unit) partitionBy(n *gs.ResolvedWindowPartitioning) []*sqltree.Column {
	if n == nil {
		return nil
	}
	return mapped(must(n.PartitionByList()), u.referenced)
}

func (u *unit) windowOrder(n *gs.ResolvedWindowOrdering) []sqltree.SortKey {
	if n == nil {
		return nil
	}
	return mapped(must(n.OrderByItemList()), u.sortKey)
}

var boundKinds = map[gs.ResolvedWindowFrameExprEnums_BoundaryType]sqltree.BoundKind{
	gs.ResolvedWindowFrameExprEnums_BoundaryTypeUnboundedPreceding: sqltree.UnboundedPreceding,
	gs.ResolvedWindowFrameExprEnums_BoundaryTypeOffsetPreceding:    sqltree.Preceding,
	gs.ResolvedWindowFrameExprEnums_BoundaryTypeCurrentRow:         sqltree.CurrentRow,
	gs.ResolvedWindowFrameExprEnums_BoundaryTypeOffsetFollowing:    sqltree.Following,
	gs.ResolvedWindowFrameExprEnums_BoundaryTypeUnboundedFollowing: sqltree.UnboundedFollowing,
}

func (u *unit) frame(n *gs.ResolvedWindowFrame) *sqltree.Frame {
	if n == nil {
		return nil
	}
	bound := func(b *gs.ResolvedWindowFrameExpr) sqltree.Bound {
		return sqltree.Bound{Kind: boundKinds[must(b.BoundaryType())], Offset: u.expr(must(b.Expression()))}
	}
	return &sqltree.Frame{
		ByValue: must(n.FrameUnit()) == gs.ResolvedWindowFrameEnums_FrameUnitRange,
		Start:   bound(must(n.StartExpr())), End: bound(must(n.EndExpr())),
	}
}
