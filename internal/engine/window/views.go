package window

import (
	"cmp"
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/sql/analysis"
	"tidemark/internal/sql/sqltree"
)

// longestExpansion leaves room, below BigQuery's limit on a script, for several copies of the query.
const longestExpansion = 200_000

// withViews writes out the views over partitioned tables, so that those can be bounded where they are read.
// If that fails they stay as they are: a range is still computed right, from more than it needs.
func (t *typed) withViews(env analysis.Env) *typed {
	query := t.sql.Slice(t.query.Start, t.query.End)
	budget := longestExpansion
	edits := expansions(env, query.String(), t.create.Query, t.query.Start, &budget)
	if len(edits) == 0 {
		return t
	}
	for i := range edits {
		edits[i].at = sqltree.Span{Start: edits[i].at.Start + t.query.Start, End: edits[i].at.End + t.query.Start}
	}
	sql := apply(t.sql, edits)
	expanded, err := typeScript(env, sql, sqltree.Span{Start: t.query.Start, End: t.query.End + sql.Len() - t.sql.Len()})
	if err != nil || budget < 0 {
		return t
	}
	return expanded
}

// expansions returns the edits that write out the views in a query, whose tree counts from an offset. Within a
// view, where that is 0, they also name every table in full, since the view's names are relative to its own project.
func expansions(env analysis.Env, query string, tree sqltree.Node, offset int, budget *int) (edits []edit) {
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
				rows = expand(env, table, budget)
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
			items, _ = fromItems(query) // it has been parsed before
		}
		if item, ok := items[n.Span().Start-offset]; ok {
			edits = append(edits, item.replacedBy(cmp.Or(rows, table.Name.SQL()), table.Name))
		}
	}
	visit(tree)
	return edits
}

func worthExpanding(view sqltree.Scan) (worth bool) {
	for n := range sqltree.All(view) {
		switch n := n.(type) {
		case *sqltree.Recursive: // WITH RECURSIVE cannot stand in a subquery
			return false
		case *sqltree.TableScan:
			worth = worth || (&Source{Table: n.Table}).divided()
		}
	}
	return worth
}

// expand returns a view's query in parentheses, or "" if that would not be the same.
func expand(env analysis.Env, view *catalog.Table, budget *int) string {
	*budget -= len(view.Query)
	script, err := analysis.Env{Catalog: env.Catalog, Project: view.Name.Project}.Script(view.Query)
	if err != nil || len(script.Parts) != 1 {
		return ""
	}
	query, ok := script.Parts[0].Tree.(*sqltree.Query)
	if !ok || !slices.Equal(query.Fields.Names(), view.Schema.Names()) {
		return ""
	}
	text := view.Query[:script.Parts[0].SQL.Span().End]
	return "(\n" + apply(diag.Plain(text), expansions(env, text, query, 0, budget)).String() + "\n)"
}
