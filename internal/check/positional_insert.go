package check

import (
	"maps"
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

var positionalInsert = Rule{
	Name:     "positional-insert",
	Severity: diag.Warning,
	Summary:  "Values that go to columns by position, not by name",
	Explain: `INSERT and INSERT ROW match values to columns by position, whatever they are called. With SELECT * from
another table, the statement breaks when that table gains a column, and silently swaps values when two
of one type change places. With names in another order than the target's, it swaps them today.

List the columns on both sides, in one order. The INSERT that Dataform writes for an incremental model
goes by name, and is not reported.`,
	run: findPositionalInserts,
}

func findPositionalInserts(p *pass) {
	for _, w := range p.writes() {
		if p.generated(w.part) || w.source == nil {
			continue
		}
		if w.syntax.Is("InsertStatement") {
			p.checkPositions(w, w.syntax.Child("ColumnList"), p.token(w.part.SQL.Offset))
		}
		for _, clause := range w.syntax.Child("MergeWhenClauseList").List() {
			action := clause.Child("MergeAction")
			switch row := action.Child("InsertValuesRow"); {
			case row == nil:
			case len(row.Children) == 0:
				p.checkPositions(w, action.Child("ColumnList"), action.Span())
			default:
				p.checkOrder(w, action.Child("ColumnList"), mapped(row.Children, pathName), action.Span())
			}
		}
	}
}

func mapped[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func pathName(e *sqltree.Syntax) string {
	if e.Is("PathExpression") {
		return lastName(e)
	}
	return ""
}

func (p *pass) checkPositions(w write, list *sqltree.Syntax, at sqltree.Span) {
	given, stars := outputNames(w.source, p.temporaries(w.part))
	if given == nil && stars != nil {
		var source sqltree.Scan
		switch tree := w.part.Tree.(type) {
		case *sqltree.Insert:
			source = tree.Query
		case *sqltree.Merge:
			source = tree.Using
		}
		if source != nil {
			given = mapped(source.Columns(), func(c *sqltree.Column) string { return strings.ToLower(c.Name) })
		}
	}
	stars = slices.DeleteFunc(stars, func(star *sqltree.Syntax) bool { return names(star, w.part.Target, w.part) })
	if !p.checkOrder(w, list, given, at) && len(stars) > 0 && !p.makes(w.part.Target) {
		table := strings.ReplaceAll(stars[0].Child("PathExpression").Text, "`", "")
		p.report(at, "the columns of %s go into %s by position", table, w.part.Target.Short()).
			Note("why", "a new or reordered column there breaks this statement, or swaps values.").
			Note("fix", "list the columns on both sides.")
	}
}

// outputNames returns the names of a query's columns, if it spells them, and the tables that it takes whole.
func outputNames(query *sqltree.Syntax, known queries) (given []string, stars []*sqltree.Syntax) {
	known = maps.Clone(known)
	selection := body(query, known)
	switch {
	case selection.Is("TablePathExpression") && selection.Child("PathExpression") != nil:
		return nil, []*sqltree.Syntax{selection}
	case selection.Is("SetOperation"):
		return unionNames(selection, known)
	}
	list := selection.Child("SelectList").List()
	if !slices.ContainsFunc(list, func(item *sqltree.Syntax) bool { return isStar(item.At(0)) }) {
		return mapped(list, outputName), nil
	}
	from := items(selection)
	for _, item := range from {
		if slices.ContainsFunc(list, func(column *sqltree.Syntax) bool { return takesAll(column.At(0), item) }) {
			inner, more := outputNames(item, known)
			if stars = append(stars, more...); len(from) == 1 && len(list) == 1 && list[0].At(0).Is("Star", "DotStar") {
				given = inner
			}
		}
	}
	return given, stars
}

func takesAll(e, item *sqltree.Syntax) bool {
	return e.Is("Star", "StarWithModifiers") || isStar(e) && lastName(e.Child("PathExpression")) == aliasOf(item)
}

// unionNames is outputNames for a set operation. Its first branch names the columns, and BY NAME orders them too.
func unionNames(union *sqltree.Syntax, known queries) (given []string, stars []*sqltree.Syntax) {
	branches := slices.DeleteFunc(slices.Clone(union.Children), func(n *sqltree.Syntax) bool {
		return !n.Is("Select", "Query", "SetOperation")
	})
	if union.Child("SetOperationMetadataList").Has("SetOperationColumnMatchMode") {
		branches = branches[:min(1, len(branches))]
	}
	for i, branch := range branches {
		inner, more := outputNames(branch, known)
		if stars = append(stars, more...); i == 0 {
			given = inner
		}
	}
	return given, stars
}

// checkOrder reports two values that each bear the name of another column than the one they go to.
func (p *pass) checkOrder(w write, list *sqltree.Syntax, given []string, at sqltree.Span) bool {
	wanted := mapped(list.List(), lastName)
	if table := p.tables.Table(w.part.Target); list == nil && table != nil {
		wanted = mapped(table.Schema.Names(), strings.ToLower)
	}
	for i, name := range given[:min(len(given), len(wanted))] {
		j := slices.Index(wanted, name)
		if j >= 0 && j != i && j < len(given) && given[j] != name && slices.Contains(given, wanted[i]) {
			p.report(at, "the value named %s goes into the column %s of %s", name, wanted[i], w.part.Target.Short()).
				Note("why", "values go to columns by position, not by name.").
				Note("fix", "put both lists in one order.")
			return true
		}
	}
	return false
}
