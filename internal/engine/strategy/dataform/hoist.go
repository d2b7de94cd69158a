package dataform

import (
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/prune"
	"tidemark/internal/sql/sqltree"
)

// hoisted is a subquery whose value a variable holds.
type hoisted struct {
	at       sqltree.Span
	variable string
}

// hoistSubqueries turns into variables the subqueries that bound a partition column. BigQuery
// skips partitions by the value of a variable, and never by that of a subquery.
func (r *rewriter) hoistSubqueries() {
	var limits []prune.Limit
	for _, part := range r.mainParts() {
		if part.Fault != nil {
			r.declineAll("the query could not be analyzed from the schemas of its tables alone: "+part.Fault.Message,
				plan.HoistSubquery)
			return
		}
		limits = append(limits, prune.Limits(part, prune.Reads(part.Tree), nil)...)
	}
	if len(limits) == 0 {
		r.declineAll("no partition column is compared with a subquery", plan.HoistSubquery)
		return
	}
	var done []hoisted
	for _, l := range limits { // an inner subquery is declared before the one that holds it
		name, at := l.Scan.Table.Name.Short(), l.Subquery.At
		if l.Obstacle != "" {
			r.record(plan.HoistSubquery, false, at, "the subquery that filters %s %s", name, l.Obstacle)
			continue
		}
		variable, value := r.newName("bound"), r.withVariables(r.text(at), at.Start, done)
		r.declarations = append(r.declarations, build.Format("DECLARE "+variable+" DEFAULT %s", value))
		r.record(plan.HoistSubquery, true, at, "the subquery that bounds %s is evaluated first, as %s", name, variable)
		done = append(done, hoisted{at, variable})
	}
	main := r.text(r.main).String()
	r.rows = r.withVariables(r.rows, r.main.Start+strings.Index(main, build.Inline(r.rows).String()), done)
	r.filter = r.withVariables(r.filter, r.main.Start+strings.LastIndex(main, r.filter.String()), done)
}

// withVariables replaces the hoisted subqueries, listed by their ends,
// in a piece of the script that starts at an offset.
func (r *rewriter) withVariables(piece diag.Text, offset int, done []hoisted) diag.Text {
	untouched := sqltree.Span{Start: offset, End: offset + piece.Len()}
	for _, l := range slices.Backward(done) {
		if !untouched.Holds(l.at) {
			continue
		}
		// Unlike a parenthesis, a name needs a space between it and a keyword.
		name, text := l.variable, r.sql.String()
		if !strings.ContainsAny(text[l.at.Start-1:l.at.Start], " \t\n(") {
			name = " " + name
		}
		if !strings.ContainsAny(text[l.at.End:l.at.End+1], " \t\r\n),.") {
			name += " "
		}
		piece = build.Splice(piece, l.at.Start-offset, l.at.End-offset,
			diag.Generated(name, r.sql.Locate(l.at.Start, l.at.End)))
		untouched.End = l.at.Start
	}
	return piece
}
