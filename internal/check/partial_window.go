package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

var partialWindow = Rule{
	Name:     "partial-window",
	Severity: diag.Warning,
	Summary:  "A window function that sees only the rows of the increment",
	Explain: `WHERE comes before OVER. Below a filter that picks the new rows, a running total starts again from zero,
ROW_NUMBER from one, and LAG finds nothing before the first row. Each run succeeds, and the table differs
from a full refresh. Compute the window over all the rows that it needs, and pick the new ones after:

    SELECT * FROM (SELECT day, SUM(n) OVER (ORDER BY day) AS total FROM raw.days) WHERE day > since

Not reported: a window that is partitioned by the filtered column or by something computed from it; LAG,
LEAD or a bounded frame where a second filter drops the rows that were read only to look back; the choice
of the latest row of each key for a MERGE; and a query that draws on the table's own rows.`,
	run: findPartialWindows,
}

func findPartialWindows(p *pass) {
	for _, w := range p.writes() {
		if p.makes(w.part.Target) || p.action != nil && p.action.Table != nil && !p.incremental {
			continue
		}
		sources := p.sources(w)
		if !slices.ContainsFunc(sources, func(n *sqltree.Syntax) bool { return n.Has("AnalyticFunctionCall") }) {
			continue
		}
		inc := increment{pass: p, write: w, selections: selections(w.source, p.temporaries(w.part))}
		if !inc.readsOwnRows() {
			for _, s := range inc.selections {
				inc.checkWindows(s)
			}
		}
	}
}

// increment is a write, with the SELECTs that its rows pass through.
type increment struct {
	*pass
	write      write
	selections []selection
}

// selection is a SELECT with the named queries that it can read.
type selection struct {
	*sqltree.Syntax
	known queries
}

// selections lists the SELECTs that yield the rows of a query or FROM item, each once.
func selections(query *sqltree.Syntax, known queries) (found []selection) {
	var visit func(*sqltree.Syntax, queries)
	visit = func(n *sqltree.Syntax, known queries) {
		known = maps.Clone(known)
		n = body(n, known)
		var inputs []*sqltree.Syntax
		if n.Is("SetOperation") {
			inputs = n.Children
		} else if n.Is("Select") && !slices.ContainsFunc(found, func(s selection) bool { return s.Syntax == n }) {
			found, inputs = append(found, selection{n, known}), items(n)
		}
		for _, input := range inputs {
			visit(input, known)
		}
	}
	visit(query, known)
	return found
}

// readsOwnRows reports whether the query takes more from its table than a watermark.
func (inc increment) readsOwnRows() bool {
	return slices.ContainsFunc(inc.selections, func(s selection) bool {
		list := s.Child("SelectList").List()
		isWatermark := len(list) == 1 && list[0].Any(func(n *sqltree.Syntax) bool { return function(n) == "max" })
		return !isWatermark && slices.ContainsFunc(items(s.Syntax), func(item *sqltree.Syntax) bool {
			return names(item, inc.write.part.Target, inc.write.part)
		})
	})
}

// limits lists the comparisons that pick the new rows, in one clause of each of some SELECTs.
func (inc increment) limits(clause string, among []selection) (found []comparison) {
	part := inc.write.part
	for _, s := range among {
		for _, c := range comparisons(s.Child(clause).At(0), part) {
			nodes, _ := inc.expand(c.value, part)
			moves := slices.ContainsFunc(append(nodes, c.at), func(n *sqltree.Syntax) bool {
				return names(n, part.Target, part) || inc.incremental && inc.twin != nil && !inc.twin.spells(n)
			})
			if c.isLower() && (moves || inc.followsClock(c, part)) {
				found = append(found, c)
			}
		}
	}
	return found
}

func (s *script) spells(n *sqltree.Syntax) bool { return strings.Contains(s.text.String(), n.Text) }

