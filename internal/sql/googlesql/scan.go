package googlesql

import (
	"strings"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/sqltree"
)

// listsColumns is what every scan has, though the analyzer's interface for scans lacks it.
type listsColumns interface {
	ColumnList() ([]*gs.ResolvedColumn, error)
}

// scan converts a scan. One that is absent stays nil.
func (u *unit) scan(node gs.ResolvedScanNode) sqltree.Scan {
	if node == nil {
		return nil
	}
	at, leave := u.enter(node)
	defer leave()
	rows := sqltree.Rows{Source: at, Output: mapped(must(node.(listsColumns).ColumnList()), u.column)}
	switch n := node.(type) {
	case *gs.ResolvedSingleRowScan:
		return &sqltree.SingleRow{Rows: rows}
	case *gs.ResolvedTableScan:
		return u.tableScan(n, rows)
	case *gs.ResolvedTVFScan:
		return u.tableFunctionScan(n, rows)
	case *gs.ResolvedFilterScan:
		return &sqltree.Filter{Rows: rows, Input: u.scan(must(n.InputScan())), Condition: u.expr(must(n.FilterExpr()))}
	case *gs.ResolvedProjectScan:
		return &sqltree.Project{
			Rows: rows, Input: u.scan(must(n.InputScan())), Computed: mapped(must(n.ExprList()), u.computed),
		}
	case *gs.ResolvedJoinScan:
		return &sqltree.Join{
			Rows: rows, Kind: joinKinds[must(n.JoinType())], Left: u.scan(must(n.LeftScan())),
			Right: u.scan(must(n.RightScan())), On: u.expr(must(n.JoinExpr())),
		}
	case *gs.ResolvedArrayScan:
		return u.unnest(n, rows)
	case *gs.ResolvedAggregateScan:
		return u.aggregate(n, rows)
	case *gs.ResolvedAnalyticScan:
		return &sqltree.Window{
			Rows: rows, Input: u.scan(must(n.InputScan())), Calls: u.windowCalls(must(n.FunctionGroupList())),
		}
	case *gs.ResolvedMatchRecognizeScan:
		return u.matchRecognize(n, rows)
	case *gs.ResolvedSetOperationScan:
		operator, ok := setOperators[must(n.OpType())]
		if !ok {
			panic(unsupported(at.At.Start, "INTERSECT ALL and EXCEPT ALL, which BigQuery's reference lacks"))
		}
		return &sqltree.SetOperation{
			Rows: rows, Operator: operator, Branches: mapped(must(n.InputItemList()), u.branch),
		}
	case *gs.ResolvedOrderByScan:
		return &sqltree.Sort{
			Rows: rows, Input: u.scan(must(n.InputScan())), Keys: mapped(must(n.OrderByItemList()), u.sortKey),
		}
	case *gs.ResolvedLimitOffsetScan:
		return &sqltree.Limit{
			Rows: rows, Input: u.scan(must(n.InputScan())), Count: u.expr(must(n.Limit())),
			Skip: u.expr(must(n.Offset())),
		}
	case *gs.ResolvedSampleScan:
		if !strings.EqualFold(must(n.Method()), "system") ||
			must(n.Unit()) != gs.ResolvedSampleScanEnums_SampleUnitPercent ||
			must(n.RepeatableArgument()) != nil || must(n.WeightColumn()) != nil {
			panic(unsupported(at.At.Start, "any sampling but TABLESAMPLE SYSTEM (n PERCENT)"))
		}
		return &sqltree.Sample{Rows: rows, Input: u.scan(must(n.InputScan())), Percent: u.expr(must(n.Size()))}
	case *gs.ResolvedWithScan:
		return &sqltree.With{Rows: rows, CTEs: mapped(must(n.WithEntryList()), u.cte), Input: u.scan(must(n.Query()))}
	case *gs.ResolvedWithRefScan:
		return &sqltree.CTERef{Rows: rows, CTE: u.ctes[must(n.WithQueryName())]}
	case *gs.ResolvedRecursiveScan:
		if must(n.OpType()) != gs.ResolvedRecursiveScanEnums_RecursiveSetOperationTypeUnionAll {
			panic(unsupported(at.At.Start, "a recursive UNION DISTINCT, which BigQuery's reference lacks"))
		}
		return &sqltree.Recursive{
			Rows: rows, Base: u.branch(must(n.NonRecursiveTerm())), Step: u.branch(must(n.RecursiveTerm())),
		}
	case *gs.ResolvedRecursiveRefScan:
		return &sqltree.RecursiveRef{Rows: rows}
	}
	panic(u.unsupportedNode(node))
}

var joinKinds = map[gs.ResolvedJoinScanEnums_JoinType]sqltree.JoinKind{
	gs.ResolvedJoinScanEnums_JoinTypeInner: sqltree.InnerJoin, gs.ResolvedJoinScanEnums_JoinTypeLeft: sqltree.LeftJoin,
	gs.ResolvedJoinScanEnums_JoinTypeRight: sqltree.RightJoin, gs.ResolvedJoinScanEnums_JoinTypeFull: sqltree.FullJoin,
}

