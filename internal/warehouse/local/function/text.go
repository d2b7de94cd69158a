package function

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/dialect"
)

func texts() family {
	length := func(c *Call) (string, error) {
		if c.kind(0) == schema.Bytes {
			return c.sql("octet_length($1)"), nil
		}
		return c.sql("length($1)"), nil
	}
	byteLength := inGo(func(_ *Call, a args) (value.Value, error) { return value.Int(len(a.text(0))), nil },
		onString("strlen($1)"), as("octet_length($1)"))
	concat := inGo(concat, func(c *Call) string { return strings.Join(c.argsFrom(0), " || ") })
	substr := inGo(substr, on(schema.String, substrShortcut))
	return family{
		"concat":           concat,
		"$concat_op":       concatenate,
		"length":           length,
		"char_length":      length,
		"character_length": length,
		"byte_length":      byteLength,
		"octet_length":     byteLength,
		"lower": inGo(changeCase(cases.Lower, unicode.ToLower),
			on(schema.String, guarded("lower($1)", "contains($1, 'Σ') OR contains($1, 'İ')"))),
		"upper": inGo(changeCase(cases.Upper, unicode.ToUpper),
			on(schema.String, guarded("upper($1)", "strlen($1) <> length($1)"))),
		"format":                 seeingNulls(format, formatTextShortcut),
		"contains_substr":        seeingNulls(containsSubstr, on(schema.String, containsSubstrShortcut)),
		"initcap":                inGo(initcap),
		"starts_with":            inGo(affix(strings.HasPrefix), onString("starts_with($*)")),
		"ends_with":              inGo(affix(strings.HasSuffix), onString("ends_with($*)")),
		"strpos":                 inGo(instr, onString("strpos($*)")),
		"instr":                  inGo(instr, withArgs(2, onString("strpos($*)"))),
		"substr":                 substr,
		"substring":              substr,
		"left":                   inGo(outerText(false), outerTextShortcut("left($*)")),
		"right":                  inGo(outerText(true), outerTextShortcut("right($*)")),
		"trim":                   trimming("trim", strings.TrimFunc),
		"ltrim":                  trimming("ltrim", strings.TrimLeftFunc),
		"rtrim":                  trimming("rtrim", strings.TrimRightFunc),
		"lpad":                   inGo(pad(true), padShortcut("lpad")),
		"rpad":                   inGo(pad(false), padShortcut("rpad")),
		"repeat":                 inGo(repeat, on(schema.String, repeatShortcut)),
		"replace":                inGo(replace, onString("replace($*)")),
		"reverse":                inGo(reverse, on(schema.String, guarded("reverse($1)", "strlen($1) <> length($1)"))),
		"split":                  inGo(split, splitShortcut),
		"translate":              inGo(translate),
		"soundex":                inGo(soundex),
		"edit_distance":          inGo(editDistance),
		"normalize":              inGo(normalize(false)),
		"normalize_and_casefold": inGo(normalize(true)),
	}
}

// withArgs limits a shortcut to the calls with so many arguments.
func withArgs(count int, inner shortcut) shortcut {
	return func(c *Call) string {
		if len(c.Args) != count {
			return ""
		}
		return inner(c)
	}
}

func textValue(text string, kind schema.Kind) value.Value {
	if kind == schema.Bytes {
		return value.Bytes(text)
	}
	return value.String(text)
}

// wide returns a STRING as it is, and BYTES with a character for each byte, so that one definition serves both.
func (a args) wide(i int) string {
	if data, ok := a[i].(value.Bytes); ok {
		chars := make([]rune, len(data))
		for j := range chars {
			chars[j] = rune(data[j])
		}
		return string(chars)
	}
	return a.text(i)
}

// units returns the characters of a STRING, or the bytes of BYTES.
func (a args) units(i int) []rune { return []rune(a.wide(i)) }

// narrow undoes args.wide.
func narrow(text string, kind schema.Kind) value.Value {
	if kind != schema.Bytes {
		return value.String(text)
	}
	data := make([]byte, 0, len(text))
	for _, char := range text {
		data = append(data, byte(char))
	}
	return value.Bytes(data)
}

func concat(c *Call, a args) (value.Value, error) {
	var b strings.Builder
	for i := range a {
		b.WriteString(a.text(i))
	}
	return textValue(b.String(), c.Result.Kind), nil
}

func changeCase(full func(language.Tag, ...cases.Option) cases.Caser, simple func(rune) rune) impl {
	return func(c *Call, a args) (value.Value, error) {
		if c.Result.Kind == schema.String {
			return value.String(full(language.Und).String(a.text(0))), nil
		}
		data := []byte(a.text(0))
		for i, b := range data {
			if b <= unicode.MaxASCII {
				data[i] = byte(simple(rune(b)))
			}
		}
		return value.Bytes(data), nil
	}
}

