package window

import (
	"cmp"
	"slices"

	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

// edit replaces a span of a text.
type edit struct {
	at   sqltree.Span
	with string
}

// apply makes edits that do not overlap. What is put in counts as coming from the place that it stands in.
func apply(text diag.Text, edits []edit) diag.Text {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.at.Start, b.at.Start) })
	var b diag.Builder
	done := 0
	for _, e := range edits {
		b.Append(text.Slice(done, e.at.Start))
		b.Generate(e.with, text.Locate(e.at.Start, e.at.End))
		done = e.at.End
	}
	b.Append(text.Slice(done, text.Len()))
	return b.Text()
}

func around(before string, text diag.Text, after string) diag.Text {
	var b diag.Builder
	b.Plain(before)
	b.Append(text)
	b.Plain(after)
	return b.Text()
}
