package diag

import (
	"slices"
	"sort"
	"strings"
	"unicode"
)

// Text is compiled text, such as a model's SQL, with a map back to the files it came from.
// It is immutable. The zero Text is empty.
type Text struct {
	text  string
	spans []span // in order, without overlap; text between spans has no source
}

// span says that text[start:end] came from source: byte for byte if verbatim,
// else as the value of the expression there.
type span struct {
	start, end int
	source     Range
	verbatim   bool
}

// Plain returns text that comes from no file.
func Plain(text string) Text { return Text{text: text} }

// Copied returns the text of r, mapped byte for byte.
func Copied(r Range) Text {
	var b Builder
	b.Copy(r)
	return b.Text()
}

// Generated returns text that the code at r produced.
func Generated(text string, r Range) Text {
	var b Builder
	b.Generate(text, r)
	return b.Text()
}

func (t Text) String() string { return t.text }

// Len returns the length in bytes.
func (t Text) Len() int { return len(t.text) }

// IsBlank reports whether the text is empty or only white space.
func (t Text) IsBlank() bool { return strings.TrimSpace(t.text) == "" }

// Slice returns the bytes [start, end) with their part of the map.
func (t Text) Slice(start, end int) Text {
	out := Text{text: t.text[start:end]}
	for _, s := range t.overlapping(start, end) {
		s = s.clip(start, end)
		s.start, s.end = s.start-start, s.end-start
		out.spans = append(out.spans, s)
	}
	return out
}

// TrimSpace returns the text without leading and trailing white space.
func (t Text) TrimSpace() Text {
	end := len(strings.TrimRightFunc(t.text, unicode.IsSpace))
	start := end - len(strings.TrimLeftFunc(t.text[:end], unicode.IsSpace))
	return t.Slice(start, end)
}

// Locate returns the place in the user's files that is responsible for the bytes [start, end).
// Generated text is blamed on the expression that produced it. The result is zero if
// none of those bytes has a source.
func (t Text) Locate(start, end int) Range {
	if start >= len(t.text) && len(t.spans) > 0 {
		last := t.spans[len(t.spans)-1].source
		return last.File.Range(last.End, last.End)
	}
	spans := t.overlapping(start, max(end, start+1))
	if len(spans) == 0 {
		return Range{}
	}
	at := spans[0].clip(start, max(end, start)).source
	if last := spans[len(spans)-1].clip(start, max(end, start)).source; last.File == at.File && last.End > at.End {
		at.End = last.End
	}
	return at
}

// Verbatim returns the range of a file that compiles to exactly the bytes [start, end), so
// that an edit there is an edit of those bytes. It may hold whole ${…} expressions, but not
// begin or end inside what one of them generated.
func (t Text) Verbatim(start, end int) (Range, bool) {
	spans := t.overlapping(start, max(end, start+1))
	if len(spans) == 0 {
		return Range{}, false
	}
	first, last := spans[0], spans[len(spans)-1]
	if first.start > start || last.end < end ||
		!first.verbatim && first.start != start || !last.verbatim && last.end != end {
		return Range{}, false
	}
	for i, s := range spans[1:] {
		before := spans[i]
		if s.start != before.end || !adjacent(before.source, s.source) {
			return Range{}, false
		}
	}
	return t.Locate(start, end), true
}

// Copies lists the offsets at which the first byte of a range was copied into the text.
func (t Text) Copies(r Range) (offsets []int) {
	for _, s := range t.spans {
		if s.verbatim && s.source.File == r.File && s.source.Start <= r.Start && r.Start < s.source.End {
			offsets = append(offsets, s.start+r.Start-s.source.Start)
		}
	}
	return offsets
}

// adjacent reports whether only a dropped carriage return, if anything, lies between a and b.
func adjacent(a, b Range) bool {
	if a.File != b.File || a.End > b.Start {
		return false
	}
	gap := a.File.Text[a.End:b.Start]
	return gap == "" || gap == "\r"
}

func (t Text) overlapping(start, end int) []span {
	from := sort.Search(len(t.spans), func(i int) bool { return t.spans[i].end > start })
	to := sort.Search(len(t.spans), func(i int) bool { return t.spans[i].start >= end })
	return t.spans[from:max(from, to)]
}

func (s span) clip(start, end int) span {
	start, end = max(start, s.start), min(end, s.end)
	end = max(start, end)
	if s.verbatim {
		s.source.Start += start - s.start
		s.source.End = s.source.Start + end - start
	}
	s.start, s.end = start, end
	return s
}

// Builder assembles a Text from pieces. The zero Builder is ready to use.
type Builder struct {
	text  strings.Builder
	spans []span
}

// Len returns the number of bytes written.
func (b *Builder) Len() int { return b.text.Len() }

// Plain appends text that comes from no file.
func (b *Builder) Plain(text string) { b.text.WriteString(text) }

// Copy appends the text of r, mapped byte for byte.
func (b *Builder) Copy(r Range) { b.add(r.Text(), r, true) }

// Generate appends text that the code at r produced.
func (b *Builder) Generate(text string, r Range) { b.add(text, r, false) }

// Append appends t with its map.
func (b *Builder) Append(t Text) {
	offset := b.text.Len()
	b.text.WriteString(t.text)
	for _, s := range t.spans {
		s.start, s.end = s.start+offset, s.end+offset
		b.spans = append(b.spans, s)
	}
}

// Text returns what has been written so far.
func (b *Builder) Text() Text {
	return Text{text: b.text.String(), spans: slices.Clip(b.spans)}
}

func (b *Builder) add(text string, source Range, verbatim bool) {
	start := b.text.Len()
	b.text.WriteString(text)
	if text != "" && !source.IsZero() {
		b.spans = append(b.spans, span{start, start + len(text), source, verbatim})
	}
}
