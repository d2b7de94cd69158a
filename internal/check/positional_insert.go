package check

import (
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
	given, star := outputNames(w.source, p.temporaries(w.part))
	if star != nil {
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
	if !p.checkOrder(w, list, given, at) && star != nil && !names(star, w.part.Target, w.part) && !p.makes(w.part.Target) {
		p.report(at, "the columns of %s go into %s by position", strings.Trim(star.Child("PathExpression").Text, "`"), w.part.Target.Short()).
			Note("why", "a new or reordered column there breaks this statement, or swaps values.").Note("fix", "list the columns on both sides.")
	}
}

// outputNames returns the names of a query's columns, or else the table whose every column it takes.
func outputNames(query *sqltree.Syntax, known queries) (given []string, star *sqltree.Syntax) {
	selection := body(query, known)
	if selection.Is("TablePathExpression") && selection.Child("PathExpression") != nil {
		return nil, selection
	}
	list := selection.Child("SelectList").List()
	if !slices.ContainsFunc(list, func(item *sqltree.Syntax) bool { return isStar(item.At(0)) }) {
		return mapped(list, outputName), nil
	}
	if from := items(selection); len(from) == 1 {
		given, star = outputNames(from[0], known)
		if len(list) == 1 && list[0].At(0).Is("Star") {
			return given, star
		}
	}
	return nil, star
}

// checkOrder reports two values that each bear the name of another column than the one they go to.
func (p *pass) checkOrder(w write, list *sqltree.Syntax, given []string, at sqltree.Span) bool {
	wanted := mapped(list.List(), lastName)
	if table := p.tables.Table(w.part.Target); list == nil && table != nil {
		wanted = mapped(table.Schema.Names(), strings.ToLower)
	}
	for i, name := range given[:min(len(given), len(wanted))] {
		if j := slices.Index(wanted, name); j >= 0 && j != i && j < len(given) && given[j] != name && slices.Contains(given, wanted[i]) {
			p.report(at, "the value named %s goes into the column %s of %s", name, wanted[i], w.part.Target.Short()).
				Note("why", "values go to columns by position, not by name.").Note("fix", "put both lists in one order.")
			return true
		}
	}
	return false
}
