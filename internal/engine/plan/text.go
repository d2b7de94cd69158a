package plan

import (
	"strings"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
)

// format is fmt.Sprintf for texts with source maps. Its only verb is %s.
func format(layout string, args ...diag.Text) diag.Text {
	var b diag.Builder
	for i, part := range strings.Split(layout, "%s") {
		if i > 0 {
			b.Append(args[i-1])
		}
		b.Plain(part)
	}
	return b.Text()
}

// script joins pieces of SQL. Authors may end a piece with a semicolon or not, so
// one is added where it is missing: after the last token, clear of any comment.
func script(pieces ...diag.Text) diag.Text {
	var b diag.Builder
	for _, piece := range pieces {
		piece = piece.TrimSpace()
		if piece.IsBlank() {
			continue
		}
		if b.Len() > 0 {
			b.Plain("\n")
		}
		if last, ok := lastToken(piece); ok && !last.Is(";") {
			piece = splice(piece, last.End(), last.End(), diag.Plain(";"))
		}
		b.Append(piece)
	}
	return b.Text()
}

// bare trims a query and takes off its final semicolon, so that it can stand inside a statement.
// It may end in a comment, so whatever follows must start a new line.
func bare(query diag.Text) diag.Text {
	if last, ok := lastToken(query); ok && last.Is(";") {
		query = splice(query, last.Offset, last.End(), diag.Text{})
	}
	return query.TrimSpace()
}

// inline trims an expression and cuts off its final comments, so that more can follow on its line.
func inline(expression diag.Text) diag.Text {
	last, _ := lastToken(expression)
	return expression.Slice(0, last.End()).TrimSpace()
}

// splice replaces the bytes [start, end) of text.
func splice(text diag.Text, start, end int, with diag.Text) diag.Text {
	return format("%s%s%s", text.Slice(0, start), with, text.Slice(end, text.Len()))
}

func hasCode(sql diag.Text) bool {
	_, ok := lastToken(sql)
	return ok
}

func lastToken(sql diag.Text) (last sqltext.Token, ok bool) {
	for t := range sqltext.Tokens(sql.String()) {
		if t.Kind != sqltext.Space && t.Kind != sqltext.Comment {
			last, ok = t, true
		}
	}
	return last, ok
}

// identifier returns the name that a token spells, or "" if it is no identifier.
func identifier(t sqltext.Token) string {
	if t.Kind != sqltext.Word && t.Kind != sqltext.Quoted {
		return ""
	}
	return strings.Trim(t.Text, "`")
}

// columnList fills in layout for each name, quoted, and joins the results by commas.
func columnList(names []string, layout string) diag.Text {
	return diag.Plain(sqltext.EachIdent(layout, names, ", "))
}
