package sqlx

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"unicode"

	"tidemark/internal/diag"
)

// Tracer maps a string that JavaScript returned back to the literal it was made from. It does not
// watch the code run: it looks for a literal whose fixed text is all there, in order, in the string.
type Tracer struct {
	literals []Template // in order of position
}

// NewTracer returns a tracer for the literals in some stretches of JavaScript of one file.
func NewTracer(code ...diag.Range) *Tracer {
	t := &Tracer{}
	for _, r := range code {
		s := newScanner(r)
		s.collect = true
		for s.javaScript() {
			s.pos++
		}
		t.literals = append(t.literals, s.literals...)
	}
	slices.SortFunc(t.literals, func(a, b Template) int { return cmp.Compare(a.Range.Start, b.Range.Start) })
	return t
}

const (
	convincing = 20  // how many bytes a literal outside an expression must share with its value
	nearby     = 300 // how many such literals are tried on either side
)

// Trace returns value mapped to a literal within the code at, or failing that to one elsewhere
// that is long enough to be no accident. What no literal explains is mapped to at.
func (t *Tracer) Trace(value string, at diag.Range) diag.Text {
	return t.trace(value, at, true)
}

func (t *Tracer) trace(value string, at diag.Range, lookElsewhere bool) diag.Text {
	first := sort.Search(len(t.literals), func(i int) bool { return t.literals[i].Range.Start > at.Start })
	last := sort.Search(len(t.literals), func(i int) bool { return t.literals[i].Range.Start >= at.End })
	last = max(first, last)
	literal, gaps := best(value, 1, t.literals[first:last])
	if literal == nil && lookElsewhere && len(value) >= convincing {
		// What follows a call comes first: it is probably the call's argument.
		literal, gaps = best(value, convincing, t.literals[last:min(last+nearby, len(t.literals))],
			t.literals[max(first-nearby, 0):first])
	}
	if literal == nil {
		return diag.Generated(value, at)
	}
	return literal.Fill(func(i int) diag.Text { return t.trace(gaps[i], literal.Holes[i].Range, false) })
}

// best returns the literal that explains the most of value, at least so many bytes, and what filled its holes.
func best(value string, least int, lists ...[]Template) (found *Template, gaps []string) {
	for _, list := range lists {
		for i := range list {
			fixed := 0
			for _, piece := range list[i].Pieces {
				fixed += piece.Len()
			}
			if fixed < least || fixed > len(value) {
				continue
			}
			if g, ok := list[i].match(value); ok {
				found, gaps, least = &list[i], g, fixed+1
				if fixed == len(value) {
					return found, gaps
				}
			}
		}
	}
	return found, gaps
}

// match returns the values of the holes that would make the template equal to value.
func (t Template) match(value string) (gaps []string, ok bool) {
	rest, ok := strings.CutPrefix(value, t.Pieces[0].String())
	if !ok || len(t.Holes) == 0 {
		return nil, ok && rest == ""
	}
	// Without white space it is a name such as `${a}_${b}`, which matches too much.
	if !slices.ContainsFunc(t.Pieces, func(p diag.Text) bool {
		return strings.ContainsFunc(p.String(), unicode.IsSpace)
	}) {
		return nil, false
	}
	if rest, ok = strings.CutSuffix(rest, t.Pieces[len(t.Holes)].String()); !ok {
		return nil, false
	}
	for _, piece := range t.Pieces[1:len(t.Holes)] {
		var gap string
		if gap, rest, ok = strings.Cut(rest, piece.String()); !ok {
			return nil, false
		}
		gaps = append(gaps, gap)
	}
	return append(gaps, rest), true
}
