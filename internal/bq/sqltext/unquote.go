package sqltext

import (
	"strconv"
	"strings"
)

// Name returns the name that a word or a quoted identifier stands for, and "" for any other token.
func (t Token) Name() string {
	switch t.Kind {
	case Word:
		return t.Text
	case Quoted:
		return t.Unquoted()
	}
	return ""
}

// Unquoted returns the value of a STRING literal or a quoted identifier. An escape that is not valid stays as it is.
func (t Token) Unquoted() string {
	start := strings.IndexAny(t.Text, "'\"`")
	if start < 0 {
		return t.Text
	}
	prefix, text := t.Text[:start], t.Text[start:]
	quote := openingQuote(text)
	text = text[len(quote):]
	if !t.Unclosed {
		text = strings.TrimSuffix(text, quote)
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	if strings.ContainsAny(prefix, "rR") {
		return text
	}
	var b strings.Builder
	for {
		plain, escape, found := strings.Cut(text, `\`)
		b.WriteString(plain)
		if !found {
			return b.String()
		}
		var r rune
		r, text = unescape(escape)
		b.WriteRune(r)
	}
}

// unescape reads what follows a backslash.
func unescape(text string) (r rune, rest string) {
	if text != "" && strings.ContainsAny(text[:1], "'\"`?") {
		return rune(text[0]), text[1:]
	}
	digits := text[:min(len(text), len("U0010FFFF"))]
	escape := `\` + digits
	if after, ok := strings.CutPrefix(digits, "X"); ok {
		escape = `\x` + after
	}
	r, _, tail, err := strconv.UnquoteChar(escape, 0)
	if err != nil {
		return '\\', text
	}
	return r, text[len(digits)-len(tail):]
}
