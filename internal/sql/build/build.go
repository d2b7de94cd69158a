// Package build puts SQL together from pieces, and keeps track of where in the user's files each came from.
package build

import (
	"slices"
	"strings"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
)

// Format is fmt.Sprintf for texts with source maps. Its only verb is %s.
func Format(layout string, args ...diag.Text) diag.Text {
	var b diag.Builder
	for i, part := range strings.Split(layout, "%s") {
		if i > 0 {
			b.Append(args[i-1])
		}
		b.Plain(part)
	}
	return b.Text()
}

// Script joins pieces of SQL. Authors may end a piece with a semicolon or not, so
// one is added where it is missing: after the last token, clear of any comment.
func Script(pieces ...diag.Text) diag.Text {
	var b diag.Builder
	for _, piece := range pieces {
		piece = piece.TrimSpace()
		if piece.IsBlank() {
			continue
		}
		if b.Len() > 0 {
			b.Plain("\n")
		}
		if last, ok := LastToken(piece); ok && !last.Is(";") {
			piece = Splice(piece, last.End(), last.End(), diag.Plain(";"))
		}
		b.Append(piece)
	}
	return b.Text()
}

// Bare trims a query and takes off its final semicolon, so that it can stand inside a statement.
// It may end in a comment, so whatever follows must start a new line.
func Bare(query diag.Text) diag.Text {
	if last, ok := LastToken(query); ok && last.Is(";") {
		query = Splice(query, last.Offset, last.End(), diag.Text{})
	}
	return query.TrimSpace()
}

// Inline trims an expression and cuts off its final comments, so that more can follow on its line.
func Inline(expression diag.Text) diag.Text {
	last, _ := LastToken(expression)
	return expression.Slice(0, last.End()).TrimSpace()
}

// Splice replaces the bytes [start, end) of text.
func Splice(text diag.Text, start, end int, with diag.Text) diag.Text {
	return Format("%s%s%s", text.Slice(0, start), with, text.Slice(end, text.Len()))
}

// HasCode reports whether SQL has more than spaces and comments.
func HasCode(sql diag.Text) bool {
	_, ok := LastToken(sql)
	return ok
}

// LastToken returns the last token that is neither a space nor a comment.
func LastToken(sql diag.Text) (last sqltext.Token, ok bool) {
	for t := range sqltext.Tokens(sql.String()) {
		if t.Kind != sqltext.Space && t.Kind != sqltext.Comment {
			last, ok = t, true
		}
	}
	return last, ok
}

// ColumnList fills in layout for each name, quoted, and joins the results by commas.
func ColumnList(names []string, layout string) diag.Text {
	return diag.Plain(sqltext.EachIdent(layout, names, ", "))
}

// Around puts generated SQL before and after a text.
func Around(before string, text diag.Text, after string) diag.Text {
	return Format("%s%s%s", diag.Plain(before), text, diag.Plain(after))
}

// Quoted writes a string literal.
func Quoted(text string) diag.Text { return diag.Plain(sqltext.QuoteString(text)) }

// Mentions reports whether SQL has a name among its identifiers.
func Mentions(sql, name string) bool {
	return slices.ContainsFunc(sqltext.Code(sql), func(t sqltext.Token) bool {
		return strings.EqualFold(t.Name(), name)
	})
}

// HasName reports whether a name is in a list, in any letter case.
func HasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
