package sqlx

import (
	"strings"
	"unicode"

	"tidemark/internal/diag"
	"tidemark/internal/project/source"
)

const maxBlocks = 1000

// Parse scans a file. If there is an error among the diagnostics, the File is incomplete.
func Parse(file *diag.File) (*File, diag.List) {
	s := newScanner(source.Content(file))
	f := &File{}
	f.Main = s.statements(f)
	return f, s.problems
}

type scanner struct {
	file     *diag.File
	text     string // the file, up to the end of what is scanned
	pos      int
	problems diag.List
	failed   bool

	lastCommentEnd int // the offset of the last */, after which /* opens nothing
	unclosedUntil  int // a JavaScript string or regular expression was left open up to here
	depth          int // of template literals

	collect  bool // whether to keep JavaScript's string literals
	literals []Template
	opaque   func(diag.Range) // if set, is told of JavaScript's outermost literals and comments
}

func newScanner(r diag.Range) *scanner {
	return &scanner{file: r.File, text: r.File.Text[:r.End], pos: r.Start,
		lastCommentEnd: r.Start + strings.LastIndex(r.Text(), "*/")}
}

func (s *scanner) at(prefix string) bool { return strings.HasPrefix(s.text[s.pos:], prefix) }

func (s *scanner) from(start int) diag.Range { return s.file.Range(start, s.pos) }

// fail reports an error and ends the scan. Whatever encloses the error is unclosed too, unreported.
func (s *scanner) fail(d *diag.Diagnostic) {
	if !s.failed {
		s.problems, s.failed = append(s.problems, d), true
	}
	s.pos = len(s.text)
}

func (s *scanner) lineEnd() int {
	if i := strings.IndexAny(s.text[s.pos:], "\r\n"); i >= 0 {
		return s.pos + i
	}
	return len(s.text)
}

// blockCommentEnd returns the offset after the /* */ at the current position, if it is one.
func (s *scanner) blockCommentEnd() (int, bool) {
	if !s.at("/*") || s.pos+2 > s.lastCommentEnd {
		return 0, false
	}
	return s.pos + 2 + strings.Index(s.text[s.pos+2:], "*/") + 2, true
}

// draft is a Template under construction.
type draft struct {
	Template
	piece   diag.Builder
	pending int // where the text begins that is yet to be copied
}

func (s *scanner) begin() *draft {
	return &draft{Template: Template{Range: s.from(s.pos)}, pending: s.pos}
}

// cut copies the pending text up to start, and leaves out what lies between there and the current position.
func (s *scanner) cut(t *draft, start int) {
	source.Append(&t.piece, s.file.Range(t.pending, start))
	t.pending = s.pos
}

func (s *scanner) finish(t *draft, end int) Template {
	s.cut(t, end)
	t.Pieces, t.Range.End = append(t.Pieces, t.piece.Text()), end
	return t.Template
}

func (s *scanner) hole(t *draft, inDoubleQuotes bool) {
	start := s.pos
	s.pos += len("${")
	if !s.javaScript() {
		s.fail(diag.New(s.file.Range(start, start+2), "this ${ is never closed").
			Note("fix", "add the }. For the two characters themselves, write ${\"$\"}{."))
		return
	}
	s.pos++
	s.cut(t, start)
	t.Pieces, t.piece = append(t.Pieces, t.piece.Text()), diag.Builder{}
	t.Holes = append(t.Holes, Hole{s.from(start), inDoubleQuotes})
}

// statements scans SQL: the whole of f, or if f is nil a block's body, up to its closing brace.
func (s *scanner) statements(f *File) []Template {
	var list []Template
	t := s.begin()
	for {
		i := strings.IndexAny(s.text[s.pos:], `-/$'"{}`)
		if i < 0 {
			s.pos = len(s.text)
			return append(list, s.finish(t, s.pos))
		}
		s.pos += i
		switch c := s.text[s.pos]; {
		case s.at("---") && strings.TrimFunc(s.text[s.pos+3:s.lineEnd()], isBlank) == "":
			end := t.pending + len(strings.TrimRightFunc(s.text[t.pending:s.pos], isBlank))
			s.pos = s.lineEnd()
			list, t = append(list, s.finish(t, end)), s.begin()
		case s.at("--"):
			s.comment(t, s.lineEnd(), true)
		case s.at("${"):
			s.hole(t, false)
		case c == '\'' || c == '"':
			s.sqlString(t)
		case c == '}' && f == nil:
			return append(list, s.finish(t, s.pos))
		case c == '{' && f != nil:
			s.pos++
			if block, ok := s.opener(t.pending); ok {
				s.body(&block)
				s.cut(t, block.Head.Start)
				f.Blocks = append(f.Blocks, block)
				if len(f.Blocks) > maxBlocks {
					s.fail(diag.New(block.Head, "a file may have at most %d blocks", maxBlocks))
				}
			}
		default:
			if end, ok := s.blockCommentEnd(); ok {
				s.comment(t, end, false)
			} else {
				s.pos++
			}
		}
	}
}

