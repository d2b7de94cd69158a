// Package sqltext works on GoogleSQL as text: it splits it into tokens, and it is
// the one place that quotes identifiers and literals.
package sqltext

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind classifies a token.
type Kind uint8

// The kinds of token.
const (
	Space   Kind = iota
	Comment      // --, # or /* */; a line comment stops before its newline
	Word         // a keyword or an unquoted identifier
	Quoted       // an identifier in backticks
	String       // a string or bytes literal, with its prefix and quotes
	Number
	Symbol // one character of punctuation or of an operator
)

// Token is a piece of SQL text. The tokens of a text, joined, are that text.
type Token struct {
	Kind     Kind
	Text     string
	Offset   int
	Unclosed bool // a string, identifier or comment that lacks its end
}

// End is the offset just after the token.
func (t Token) End() int { return t.Offset + len(t.Text) }

// Is reports whether the token is the given keyword or symbol, in any letter case.
func (t Token) Is(text string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && strings.EqualFold(t.Text, text)
}

// Tokens yields every token of sql, white space and comments included. It accepts any text.
func Tokens(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for offset := 0; offset < len(sql); {
			kind, size, closed := scan(sql[offset:])
			if !yield(Token{Kind: kind, Text: sql[offset : offset+size], Offset: offset, Unclosed: !closed}) {
				return
			}
			offset += size
		}
	}
}

// Code returns the tokens of sql that are neither white space nor comments.
func Code(sql string) []Token {
	var code []Token
	for t := range Tokens(sql) {
		if t.Kind != Space && t.Kind != Comment {
			code = append(code, t)
		}
	}
	return code
}

// LineColumn converts a byte offset in sql to a line and a column in characters, both from 1.
func LineColumn(sql string, offset int) (line, column int) {
	before := sql[:min(max(offset, 0), len(sql))]
	start := strings.LastIndexByte(before, '\n') + 1
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[start:]) + 1
}

// Offset undoes LineColumn. A position past the end of a line or of the text gives that end.
func Offset(sql string, line, column int) int {
	for i, r := range sql {
		if line <= 1 && (column <= 1 || r == '\n') {
			return i
		}
		if r == '\n' {
			line--
		} else if line <= 1 {
			column--
		}
	}
	return len(sql)
}

func scan(s string) (kind Kind, size int, closed bool) {
	r, width := utf8.DecodeRuneInString(s)
	switch {
	case unicode.IsSpace(r):
		return Space, span(s, unicode.IsSpace), true
	case r == '#' || strings.HasPrefix(s, "--"):
		return Comment, span(s, func(r rune) bool { return r != '\n' && r != '\r' }), true
	case strings.HasPrefix(s, "/*"):
		if end := strings.Index(s[2:], "*/"); end >= 0 {
			return Comment, end + 4, true
		}
		return Comment, len(s), false
	case r == '`':
		size, closed = quoted(s)
		return Quoted, size, closed
	case r == '\'' || r == '"':
		size, closed = quoted(s)
		return String, size, closed
	case isDigit(r):
		return Number, number(s), true
	case isWordRune(r):
		size = span(s, isWordRune)
		if isStringPrefix(s[:size]) && size < len(s) && (s[size] == '\'' || s[size] == '"') {
			rest, closed := quoted(s[size:])
			return String, size + rest, closed
		}
		return Word, size, true
	}
	return Symbol, width, true
}

// quoted measures the quoted text that s starts with. Even in a raw string a backslash hides the next quote.
func quoted(s string) (size int, closed bool) {
	quote := openingQuote(s)
	for i := len(quote); i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
		case strings.HasPrefix(s[i:], quote):
			return i + len(quote), true
		case s[i] == '\n' && len(quote) == 1:
			return i, false
		}
	}
	return len(s), false
}

func openingQuote(s string) string {
	if triple := strings.Repeat(s[:1], 3); s[0] != '`' && strings.HasPrefix(s, triple) {
		return triple
	}
	return s[:1]
}

func number(s string) int {
	size := span(s, isDigit)
	if size < len(s) && s[size] == '.' {
		size += 1 + span(s[size+1:], isDigit)
	}
	rest := s[size:]
	if len(rest) > 2 && rest[0]|0x20 == 'e' && (rest[1] == '+' || rest[1] == '-') && isDigit(rune(rest[2])) {
		size += 2
	}
	return size + span(s[size:], isWordRune)
}

func span(s string, in func(rune) bool) int {
	if end := strings.IndexFunc(s, func(r rune) bool { return !in(r) }); end >= 0 {
		return end
	}
	return len(s)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isWordRune(r rune) bool { return r == '_' || isDigit(r) || unicode.IsLetter(r) }

func isStringPrefix(word string) bool {
	switch strings.ToLower(word) {
	case "r", "b", "rb", "br":
		return true
	}
	return false
}