func (inc increment) checkWindows(s selection) {
	below := inc.limits("WhereClause", selections(s.Syntax, s.known))
	if len(below) == 0 {
		return
	}
	trimmed := len(inc.limits("WhereClause", inc.selections))+len(inc.limits("Qualify", inc.selections)) > len(below)
	filtered := inc.derived(below)
	for _, holder := range slices.Concat(s.Child("SelectList").List(), s.Child("Qualify").List()) {
		for _, call := range windowCalls(holder) {
			over := overOf(call, s.Syntax)
			switch {
			case slices.ContainsFunc(filtered, func(name string) bool { return mentions(over.partition, name) }):
			case trimmed && isBounded(call, over), inc.picksLatest(call, over, holder):
			case holder.Any(inc.drawsOnTable):
			default:
				inc.report(call.Span(), "this window sees only the new rows, so %s differs from a full refresh",
					inc.write.part.Target.Short()).
					Also(inc.locate(below[0].at.Span()), "the rows are limited here, before the window").
					Note("fix", "read all the rows that the window needs, and pick the new ones in an outer query.")
			}
		}
	}
}

// drawsOnTable reports whether a node names the written table, or a variable that may come from it.
func (inc increment) drawsOnTable(n *sqltree.Syntax) bool {
	part := inc.write.part
	return names(n, part.Target, part) || variable(n, part) != nil && inc.mayRead(n, part.Target, part)
}

// derived lists the columns that some comparisons limit, and those computed from them.
func (inc increment) derived(limits []comparison) (found []string) {
	for _, c := range limits {
		found = append(found, mapped(columns(c.subject, inc.write.part), lastName)...)
	}
	for i := 0; i < len(found); i++ {
		for _, s := range inc.selections {
			for _, item := range s.Child("SelectList").List() {
				name, computed := outputName(item), mentions(item.At(0), found[i]) && windowCalls(item) == nil
				if computed && name != "" && !slices.Contains(found, name) {
					found = append(found, name)
				}
			}
		}
	}
	return found
}

// windowCalls lists those of an expression, subqueries aside.
func windowCalls(e *sqltree.Syntax) (found []*sqltree.Syntax) {
	switch {
	case e.Is("AnalyticFunctionCall"):
		return []*sqltree.Syntax{e}
	case e.Is("Query"):
		return nil
	}
	for _, child := range e.List() {
		found = append(found, windowCalls(child)...)
	}
	return found
}

// over is the parts of an OVER clause. Any may be nil.
type over struct{ partition, order, frame *sqltree.Syntax }

// overOf follows named windows, each of which may build on an earlier one.
func overOf(call, selection *sqltree.Syntax) (o over) {
	spec := call.Child("WindowSpecification")
	take := func() {
		o = over{
			cmp.Or(o.partition, spec.Child("PartitionBy")),
			cmp.Or(o.order, spec.Child("OrderBy")),
			cmp.Or(o.frame, spec.Child("WindowFrame")),
		}
	}
	take()
	for _, definition := range slices.Backward(selection.Child("WindowClause").List()) {
		if lastName(definition.Child("Identifier")) == lastName(spec.Child("Identifier")) {
			spec = definition.Child("WindowSpecification")
			take()
		}
	}
	return o
}

// isBounded reports whether a call looks only a fixed way back.
func isBounded(call *sqltree.Syntax, o over) bool {
	name := function(call.At(0))
	return name == "lag" || name == "lead" || o.frame != nil && !hasWord(o.frame.At(0), "UNBOUNDED")
}

// picksLatest reports whether a call serves to keep the last row of each key, which then replaces the stored one.
func (inc increment) picksLatest(call *sqltree.Syntax, o over, holder *sqltree.Syntax) bool {
	if !inc.write.syntax.Is("MergeStatement") || o.order != nil && !hasWord(o.order.At(0), "DESC") ||
		!slices.Contains([]string{"row_number", "rank", "dense_rank"}, function(call.At(0))) {
		return false
	}
	return !holder.Is("SelectColumn") || slices.ContainsFunc(inc.selections, func(s selection) bool {
		return mentions(s.Child("WhereClause"), outputName(holder)) || mentions(s.Child("Qualify"), outputName(holder))
	})
}

func hasWord(n *sqltree.Syntax, word string) bool {
	return n != nil && slices.ContainsFunc(sqltext.Code(n.Text), func(t sqltext.Token) bool { return t.Is(word) })
}
