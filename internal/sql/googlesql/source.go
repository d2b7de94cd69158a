package googlesql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/sqltree"
)

// source is the text that the analyzer sees, with the way back to the user's script.
type source struct {
	sqltree.Fragment
	edits  []edit // in order
	edited string
	// inlinedAt is set for the text of a view or function, which has no place in the script.
	inlinedAt *sqltree.Span
}

// edit replaces a range of the fragment's text.
type edit struct {
	start, end int
	with       string
}

func insert(at int, text string) edit { return edit{at, at, text} }

func newSource(fragment sqltree.Fragment, edits []edit) *source {
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	var text strings.Builder
	done := 0
	for _, e := range edits {
		text.WriteString(fragment.Text[done:e.start] + e.with)
		done = e.end
	}
	return &source{Fragment: fragment, edits: edits, edited: text.String() + fragment.Text[done:]}
}

// original maps an offset in the edited text to one in the script.
func (s *source) original(offset int) int {
	for _, e := range s.edits {
		if offset <= e.start {
			break
		}
		if offset < e.start+len(e.with) {
			return s.Offset + e.start
		}
		offset += e.end - e.start - len(e.with)
	}
	return s.Offset + offset
}

func (s *source) span(location *gs.ParseLocationRange) sqltree.Span {
	if s.inlinedAt != nil {
		return *s.inlinedAt
	}
	return sqltree.Span{
		Start: s.original(int(must(must(location.Start()).GetByteOffset()))),
		End:   s.original(int(must(must(location.End()).GetByteOffset()))),
	}
}

func (s *source) whole() sqltree.Span {
	if s.inlinedAt != nil {
		return *s.inlinedAt
	}
	return s.Span()
}

// fragment returns the user's text of a parsed node. A node that is absent gives the zero Fragment.
func (s *source) fragment(node gs.ASTNode) sqltree.Fragment {
	if node == nil {
		return sqltree.Fragment{}
	}
	at := s.span(must(node.GetParseLocationRange()))
	return sqltree.Fragment{Text: s.Text[at.Start-s.Offset : at.End-s.Offset], Offset: at.Start}
}

var errorPosition = regexp.MustCompile(` \[at (\d+):(\d+)\]`)

// failure places an error of the analyzer, which gives its position only as text.
func (s *source) failure(err error) *Error {
	e := &Error{Message: err.Error(), Offset: s.whole().Start}
	if all := errorPosition.FindAllStringSubmatchIndex(e.Message, -1); all != nil {
		at := all[len(all)-1]
		line, _ := strconv.Atoi(e.Message[at[2]:at[3]])
		column, _ := strconv.Atoi(e.Message[at[4]:at[5]])
		e.Message = e.Message[:at[0]] + e.Message[at[1]:]
		if s.inlinedAt == nil {
			e.Offset = s.original(offsetOf(s.edited, line, column))
		}
	}
	e.Unsupported = strings.HasPrefix(e.Message, "wasm trap") || strings.Contains(e.Message, "RET_CHECK")
	if feature := lackedFeature(e.Message, s.Text); feature != "" {
		e.Message, e.Unsupported = feature, true
	}
	return e
}

// offsetOf finds a position as the analyzer counts it: by characters, with tab stops every eight.
func offsetOf(text string, line, column int) int {
	atLine, atColumn := 1, 1
	for i, r := range text {
		if atLine > line || atLine == line && atColumn >= column {
			return i
		}
		switch {
		case r == '\n' || r == '\r' && !strings.HasPrefix(text[i:], "\r\n"):
			atLine, atColumn = atLine+1, 1
		case r == '\t':
			atColumn += 8 - (atColumn-1)%8
		default:
			atColumn++
		}
	}
	return len(text)
}

// find returns where a path is written. The analyzer does not say which reference a failed look-up was for.
func (s *source) find(path []string) sqltree.Span {
	want, tokens := strings.Join(path, "."), sqltext.Code(s.Text)
	for i := 0; i < len(tokens) && s.inlinedAt == nil; i++ {
		rest := want
		for _, t := range tokens[i:] {
			var ok bool
			if rest, ok = strings.CutPrefix(rest, strings.Trim(t.Text, "`")); !ok {
				break
			}
			if rest == "" {
				return sqltree.Span{Start: s.Offset + tokens[i].Offset, End: s.Offset + t.End()}
			}
		}
	}
	return s.whole()
}