func initcap(_ *Call, a args) (value.Value, error) {
	delimiters := a.textOr(1, asciiSpaces+`[](){}/|\<>!?@"^#$&~_,.:;*%+-`)
	atStart := true
	return value.String(strings.Map(func(char rune) rune {
		first := atStart
		atStart = strings.ContainsRune(delimiters, char)
		switch {
		case atStart:
			return char
		case first:
			return unicode.ToUpper(char)
		}
		return unicode.ToLower(char)
	}, a.text(0))), nil
}

func affix(has func(text, affix string) bool) impl {
	return func(_ *Call, a args) (value.Value, error) { return value.Bool(has(a.text(0), a.text(1))), nil }
}

func instr(_ *Call, a args) (value.Value, error) {
	text, wanted := a.units(0), a.units(1)
	position, occurrence := a.intOr(2, 1), a.intOr(3, 1)
	last := int64(len(text) - len(wanted))
	start, step := position-1, int64(1)
	switch {
	case position == 0:
		return nil, errors.New("Position must be non-zero")
	case occurrence < 1:
		return nil, errors.New("Occurrence must be positive")
	case position < 0 && len(wanted) == 0:
		start, step = last+position+1, -1
	case position < 0:
		start, step = min(int64(len(text))+position, last), -1
	}
	for i := start; 0 <= i && i <= last; i += step {
		if slices.Equal(text[i:][:len(wanted)], wanted) {
			occurrence--
			if occurrence == 0 {
				return value.Int(i + 1), nil
			}
		}
	}
	return value.Int(0), nil
}

func substr(c *Call, a args) (value.Value, error) {
	text, start, length := a.units(0), a.int(1), a.intOr(2, math.MaxInt64)
	size := int64(len(text))
	switch {
	case length < 0:
		return nil, errors.New("Third argument in SUBSTR() cannot be negative")
	case start < 0:
		start = max(size+start, 0)
	case start > 0:
		start = min(start-1, size)
	}
	return narrow(string(text[start:][:min(length, size-start)]), c.Result.Kind), nil
}

func substrShortcut(c *Call) string {
	length := ""
	if len(c.Args) > 2 {
		length = ", " + c.arg(2)
	}
	if start, known := c.constInt(1); known && -math.MaxInt32 < start && start <= 0 {
		text := c.arg(0)
		if start < 0 {
			text = c.sql("right(%s, %s)", text, itoa(-start))
		}
		return c.unless(c.sql("substr(%s, 1%s)", text, length), c.outside(2, 0, math.MaxInt32))
	}
	return c.unless(c.sql("substr($1, $2%s)", length), c.outside(1, 1, math.MaxInt32), c.outside(2, 0, math.MaxInt32))
}

func outerText(fromEnd bool) impl {
	return func(c *Call, a args) (value.Value, error) {
		if a.int(1) < 0 {
			return nil, fmt.Errorf("Second argument in %s() cannot be negative", c.title())
		}
		var start value.Int
		if fromEnd {
			start = -value.Int(a.int(1))
		}
		return substr(c, args{a[0], start, a[1]})
	}
}

func outerTextShortcut(template string) shortcut {
	return on(schema.String, func(c *Call) string { return c.unless(c.sql(template), c.outside(1, 0, math.MaxInt32)) })
}

func trimming(name string, trim func(string, func(rune) bool) string) lowering {
	return inGo(func(c *Call, a args) (value.Value, error) {
		drop := unicode.IsSpace
		if len(a) > 1 {
			set := a.wide(1)
			drop = func(char rune) bool { return strings.ContainsRune(set, char) }
		}
		return narrow(trim(a.wide(0), drop), c.Result.Kind), nil
	}, withArgs(2, onString(name+"($*)")),
		// By itself DuckDB trims spaces, but no tabs or line breaks.
		on(schema.String, guarded(name+"($1)", `regexp_matches($1, '[\t-\r\x{85}\x{2028}\x{2029}]')`)))
}

// maxBuilt is BigQuery's limit on the bytes that REPEAT, LPAD and RPAD make.
const maxBuilt = 1 << 20

func tooLong(c *Call) error {
	return fmt.Errorf("Output of %s exceeds max allowed output size of 1MB", c.title())
}

