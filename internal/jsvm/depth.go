package jsvm

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// DepthError says where code nests its brackets, operators and statements too deeply.
type DepthError struct{ Offset int }

func (*DepthError) Error() string {
	return fmt.Sprintf("this JavaScript is too deeply nested: "+
		"at most %d levels of brackets and chained operators are allowed", MaxDepth)
}

// checkDepth estimates the depth of the syntax tree from tokens alone.
func checkDepth(code string) error {
	if len(code) <= MaxDepth {
		return nil
	}
	g := gauge{code: code, levels: []level{{}}}
	for g.pos < len(code) {
		start := g.pos
		g.read()
		if g.top().outer+g.top().depth() > MaxDepth {
			return &DepthError{start}
		}
	}
	return nil
}

// level is the inside of one pair of brackets.
type level struct {
	inTemplate bool // it is a ${…}
	outer      int  // the depth at which it opened
	elses      int  // each nests the rest of its chain, across semicolons
	operators  int  // in the current statement, or item of a list
	inner      int  // the depth of the deepest bracket in that item
	deepest    int  // the depth of the deepest finished item
}

func (l *level) depth() int { return l.elses + max(l.deepest, l.operators+l.inner) }

func (l *level) nextItem() {
	l.deepest, l.operators, l.inner = max(l.deepest, l.operators+l.inner), 0, 0
}

type gauge struct {
	code       string
	pos        int
	levels     []level
	afterValue bool // a slash would divide, and a line break could end the statement
	newLine    bool
}

func (g *gauge) top() *level { return &g.levels[len(g.levels)-1] }

// nesting are the keywords that something can stand below.
var nesting = []string{
	"await", "case", "delete", "do", "else", "extends", "for", "if", "in", "instanceof",
	"new", "of", "return", "throw", "typeof", "void", "while", "with", "yield",
}

func (g *gauge) read() {
	c, rest := g.code[g.pos], g.code[g.pos:]
	switch {
	case c <= ' ':
		g.pos, g.newLine = g.pos+1, g.newLine || c == '\n'
	case strings.HasPrefix(rest, "//"):
		g.skipPast("\n")
		g.newLine = true
	case strings.HasPrefix(rest, "/*"):
		g.pos += len("/*")
		g.skipPast("*/")
	case inWord(rune(c)):
		g.word(rest[:len(rest)-len(strings.TrimLeftFunc(rest, inWord))])
		g.newLine = false
	default:
		g.pos++
		g.symbol(c)
		g.newLine = false
	}
}

func inWord(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' ||
		r == '_' || r == '$' || r >= utf8.RuneSelf
}

func (g *gauge) word(word string) {
	nests := slices.Contains(nesting, word)
	switch {
	case word == "else":
		g.top().nextItem()
		g.top().elses++
	case nests:
		g.top().operators++
	case g.afterValue && g.newLine: // a semicolon is implied
		g.top().nextItem()
	}
	g.pos, g.afterValue = g.pos+len(word), !nests
}

func (g *gauge) symbol(c byte) {
	afterValue := g.afterValue
	g.afterValue = false
	switch {
	case c == ',' || c == ';':
		g.top().nextItem()
	case c == '(' || c == '[' || c == '{':
		g.top().operators++
		g.open(false)
	case c == ')' || c == ']' || c == '}':
		g.close()
	case c == '`':
		g.top().operators++
		g.template()
	case c == '\'' || c == '"':
		g.quoted(c)
	case c == '/' && !afterValue:
		start := g.pos
		g.quoted(c)
		g.top().inner = max(g.top().inner, patternDepth(g.code[start:min(g.pos, len(g.code))]))
	default:
		g.top().operators++
	}
}

func (g *gauge) open(inTemplate bool) {
	top := g.top()
	g.levels = append(g.levels, level{inTemplate: inTemplate, outer: top.outer + top.elses + top.operators})
}

func (g *gauge) close() {
	closed := *g.top()
	g.afterValue = true
	if len(g.levels) == 1 {
		return
	}
	g.levels = g.levels[:len(g.levels)-1]
	g.top().inner = max(g.top().inner, closed.depth())
	if closed.inTemplate {
		g.template()
	}
}

// template skips the text of a template literal, up to its end or its next ${.
func (g *gauge) template() {
	for g.pos < len(g.code) {
		c := g.code[g.pos]
		g.pos++
		switch {
		case c == '\\':
			g.pos++
		case c == '`':
			g.afterValue = true
			return
		case c == '$' && strings.HasPrefix(g.code[g.pos:], "{"):
			g.pos, g.afterValue = g.pos+1, false
			g.open(true)
			return
		}
	}
}

// quoted skips the rest of a string or regular expression.
func (g *gauge) quoted(quote byte) {
	g.afterValue = true
	for inClass := false; g.pos < len(g.code); {
		c := g.code[g.pos]
		g.pos++
		switch {
		case c == '\\':
			g.pos++
		case c == '\n', c == quote && !inClass:
			return
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		}
	}
}

func (g *gauge) skipPast(end string) {
	_, rest, _ := strings.Cut(g.code[g.pos:], end)
	g.pos = len(g.code) - len(rest)
}

// patternDepth returns how deeply the groups of a regular expression nest.
func patternDepth(pattern string) (deepest int) {
	depth, inClass := 0, false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case inClass:
		case c == '(':
			depth++
			deepest = max(deepest, depth)
		case c == ')':
			depth--
		}
	}
	return deepest
}