var setOperators = map[gs.ResolvedSetOperationScanEnums_SetOperationType]sqltree.SetOperator{
	gs.ResolvedSetOperationScanEnums_SetOperationTypeUnionAll:          sqltree.UnionAll,
	gs.ResolvedSetOperationScanEnums_SetOperationTypeUnionDistinct:     sqltree.UnionDistinct,
	gs.ResolvedSetOperationScanEnums_SetOperationTypeIntersectDistinct: sqltree.IntersectDistinct,
	gs.ResolvedSetOperationScanEnums_SetOperationTypeExceptDistinct:    sqltree.ExceptDistinct,
}

func (u *unit) tableScan(n *gs.ResolvedTableScan, rows sqltree.Rows) sqltree.Scan {
	found, asOf := u.lookups.table(must(n.Table())), u.expr(must(n.ForSystemTimeExpr()))
	switch {
	case found.view == nil && found.argument == nil:
		return &sqltree.TableScan{Rows: rows, Table: found.table, AsOf: asOf}
	case asOf != nil:
		panic(invalid(rows.At.Start, "FOR SYSTEM_TIME AS OF cannot be used on a view"))
	case found.argument != nil:
		columns := mapped(found.argument.Query.Columns(), func(c *sqltree.Column) *sqltree.Column {
			return u.newColumn(c.Name, c.Type)
		})
		ref := &sqltree.CTERef{Rows: sqltree.Rows{Source: rows.Source, Output: columns}, CTE: found.argument}
		return pick(rows, sqltree.Branch{Scan: ref, Columns: columns}, must(n.ColumnIndexList()))
	}
	project := pick(rows, found.view.Branch, must(n.ColumnIndexList()))
	project.View = found.table
	return project
}

// pick defines the columns of rows as those of an inlined query at the given positions.
func pick(rows sqltree.Rows, from sqltree.Branch, positions []int32) *sqltree.Project {
	project := &sqltree.Project{Rows: rows, Input: from.Scan}
	for i, column := range rows.Output {
		project.Computed = append(project.Computed, sqltree.Computed{
			Column: column, Expr: sqltree.Ref(from.Columns[positions[i]], rows.At),
		})
	}
	return project
}

func (u *unit) tableFunctionScan(n *gs.ResolvedTVFScan, rows sqltree.Rows) sqltree.Scan {
	group, _, _ := strings.Cut(must(must(n.Tvf()).Name()), ":")
	site := u.lookups.siteOf(group)
	if site == nil {
		panic(u.unsupportedNode(n))
	}
	var args []sqltree.Node
	for i, arg := range must(n.ArgumentList()) {
		if e := u.expr(must(arg.Expr())); e != nil {
			args = append(args, e)
			continue
		}
		table := &sqltree.Query{
			Branch: sqltree.Branch{
				Scan: u.scan(must(arg.Scan())), Columns: mapped(must(arg.ArgumentColumnList()), u.column),
			},
		}
		column := func(i int, _ schema.Field) sqltree.Expr { return sqltree.Ref(table.Columns[i], rows.At) }
		args = append(args, u.selectFrom(table, site.paramType(i).Fields, column).Scan)
	}
	return pick(rows, site.inlineQuery(u, args, rows.At).Branch, must(n.ColumnIndexList()))
}

func (u *unit) unnest(n *gs.ResolvedArrayScan, rows sqltree.Rows) sqltree.Scan {
	unnest := &sqltree.Unnest{
		Rows: rows, Input: u.scan(must(n.InputScan())), Array: u.expr(must(n.ArrayExprList())[0]),
		Element: u.column(must(n.ElementColumnList())[0]), On: u.expr(must(n.JoinExpr())), Outer: must(n.IsOuter()),
	}
	if offset := must(n.ArrayOffsetColumn()); offset != nil {
		unnest.Offset = u.column(must(offset.Column()))
	}
	return unnest
}

func (u *unit) branch(item *gs.ResolvedSetOperationItem) sqltree.Branch {
	return sqltree.Branch{Scan: u.scan(must(item.Scan())), Columns: mapped(must(item.OutputColumnList()), u.column)}
}

func (u *unit) cte(entry *gs.ResolvedWithEntry) *sqltree.CTE {
	cte := &sqltree.CTE{ID: u.newID(), Name: must(entry.WithQueryName()), Query: u.scan(must(entry.WithSubquery()))}
	u.ctes[cte.Name] = cte // the analyzer has made the names unique
	return cte
}

func (u *unit) sortKey(item *gs.ResolvedOrderByItem) sqltree.SortKey {
	if must(item.CollationName()) != nil {
		panic(unsupported(u.here.Start, "collation"))
	}
	descending, nulls := must(item.IsDescending()), must(item.NullOrder())
	return sqltree.SortKey{
		Column: u.referenced(must(item.ColumnRef())), Descending: descending,
		NullsFirst: nulls == gs.ResolvedOrderByItemEnums_NullOrderModeNullsFirst ||
			nulls == gs.ResolvedOrderByItemEnums_NullOrderModeOrderUnspecified && !descending,
	}
}