func pad(left bool) impl {
	return func(c *Call, a args) (value.Value, error) {
		text, size, pattern := a.units(0), a.int(1), []rune{' '}
		if len(a) > 2 {
			pattern = a.units(2)
		}
		switch {
		case size < 0:
			return nil, errors.New("Second argument (output size) for LPAD/RPAD cannot be negative")
		case size > maxBuilt:
			return nil, tooLong(c)
		case len(pattern) == 0:
			return nil, errors.New("Third argument (pad pattern) for LPAD/RPAD cannot be empty")
		}
		text = text[:min(len(text), int(size))]
		missing := int(size) - len(text)
		padding := slices.Repeat(pattern, missing/len(pattern)+1)[:missing]
		if left {
			text, padding = padding, text
		}
		result := args{narrow(string(text)+string(padding), c.Result.Kind)}
		if len(result.text(0)) > maxBuilt {
			return nil, tooLong(c)
		}
		return result[0], nil
	}
}

func padShortcut(name string) shortcut {
	return on(schema.String, func(c *Call) string {
		pattern, _ := c.constString(2)
		if len(c.Args) == 2 {
			pattern = " "
		}
		if pattern == "" {
			return ""
		}
		return c.unless(c.sql("%s($1, %s, %s)", name, tryCast(c.arg(1), "INTEGER"), dialect.String(pattern)),
			c.outside(1, 0, maxBuilt/4))
	})
}

func repeat(c *Call, a args) (value.Value, error) {
	switch text, count := a.text(0), a.int(1); {
	case count < 0:
		return nil, errors.New("Second argument (repeat count) for REPEAT cannot be negative")
	case text == "":
		return a[0], nil
	case count > int64(maxBuilt/len(text)):
		return nil, tooLong(c)
	default:
		return textValue(strings.Repeat(text, int(count)), c.Result.Kind), nil
	}
}

func repeatShortcut(c *Call) string {
	return c.unless(c.sql("repeat($*)"), c.outside(1, 0, maxBuilt),
		c.sql("strlen($1) * CAST($2 AS DOUBLE) > %s", itoa(maxBuilt)))
}

func replace(c *Call, a args) (value.Value, error) {
	if a.text(1) == "" {
		return a[0], nil
	}
	return textValue(strings.ReplaceAll(a.text(0), a.text(1), a.text(2)), c.Result.Kind), nil
}

func reverse(c *Call, a args) (value.Value, error) {
	text := a.units(0)
	slices.Reverse(text)
	return narrow(string(text), c.Result.Kind), nil
}

func split(c *Call, a args) (value.Value, error) {
	delimiter := ","
	if len(a) > 1 {
		delimiter = a.wide(1)
	}
	if a.text(0) == "" {
		return value.Array{a[0]}, nil
	}
	return arrayOf(strings.Split(a.wide(0), delimiter), func(piece string) value.Value {
		return narrow(piece, c.kind(0))
	}), nil
}

func splitShortcut(c *Call) string {
	delimiter, _ := c.constString(1)
	if len(c.Args) == 1 {
		delimiter = ","
	}
	if delimiter == "" {
		return ""
	}
	return c.sql("string_split($1, %s)", dialect.String(delimiter))
}

func translate(c *Call, a args) (value.Value, error) {
	const dropped = -1
	mapping, targets := map[rune]rune{}, a.units(2)
	for i, source := range a.units(1) {
		if _, seen := mapping[source]; seen {
			return nil, fmt.Errorf("Duplicate character %q in TRANSLATE source characters", string(source))
		}
		mapping[source] = dropped
		if i < len(targets) {
			mapping[source] = targets[i]
		}
	}
	return narrow(strings.Map(func(char rune) rune {
		if target, ok := mapping[char]; ok {
			return target
		}
		return char
	}, a.wide(0)), c.Result.Kind), nil
}

func soundex(_ *Call, a args) (value.Value, error) {
	const codes = "01230120022455012623010202" // of A to Z
	var (
		result   []byte
		previous byte
	)
	for _, letter := range []byte(a.text(0)) {
		index := letter | 0x20 - 'a'
		switch {
		case int(index) >= len(codes):
		case len(result) == 0:
			result, previous = append(result, letter), codes[index]
		case codes[index] != '0' && codes[index] != previous:
			result, previous = append(result, codes[index]), codes[index]
		}
	}
	if len(result) == 0 {
		return value.String(""), nil
	}
	return value.String(append(result, "000"...)[:4]), nil
}

func normalize(fold bool) impl {
	forms := map[string]norm.Form{"NFC": norm.NFC, "NFKC": norm.NFKC, "NFD": norm.NFD, "NFKD": norm.NFKD}
	return func(_ *Call, a args) (value.Value, error) {
		text := forms[a.textOr(1, "NFC")].String(a.text(0))
		if fold {
			text = cases.Fold().String(text)
		}
		return value.String(text), nil
	}
}
