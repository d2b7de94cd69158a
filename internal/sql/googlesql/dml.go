package googlesql

import (
	"slices"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/sqltree"
)

func (u *unit) refuseRowCount(assertion *gs.ResolvedAssertRowsModified) {
	if assertion != nil {
		panic(unsupported(u.here.Start, "ASSERT_ROWS_MODIFIED, which BigQuery's reference lacks"))
	}
}

func (u *unit) writable(n *gs.ResolvedTableScan) *catalog.Table {
	table := u.lookups.table(must(n.Table())).table
	if !table.Kind.Writable() {
		panic(invalid(u.here.Start, "DML over table %s is not supported: its type is %s", table.Name, table.Kind))
	}
	return table
}

// target converts the table that a statement changes, with all its columns in order and then its pseudocolumns.
func (u *unit) target(n *gs.ResolvedTableScan) *sqltree.TableScan {
	table := u.writable(n)
	scan := u.scan(n).(*sqltree.TableScan)
	used := scan.Output
	scan.Output = mapped(slices.Concat(table.Schema, pseudocolumns(table)), func(f schema.Field) *sqltree.Column {
		if i := fieldsOf(used).Index(f.Name); i >= 0 {
			return used[i]
		}
		return u.newColumn(f.Name, f.Type)
	})
	return scan
}

func (u *unit) insert(n *gs.ResolvedInsertStmt, at sqltree.Stated) sqltree.Statement {
	u.refuseRowCount(must(n.AssertRowsModified()))
	if must(n.InsertMode()) != gs.ResolvedInsertStmtEnums_InsertModeOrError {
		panic(unsupported(at.At.Start, "INSERT OR IGNORE, REPLACE or UPDATE, which BigQuery's reference lacks"))
	}
	insert := &sqltree.Insert{Stated: at, Table: u.writable(must(n.TableScan())), Query: u.scan(must(n.Query()))}
	complete := u.rowCompleter(insert.Table, must(n.InsertColumnList()))
	if insert.Query != nil {
		insert.Values = append(insert.Values,
			complete(mapped(must(n.QueryOutputColumnList()), func(c *gs.ResolvedColumn) sqltree.Expr {
				return sqltree.Ref(u.column(c), at.At)
			})))
	}
	for _, row := range must(n.RowList()) {
		insert.Values = append(insert.Values, complete(mapped(must(row.ValueList()), u.dmlValue)))
	}
	return insert
}

// dmlValue is nil for DEFAULT.
func (u *unit) dmlValue(v *gs.ResolvedDMLValue) sqltree.Expr {
	node := must(v.Value())
	if _, isDefault := node.(*gs.ResolvedDMLDefault); isDefault {
		return nil
	}
	return u.expr(node)
}

// rowCompleter returns a function from the values for some columns to a whole row of the table.
func (u *unit) rowCompleter(table *catalog.Table, columns []*gs.ResolvedColumn) func([]sqltree.Expr) []sqltree.Expr {
	given, fields := fieldsOf(mapped(columns, u.column)), table.Schema
	if i := given.Index(partition.IngestionTime); i >= 0 {
		fields = append(slices.Clip(fields), given[i])
	}
	positions := mapped(fields, func(f schema.Field) int { return given.Index(f.Name) })
	return func(values []sqltree.Expr) []sqltree.Expr {
		row := make([]sqltree.Expr, len(fields))
		for i, f := range fields {
			if positions[i] >= 0 {
				row[i] = values[positions[i]]
			}
			if row[i] == nil {
				row[i] = u.defaultOf(f)
			}
		}
		return row
	}
}

func (u *unit) defaultOf(f schema.Field) sqltree.Expr {
	if f.Default == "" {
		return &sqltree.Literal{Typed: sqltree.Typed{Source: sqltree.Source{At: u.here}, Result: f.Type}}
	}
	u.inlined-- // a long VALUES list is no runaway view
	return u.inner("", u.here).expression(sqltree.Fragment{Text: f.Default}, f.Type)
}

func (u *unit) assignments(target *gs.ResolvedTableScan, items []*gs.ResolvedUpdateItem) []sqltree.Assignment {
	fields := u.writable(target).Schema
	return mapped(items, func(item *gs.ResolvedUpdateItem) sqltree.Assignment {
		setValue := must(item.SetValue())
		if setValue == nil {
			panic(unsupported(u.here.Start,
				"nested DML and updates of array elements, which BigQuery's reference lacks"))
		}
		place := u.expr(must(item.Target()))
		a := sqltree.Assignment{Value: u.dmlValue(setValue)}
		field := schema.Field{Type: place.Type()}
		for get, ok := place.(*sqltree.GetField); ok; get, ok = place.(*sqltree.GetField) {
			a.Path, place = slices.Insert(a.Path, 0, get.Index), get.Arg
		}
		ref, ok := place.(*sqltree.ColumnRef)
		if !ok {
			panic(unsupported(u.here.Start, "updates inside JSON values and arrays"))
		}
		a.Column = ref.Column
		if i := fields.Index(a.Column.Name); i >= 0 && len(a.Path) == 0 {
			field = fields[i]
		}
		if a.Value == nil {
			a.Value = u.defaultOf(field)
		}
		return a
	})
}

var matches = map[gs.ResolvedMergeWhenEnums_MatchType]sqltree.Match{
	gs.ResolvedMergeWhenEnums_MatchTypeMatched:            sqltree.Matched,
	gs.ResolvedMergeWhenEnums_MatchTypeNotMatchedByTarget: sqltree.NotMatchedByTarget,
	gs.ResolvedMergeWhenEnums_MatchTypeNotMatchedBySource: sqltree.NotMatchedBySource,
}

func (u *unit) merge(n *gs.ResolvedMergeStmt, at sqltree.Stated) sqltree.Statement {
	target := must(n.TableScan())
	merge := &sqltree.Merge{
		Stated: at, Target: u.target(target), Using: u.scan(must(n.FromScan())), On: u.expr(must(n.MergeExpr())),
	}
	for _, when := range must(n.WhenClauseList()) {
		clause := sqltree.MergeClause{
			Match: matches[must(when.MatchType())], Condition: u.expr(must(when.MatchExpr())),
			Set: u.assignments(target, must(when.UpdateItemList())),
		}
		if row := must(when.InsertRow()); row != nil {
			clause.Values = u.rowCompleter(merge.Target.Table,
				must(when.InsertColumnList()))(mapped(must(row.ValueList()), u.dmlValue))
		}
		merge.Clauses = append(merge.Clauses, clause)
	}
	return merge
}
