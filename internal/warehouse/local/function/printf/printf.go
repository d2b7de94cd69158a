// Package printf writes values by a format: that of FORMAT, and the number models of CAST.
package printf

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"tidemark/internal/bq/value"
)

// maxWidth is BigQuery's limit on a width or a precision.
const maxWidth = 1 << 20

// Describe writes the argument at a position for %t, %T, %p or %P.
type Describe func(position int, verb byte) string

// Spec is a piece of a format: plain text, and the specifier after it if its Verb is not 0.
type Spec struct {
	Text                    string
	Flags, Width, Precision string // the last with its point
	Verb                    byte
}

// Pattern is a parsed format.
type Pattern []Spec

var specifier = regexp.MustCompile(`^%([-+ #0']*)(\*|\d*)(\.(?:\*|\d*))?([diouxXfFeEgGpPstT%])`)

// Parse reads a format.
func Parse(format string) (Pattern, error) {
	var pattern Pattern
	for {
		text, _, found := strings.Cut(format, "%")
		if !found {
			return append(pattern, Spec{Text: text}), nil
		}
		m := specifier.FindStringSubmatch(format[len(text):])
		switch {
		case m == nil || m[4] == "%" && m[0] != "%%":
			return nil, fmt.Errorf("Invalid format specifier in FORMAT string at: %.20s", format[len(text):])
		case m[0] == "%%":
			pattern = append(pattern, Spec{Text: text + "%"})
		default:
			pattern = append(pattern, Spec{text, m[1], m[2], m[3], m[4][0]})
		}
		format = format[len(text)+len(m[0]):]
	}
}

// Verbs returns the verb that takes each argument; * for a width or a precision.
func (p Pattern) Verbs() string {
	var verbs []byte
	for _, spec := range p {
		if spec.Verb != 0 {
			verbs = append(append(verbs, strings.Repeat("*", strings.Count(spec.Width+spec.Precision, "*"))...),
				spec.Verb)
		}
	}
	return string(verbs)
}

// Format writes arguments that suit the pattern's verbs. The result is NULL if one of them is,
// unless %t or %T takes it.
func (p Pattern) Format(values []value.Value, describe Describe) (value.Value, error) {
	for i, verb := range p.Verbs() {
		if values[i] == nil && verb != 't' && verb != 'T' {
			return nil, nil
		}
	}
	var b strings.Builder
	next := 0
	size := func(text string) int64 {
		if text == "*" {
			next++
			return int64(values[next-1].(value.Int))
		}
		n, _ := strconv.ParseInt(text, 10, 64)
		return n
	}
	for _, spec := range p {
		b.WriteString(spec.Text)
		if spec.Verb == 0 {
			continue
		}
		width, precision := size(spec.Width), int64(-1)
		if spec.Precision != "" {
			precision = size(spec.Precision[1:])
		}
		if width < -maxWidth || max(width, precision) > maxWidth {
			return nil, errors.New("Output string too long while evaluating FORMAT")
		}
		f := field{flags: spec.Flags, width: int(width), precision: int(max(precision, -1)), verb: spec.Verb}
		if width < 0 {
			f.flags, f.width = f.flags+"-", -f.width
		}
		text, err := f.write(values[next], func() string { return describe(next, spec.Verb) })
		if err != nil {
			return nil, err
		}
		b.WriteString(text)
		next++
	}
	return value.String(b.String()), nil
}

// field is a specifier whose sizes are known. Its precision is -1 if it has none.
type field struct {
	flags            string
	width, precision int
	verb             byte
}

func (f field) has(flag string) bool { return strings.Contains(f.flags, flag) }

func (f field) write(v value.Value, describe func() string) (string, error) {
	switch f.verb {
	case 'd', 'i', 'o', 'x', 'X':
		return f.integer(int64(v.(value.Int)))
	case 'f', 'F', 'e', 'E', 'g', 'G':
		return f.real(v), nil
	}
	text := describe()
	if chars := []rune(text); 0 <= f.precision && f.precision < len(chars) {
		text = string(chars[:f.precision])
	}
	return f.pad("", text, false), nil
}

func (f field) pad(prefix, text string, zeros bool) string {
	missing := max(f.width-len(prefix)-utf8.RuneCountInString(text), 0)
	switch {
	case f.has("-"):
		return prefix + text + strings.Repeat(" ", missing)
	case zeros && f.has("0"):
		return prefix + strings.Repeat("0", missing) + text
	}
	return strings.Repeat(" ", missing) + prefix + text
}

func (f field) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case f.has("+"):
		return "+"
	case f.has(" "):
		return " "
	}
	return ""
}

func (f field) group(digits string, size int, separator string) string {
	if !f.has("'") || digits == "" {
		return digits
	}
	first := (len(digits)-1)%size + 1
	var b strings.Builder
	b.WriteString(digits[:first])
	for i := first; i < len(digits); i += size {
		b.WriteString(separator + digits[i:i+size])
	}
	return b.String()
}

func (f field) integer(n int64) (string, error) {
	base, groupSize, separator, prefix := 10, 3, ",", f.sign(n < 0)
	switch f.verb {
	case 'o':
		base, groupSize, prefix = 8, 4, "0"
	case 'x', 'X':
		base, groupSize, separator, prefix = 16, 4, ":", "0x"
	}
	if base != 10 && (n == 0 || !f.has("#")) {
		prefix = ""
	}
	if base != 10 && n < 0 {
		return "", fmt.Errorf("FORMAT cannot write the negative value %d with %%%c", n, f.verb)
	}
	digits := strings.TrimPrefix(strconv.FormatInt(n, base), "-")
	if f.precision >= 0 {
		digits = strings.TrimLeft(digits, "0")
		digits = strings.Repeat("0", max(f.precision-len(digits), 0)) + digits
	}
	text := f.pad(prefix, f.group(digits, groupSize, separator), f.precision < 0)
	if f.verb == 'X' {
		text = strings.ToUpper(text)
	}
	return text, nil
}

func (f field) real(v value.Value) string {
	precision := f.precision
	if precision < 0 {
		precision = 6
	}
	var n number
	switch f.verb | 0x20 {
	case 'f':
		n = fixed(v, precision)
	case 'e':
		n = scientific(v, precision)
	default:
		precision = max(precision, 1)
		n = scientific(v, precision-1)
		if -4 <= n.exponent && n.exponent < precision {
			n = fixed(v, precision-1-n.exponent)
		}
		if !f.has("#") {
			n.fraction = strings.TrimRight(n.fraction, "0")
		}
	}
	text := n.special
	if text == "" {
		text = f.group(n.whole, 3, ",")
		if n.fraction != "" || f.has("#") {
			text += "." + n.fraction
		}
		text += n.suffix()
	}
	if f.verb < 'a' {
		text = strings.ToUpper(text)
	}
	return f.pad(f.sign(n.negative), text, n.special == "")
}
