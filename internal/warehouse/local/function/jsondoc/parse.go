package jsondoc

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// BigQuery's limits on nesting.
const (
	maxDepth      = 500
	maxLooseDepth = 1000
)

var errTooDeep = errors.New("JSON parsing failed due to deeply nested array/struct")

type parser struct {
	rest  string
	loose bool
	exact bool // refuse numbers that would be rounded
	err   error
}

// Parse reads standard JSON, and gives its numbers their canonical spelling. Unless it may round,
// it refuses a number that neither a 64-bit integer nor a double gives back.
func Parse(text string, round bool) (*Node, error) {
	p := parser{rest: text, exact: !round}
	root := p.value(maxDepth)
	p.skipSpaces()
	if p.rest != "" {
		p.fail("the end of the input")
	}
	return root, p.err
}

// ParseLoosely reads a STRING as JSON_QUERY and its kin do. It allows single quotes, JavaScript's
// escapes and stray commas, keeps the spelling of numbers, and returns what precedes a mistake.
func ParseLoosely(text string) (*Node, error) {
	p := parser{rest: text, loose: true}
	root := p.value(maxLooseDepth)
	if errors.Is(p.err, errTooDeep) {
		return nil, p.err
	}
	return root, nil
}

func (p *parser) fail(expected string) {
	if p.err == nil {
		p.err = fmt.Errorf("syntax error while parsing JSON: expected %s at %.20q", expected, p.rest)
	}
}

func (p *parser) skipSpaces() {
	for p.rest != "" && (p.at(" \t\n\r") || p.loose && p.at("\v\f")) {
		p.rest = p.rest[1:]
	}
}

func (p *parser) at(set string) bool { return p.rest != "" && strings.IndexByte(set, p.rest[0]) >= 0 }

func (p *parser) take(set string) bool {
	ok := p.at(set)
	if ok {
		p.rest = p.rest[1:]
	}
	return ok
}

func (p *parser) punctuation(mark string) bool {
	p.skipSpaces()
	return p.take(mark)
}

func (p *parser) value(depthLeft int) *Node {
	n := NewNull()
	p.skipSpaces()
	switch {
	case p.at("{[") && depthLeft == 0:
		p.err = errTooDeep
	case p.take("{"):
		n.Kind = Object
		p.items(n, "}", depthLeft-1)
	case p.take("["):
		n.Kind = Array
		p.items(n, "]", depthLeft-1)
	case p.at("-0123456789"):
		*n = p.number()
	case p.at(`"'`):
		n.Kind, n.Text = String, p.string()
	case p.loose && p.at(",]"):
	default:
		p.word(n)
	}
	n.unfinished = p.err != nil
	return n
}

func (p *parser) word(n *Node) {
	for _, word := range []Node{
		{Kind: Null, Text: "null"}, {Kind: Boolean, Text: "true"}, {Kind: Boolean, Text: "false"},
	} {
		if rest, ok := strings.CutPrefix(p.rest, word.Text); ok {
			*n, p.rest = word, rest
			return
		}
	}
	p.fail("a value")
}

func (p *parser) items(n *Node, end string, depthLeft int) {
	for p.err == nil && ((len(n.Items) > 0 && !p.loose) || !p.punctuation(end)) {
		if n.Kind == Object {
			p.skipSpaces()
			key := p.string()
			if p.err != nil || !p.punctuation(":") {
				p.fail("':'")
				return
			}
			n.Keys = append(n.Keys, key)
		}
		n.Items = append(n.Items, p.value(depthLeft))
		if p.err != nil || p.punctuation(end) {
			return
		}
		if !p.punctuation(",") {
			p.fail("',' or '" + end + "'")
		}
	}
}

func (p *parser) digits() {
	rest := strings.TrimLeft(p.rest, "0123456789")
	if len(rest) == len(p.rest) {
		p.fail("a digit")
	}
	p.rest = rest
}

func (p *parser) number() Node {
	start := p.rest
	p.take("-")
	if !p.take("0") {
		p.digits()
	}
	if p.take(".") {
		p.digits()
	}
	if p.take("eE") {
		p.take("+-")
		p.digits()
	}
	n := Node{Kind: Number, Text: start[:len(start)-len(p.rest)]}
	if p.loose || p.err != nil {
		return n
	}
	if i, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
		return Node{Kind: Number, Text: strconv.FormatInt(i, 10)}
	}
	if _, err := strconv.ParseUint(n.Text, 10, 64); err == nil {
		return n
	}
	f, err := strconv.ParseFloat(n.Text, 64)
	rounded := NewFloat(f)
	switch {
	case err != nil:
		p.err = fmt.Errorf("number overflow parsing '%.40s'", n.Text)
	case p.exact && !sameNumber(n.Text, rounded.Text):
		p.err = fmt.Errorf("Input number: %.40s cannot round-trip through string representation", n.Text)
	}
	return *rounded
}

func sameNumber(text, rounded string) bool {
	const longest = 1500 // no double needs more digits
	switch mantissa, _, _ := strings.Cut(strings.ToLower(text), "e"); {
	case text == rounded:
		return true
	case strings.Trim(rounded, "-0.") == "":
		return strings.Trim(mantissa, "-0.") == ""
	case len(text) > longest:
		return false
	}
	a, _ := new(big.Rat).SetString(text)
	b, _ := new(big.Rat).SetString(rounded)
	return a.Cmp(b) == 0
}

func (p *parser) string() string {
	if !p.at(`"`) && (!p.loose || !p.at("'")) {
		p.fail("a string in double quotes")
		return ""
	}
	quote := p.rest[0]
	p.rest = p.rest[1:]
	var decoded []byte
	for i := 0; i < len(p.rest) && p.err == nil && (p.loose || p.rest[i] >= ' '); i++ {
		switch plain := p.rest[:i]; p.rest[i] {
		case quote:
			p.rest = p.rest[i+1:]
			if decoded == nil {
				return plain
			}
			return string(decoded) + plain
		case '\\':
			p.rest, i = p.rest[i+1:], -1
			decoded = utf8.AppendRune(append(decoded, plain...), p.escape())
		}
	}
	p.fail("a closing quote")
	return ""
}

// escape reads what follows a backslash. In a STRING, BigQuery does not join surrogate pairs.
func (p *parser) escape() rune {
	switch {
	case p.at(escapeLetters):
		char := escaped[strings.IndexByte(escapeLetters, p.rest[0])]
		p.rest = p.rest[1:]
		return rune(char)
	case p.take("/"):
		return '/'
	case p.take("u"):
		char := p.code(4, 16)
		if !p.loose && utf16.IsSurrogate(char) {
			if p.take(`\`) && p.take("u") {
				char = utf16.DecodeRune(char, p.code(4, 16))
			}
			if char <= 0xFFFF {
				p.fail("a pair of surrogates")
			}
		}
		return char
	case !p.loose || p.rest == "":
		p.fail("an escape")
		return 0
	case p.take("x"):
		return p.code(2, 16)
	case p.take("v"):
		return '\v'
	case p.at("01234567"):
		return p.code(min(3, len(p.rest)-len(strings.TrimLeft(p.rest, "01234567"))), 8)
	}
	char, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return char
}

func (p *parser) code(length, base int) rune {
	n, err := strconv.ParseUint(p.rest[:min(length, len(p.rest))], base, 16)
	if err != nil || len(p.rest) < length {
		p.fail("the digits of an escape")
		return 0
	}
	p.rest = p.rest[length:]
	return rune(n)
}
