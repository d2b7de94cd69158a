package build

import (
	"cmp"
	"slices"

	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

// Edit replaces a span of a text.
type Edit struct {
	At   sqltree.Span
	With string
}

// Apply makes edits that do not overlap. What is put in counts as coming from the place that it stands in.
func Apply(text diag.Text, edits []Edit) diag.Text {
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Compare(a.At.Start, b.At.Start) })
	var b diag.Builder
	done := 0
	for _, e := range edits {
		b.Append(text.Slice(done, e.At.Start))
		b.Generate(e.With, text.Locate(e.At.Start, e.At.End))
		done = e.At.End
	}
	b.Append(text.Slice(done, text.Len()))
	return b.Text()
}
