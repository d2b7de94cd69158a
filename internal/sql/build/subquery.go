package build

import (
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
)

// Over returns a query that has another as a subquery, between two pieces of SQL. BigQuery allows
// WITH RECURSIVE only at the top, so such a clause is moved to the front.
func Over(before string, query diag.Text, after string) diag.Text {
	with, body := cutRecursion(Bare(query))
	return Format("%s%s(\n%s\n)%s", with, diag.Plain(before), body, diag.Plain(after))
}

// NoRows returns a query with the columns of another, which reads nothing.
func NoRows(query diag.Text) diag.Text { return Over("SELECT * FROM ", query, " LIMIT 0") }

// Recursive reports whether a query starts with WITH RECURSIVE.
func Recursive(query diag.Text) bool {
	with, _ := cutRecursion(query)
	return with.Len() > 0
}

// cutRecursion takes the WITH RECURSIVE clause off the head of a query. Parentheses around it stay with the body.
func cutRecursion(query diag.Text) (with, body diag.Text) {
	var start, depth int
	var last sqltext.Token
	begun := false
	for t := range sqltext.Tokens(query.String()) {
		switch {
		case t.Kind == sqltext.Space || t.Kind == sqltext.Comment:
			continue
		case !begun && last.Is("WITH") && t.Is("RECURSIVE"):
			start, begun = last.Offset, true
		case !begun && (last.Is("WITH") || !t.Is("(") && !t.Is("WITH")):
			return diag.Text{}, query
		case !begun:
		case depth == 0 && last.Is(")") && !t.Is(",") && !t.Is("AS"):
			return Format("%s\n", query.Slice(start, last.End())),
				Splice(query, start, last.End(), diag.Text{}).TrimSpace()
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		}
		last = t
	}
	return diag.Text{}, query
}