// isBlank reports whether JavaScript counts r as white space within a line.
func isBlank(r rune) bool { return r != '\r' && r != '\n' && (unicode.IsSpace(r) || r == '\uFEFF') }

// opener reports whether the brace just passed opens a block, looking back no further than limit.
func (s *scanner) opener(limit int) (Block, bool) {
	before, ok := strings.CutSuffix(s.text[limit:s.pos], " {")
	if !ok {
		return Block{}, false
	}
	for _, kind := range [...]BlockKind{Config, JS, PreOperations, PostOperations, IncrementalWhere} {
		if rest, ok := strings.CutSuffix(before, string(kind)); ok {
			return Block{Kind: kind, Head: s.from(limit + len(rest))}, true
		}
	}
	var labels []string
	for {
		quoted, closed := strings.CutSuffix(before, `"`)
		rest := strings.TrimRightFunc(quoted, isLabelChar)
		if !closed || len(rest) == len(quoted) || !strings.HasSuffix(rest, `"`) || len(labels) == 3 {
			return Block{}, false
		}
		labels = append([]string{quoted[len(rest):]}, labels...)
		if head, ok := strings.CutSuffix(rest, `input "`); ok {
			return Block{Kind: Input, Head: s.from(limit + len(head)), Labels: labels}, true
		}
		if before, ok = strings.CutSuffix(strings.TrimRightFunc(rest[:len(rest)-1], unicode.IsSpace), ","); !ok {
			return Block{}, false
		}
	}
}

func isLabelChar(r rune) bool { return r == '-' || r < 0x80 && r != '$' && isWordByte(byte(r)) }

// body scans a block from just after its opening brace to just after its closing one.
func (s *scanner) body(b *Block) {
	if b.Kind == Config || b.Kind == JS {
		s.javaScript()
	} else {
		b.Statements = s.statements(nil)
	}
	b.Body = s.from(b.Head.End)
	if s.at("}") {
		s.pos++
		return
	}
	d := diag.New(b.Head, "this %s block is never closed", b.Kind)
	if b.Statements != nil && strings.Contains(b.Body.Text(), "}") {
		d.Note("why", "a } does not count in a comment or a string. To SQLX, # starts no comment,\n"+
			"so an apostrophe after one opens a string.")
	}
	s.fail(d)
}

func (s *scanner) sqlString(t *draft) {
	quote := s.text[s.pos : s.pos+1]
	if rest := s.text[s.pos:]; len(rest) >= 3 && rest[1] == rest[0] && rest[2] == rest[0] {
		quote = rest[:3]
	}
	for s.pos += len(quote); s.pos < len(s.text); {
		switch {
		case s.at(`\\`), len(quote) == 1 && s.at(`\`) && strings.HasPrefix(s.text[s.pos+1:], quote):
			s.pos += 2
		case s.at("${"):
			s.hole(t, quote == `"`)
		case s.at(quote):
			s.pos += len(quote)
			return
		default:
			s.pos++
		}
	}
}

// comment scans a SQL comment. Dataform pastes comments into a JavaScript template without
// escaping their backslashes, so they are escapes; one that JavaScript refuses stays as it is.
func (s *scanner) comment(t *draft, end int, endsWithLine bool) {
	lastBrace := s.pos + strings.LastIndexByte(s.text[s.pos:end], '}')
	for s.pos < end {
		i := strings.IndexByte(s.text[s.pos:end], '\\')
		if i < 0 {
			break
		}
		s.pos += i
		start := s.pos
		if s.at(`\${`) && s.pos < lastBrace {
			s.pos++
			s.hole(t, false)
			continue
		}
		value := s.escape(t)
		switch {
		case !endsWithLine:
		case value == "\n" || value == "\r":
			if s.pos < end && strings.TrimSpace(s.text[s.pos:end]) != "" {
				s.warnOfEscape(start, "this escape breaks the line, so the rest of the comment becomes SQL")
			}
		case value == "":
			s.warnOfEscape(start, "this backslash joins the next line to the comment")
		}
	}
	s.pos = max(s.pos, end)
}

func (s *scanner) warnOfEscape(start int, message string) {
	s.problems = append(s.problems, diag.Warn(s.from(start), "%s", message).
		Note("why", "Dataform reads a backslash in a comment as JavaScript would.").
		Note("fix", "double the backslash, or remove it."))
}
