package impact

import (
	"cmp"
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/sqltree"
)

// longestExpansion leaves room, below BigQuery's limit on a script, for several copies of the query.
const longestExpansion = 200_000

// withViews writes out the views over partitioned tables, so that those can be bounded where they are read.
// If that fails they stay as they are: a range is still computed right, from more than it needs.
func (t *typed) withViews(analyzer sqltree.Analyzer) *typed {
	query := t.sql.Slice(t.query.Start, t.query.End)
	budget := longestExpansion
	edits := expansions(analyzer, query.String(), t.create.Query, t.query.Start, &budget)
	if len(edits) == 0 {
		return t
	}
	for i := range edits {
		edits[i].At = sqltree.Span{Start: edits[i].At.Start + t.query.Start, End: edits[i].At.End + t.query.Start}
	}
	sql := build.Apply(t.sql, edits)
	expanded, err := typeScript(analyzer, sql, sqltree.Span{
		Start: t.query.Start, End: t.query.End + sql.Len() - t.sql.Len(),
	})
	if err != nil || budget < 0 {
		return t
	}
	return expanded
}

// expansions returns the edits that write out the views in a query, whose tree counts from an offset. Within a
// view, where that is 0, they also name every table in full, since the view's names are relative to its own project.
func expansions(
	analyzer sqltree.Analyzer, query string, tree sqltree.Node, offset int, budget *int,
) (edits []build.Edit) {
	var items map[int]fromItem
	var visit func(n sqltree.Node)
	visit = func(n sqltree.Node) {
		var table *catalog.Table
		var rows string
		switch n := n.(type) {
		case *sqltree.TableScan:
			table = n.Table
		case *sqltree.Project:
			if table = n.View; table != nil && *budget >= 0 && worthExpanding(n) {
				rows = expand(analyzer, table, budget)
			}
		}
		if table == nil {
			for _, child := range sqltree.Children(n) {
				visit(child)
			}
			return
		}
		if rows == "" && offset > 0 {
			return
		}
		if items == nil {
			items, _ = fromItems(analyzer, query) // it has been parsed before
		}
		if item, ok := items[n.Span().Start-offset]; ok {
			edits = append(edits, item.replacedBy(cmp.Or(rows, table.Name.SQL()), table.Name))
		}
	}
	visit(tree)
	return edits
}

func worthExpanding(view sqltree.Scan) bool {
	for n := range sqltree.All(view) {
		if scan, ok := n.(*sqltree.TableScan); ok && inputs.Divided(scan.Table) {
			return true
		}
	}
	return false
}

// expand returns a view's query in parentheses, or "" if that would not be the same.
func expand(analyzer sqltree.Analyzer, view *catalog.Table, budget *int) string {
	*budget -= len(view.Query)
	script, err := analyzer.View(view)
	if err != nil || len(script.Parts) != 1 || build.Recursive(diag.Plain(view.Query)) {
		return ""
	}
	query, ok := script.Parts[0].Tree.(*sqltree.Query)
	if !ok || !slices.Equal(query.Fields.Names(), view.Schema.Names()) {
		return ""
	}
	text := view.Query[:script.Parts[0].SQL.Span().End]
	return "(\n" + build.Apply(diag.Plain(text), expansions(analyzer, text, query, 0, budget)).String() + "\n)"
}
