package sqlx

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"tidemark/internal/diag"
)

// maxDepth is how deeply JavaScript's template literals may nest.
const maxDepth = 200

// javaScript skips code up to the first } that closes nothing in it, and reports whether there is one.
func (s *scanner) javaScript() bool {
	braces := 0
	afterValue := false // whether a slash would divide, rather than open a regular expression
	for s.pos < len(s.text) {
		c, start := s.text[s.pos], s.pos
		switch {
		case c <= ' ':
			s.pos++
		case isWordByte(c):
			for s.pos < len(s.text) && isWordByte(s.text[s.pos]) {
				s.pos++
			}
			afterValue = !slices.Contains(beforeExpression, s.text[start:s.pos])
		case c == '`':
			s.jsLiteral(len(s.text))
			afterValue = true
		case s.at("//"):
			s.pos = s.lineEnd()
		case s.at("/*"):
			if end, ok := s.blockCommentEnd(); ok {
				s.pos = end
			} else {
				s.pos += 2
			}
		case c == '\'' || c == '"' || c == '/' && !afterValue:
			end, closed := s.quotedEnd()
			afterValue = closed
			if closed && c != '/' && s.collect {
				s.jsLiteral(end)
			}
			s.pos = end
		case c == '}' && braces == 0:
			return true
		default:
			switch c {
			case '{':
				braces++
			case '}':
				braces--
			}
			afterValue = c == ')' || c == ']' || (c == '+' || c == '-') && start > 0 && s.text[start-1] == c
			s.pos++
		}
		if s.opaque != nil && s.depth == 0 && s.pos-start > 1 && !isWordByte(c) {
			s.opaque(s.from(start))
		}
	}
	return false
}

// Opaque returns the comments, strings, template literals and regular expressions
// of some JavaScript, in order: the places where a bracket or a space is not syntax.
func Opaque(code diag.Range) ([]diag.Range, diag.List) {
	var found []diag.Range
	s := newScanner(code)
	s.opaque = func(r diag.Range) { found = append(found, r) }
	for s.javaScript() {
		s.pos++
	}
	return found, s.problems
}

// beforeExpression are the keywords that a regular expression may follow.
var beforeExpression = []string{"return", "typeof", "case", "in", "of", "else", "void", "throw", "yield"}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '$' ||
		c >= utf8.RuneSelf
}

// quotedEnd returns the offset after the string or regular expression at the current position.
// If its line does not close it, the opening character stands alone, for the engine to judge.
func (s *scanner) quotedEnd() (end int, closed bool) {
	if s.pos < s.unclosedUntil {
		return s.pos + 1, false
	}
	quote, inClass := s.text[s.pos], false
	i := s.pos + 1
	for ; i < len(s.text) && s.text[i] != '\n' && s.text[i] != '\r'; i++ {
		switch c := s.text[i]; {
		case c == '\\':
			i++
			if strings.HasPrefix(s.text[i:], "\r\n") {
				i++
			}
		case c == quote && !inClass:
			return i + 1, true
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		}
	}
	s.unclosedUntil = i
	return s.pos + 1, false
}

// jsLiteral scans a string or template literal that ends before limit.
func (s *scanner) jsLiteral(limit int) {
	quote, start := s.text[s.pos], s.pos
	if s.depth == maxDepth {
		s.fail(diag.New(s.file.Range(start, start+1), "template literals nest more than %d deep", maxDepth))
		return
	}
	s.depth++
	defer func() { s.depth-- }()

	s.pos++
	t := s.begin()
	for s.pos < limit {
		switch c := s.text[s.pos]; {
		case c == quote:
			s.pos++
			if s.collect {
				s.literals = append(s.literals, s.finish(t, s.pos-1))
			}
			return
		case c == '\\':
			s.escape(t)
		case c == '$' && quote == '`' && s.at("${"):
			s.hole(t, false)
		default:
			s.pos++
		}
	}
	s.fail(diag.New(s.file.Range(start, start+1), "this template literal is never closed"))
}

// escape puts the value of the JavaScript escape at the current position in its place, and returns it.
func (s *scanner) escape(t *draft) string {
	start := s.pos
	value, size := unescape(s.text[start:])
	s.pos += size
	s.cut(t, start)
	t.piece.Generate(value, s.from(start))
	return value
}

// unescape returns the value and length of the escape that text begins with.
// Where there is none, the backslash stands for itself.
func unescape(text string) (value string, size int) {
	c, width := utf8.DecodeRuneInString(text[1:])
	if i := strings.IndexRune("bfnrtv", c); i >= 0 {
		return "\b\f\n\r\t\v"[i : i+1], 2
	}
	digits, size := "", 0
	switch {
	case strings.HasPrefix(text[1:], "\r\n"):
		return "", 3
	case c == '\n' || c == '\r':
		return "", 2
	case c == '0' && (len(text) == 2 || text[2] < '0' || text[2] > '9'):
		return "\x00", 2
	case strings.HasPrefix(text, `\u{`):
		if end := strings.IndexByte(text[:min(len(text), 12)], '}'); end >= 0 {
			digits, size = text[3:end], end+1
		}
	case c == 'u' && len(text) >= 6:
		digits, size = text[2:6], 6
	case c == 'x' && len(text) >= 4:
		digits, size = text[2:4], 4
	case width > 0 && c != 'u' && c != 'x' && (c < '0' || c > '9'):
		return string(c), 1 + width
	}
	if code, err := strconv.ParseUint(digits, 16, 21); err == nil {
		return string(rune(code)), size
	}
	return `\`, 1
}
