package check

import (
	"maps"
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

var windowMismatch = Rule{
	Name:     "window-mismatch",
	Severity: diag.Warning,
	Summary:  "A DELETE and an INSERT that cover different ranges",
	Explain: `If a run deletes more than it writes again, the rows in between are lost. If it writes more than it
deleted, they are doubled. The usual causes are two different offsets, > on one side and >= on the
other, and a day in a local time zone on one side and in UTC on the other.

Compute the limit once, in a variable, and apply it to the same column on both sides.

The limits are followed through variables, subqueries, CTEs and temporary tables. Two that cannot be
compared, such as two different variables filled by queries, are not reported.`,
	run: findWindowMismatches,
}

func findWindowMismatches(p *pass) {
	deletions := p.deletions()
	for _, d := range deletions {
		alone := !slices.ContainsFunc(deletions, func(other deletion) bool {
			return other != d && other.part.Target == d.part.Target
		})
		if refills := p.refills(d); alone && len(refills) == 1 {
			p.compareWindows(d, refills[0], refills[0].syntax.Is("InsertStatement"))
		}
	}
	for _, w := range p.writes() { // MERGE … ON FALSE deletes and inserts at once
		if !w.syntax.Is("MergeStatement") || !strings.EqualFold(mergeCondition(w.syntax).Text, "FALSE") {
			continue
		}
		for _, clause := range w.syntax.Child("MergeWhenClauseList").List() {
			if strings.HasSuffix(clause.Detail, "SOURCE") &&
				strings.EqualFold(clause.Child("MergeAction").Text, "DELETE") &&
				len(clause.Children) == 2 && !p.generated(w.part) {
				p.compareWindows(deletion{w.part, clause.At(0)}, w, true)
			}
		}
	}
}

// compareWindows reports the first column for which a deletion and a write differ.
// appends is set if the write can double rows.
func (p *pass) compareWindows(d deletion, w write, appends bool) {
	windows := p.windows(d.condition, d.part)
	plain := !slices.ContainsFunc(conjuncts(d.condition), func(n *sqltree.Syntax) bool {
		return len(comparisons(n, d.part)) == 0
	})
	for _, name := range slices.Sorted(maps.Keys(windows)) {
		deleted, written := windows[name], p.written(w, name)
		deleted.whole = plain
		grains := p.grains(d.part, name, written)
		for _, lower := range []bool{true, false} {
			// Above, only two limits can differ: the table has no rows from beyond the query's.
			if len(deleted.edges(lower, day)) == 0 || !lower && len(written.edges(lower, day)) == 0 {
				continue
			}
			if l, ok := deleted.exceeds(written, lower, grains); ok {
				p.report(deleted.edges(lower, day)[0].by.at.Span(),
					"more of %s is deleted than is written again, so rows are lost", w.part.Target.Short()).
					Also(p.locate(l.at.Span()), "the new rows are limited here").
					Note("fix", "apply one limit to %s on both sides.", name)
				return
			}
			if l, ok := written.exceeds(deleted, lower, grains); ok && appends {
				f := p.report(l.at.Span(), "more of %s is written than was deleted, so rows are doubled",
					w.part.Target.Short())
				if edges := written.edges(lower, day); len(edges) > 0 {
					f.Also(p.locate(edges[0].by.at.Span()), "the new rows are limited here")
				}
				f.Note("fix", "apply one limit to %s on both sides.", name)
				return
			}
		}
	}
}
