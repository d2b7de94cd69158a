package function

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// patterns rest on Go's regular expressions, DuckDB's and BigQuery's all having RE2's syntax.
func patterns() family {
	like := inGo(like, on(schema.String, likeShortcut))
	extract := inGo(withRegexp(regexpExtract), withArgs(2, constRegexp(regexpExtractShortcut)))
	return family{
		"$like":               like,
		"$like_any":           quantified(like, "", " OR "),
		"$like_all":           quantified(like, "", " AND "),
		"$not_like_any":       quantified(like, "NOT ", " OR "),
		"$not_like_all":       quantified(like, "NOT ", " AND "),
		"$like_any_array":     seeingNulls(likeEach(true, true)),
		"$like_all_array":     seeingNulls(likeEach(true, false)),
		"$not_like_any_array": seeingNulls(likeEach(false, true)),
		"$not_like_all_array": seeingNulls(likeEach(false, false)),
		"regexp_contains": inGo(withRegexp(func(_ *Call, a args, re *regexp.Regexp) (value.Value, error) {
			return value.Bool(re.MatchString(a.wide(0))), nil
		}), constRegexp(func(c *Call, _ *syntax.Regexp) string { return c.sql("regexp_matches($*)") })),
		"regexp_extract":     extract,
		"regexp_substr":      extract,
		"regexp_extract_all": inGo(withRegexp(regexpExtractAll), constRegexp(regexpExtractAllShortcut)),
		"regexp_instr":       inGo(withRegexp(regexpInstr)),
		"regexp_replace":     inGo(withRegexp(regexpReplace), constRegexp(regexpReplaceShortcut)),
	}
}

var compileLike = cached(func(pattern string) (*regexp.Regexp, error) {
	var b strings.Builder
	escaped := false
	for _, char := range pattern {
		switch {
		case escaped || !strings.ContainsRune(`\%_`, char):
			b.WriteString(regexp.QuoteMeta(string(char)))
		case char == '%':
			b.WriteString(".*")
		case char == '_':
			b.WriteString(".")
		}
		escaped = !escaped && char == '\\'
	}
	if escaped {
		return nil, errors.New("LIKE pattern ends with a backslash")
	}
	return regexp.Compile("(?s)^" + b.String() + "$")
})

func like(_ *Call, a args) (value.Value, error) {
	re, err := compileLike(a.wide(1))
	if err != nil {
		return nil, err
	}
	return value.Bool(re.MatchString(a.wide(0))), nil
}

func likeShortcut(c *Call) string {
	switch pattern, known := c.constString(1); {
	case !known:
		return c.unless(c.sql("$1 LIKE $2"), c.sql(`contains($2, '\')`))
	case !strings.Contains(pattern, `\`):
		return c.sql("$1 LIKE $2")
	case !strings.HasSuffix(pattern, `\`):
		return c.sql(`$1 LIKE $2 ESCAPE '\'`)
	}
	return ""
}

func quantified(like lowering, negation, conjunction string) lowering {
	return func(c *Call) (string, error) {
		var tests []string
		for i := 1; i < len(c.Args); i++ {
			test, err := c.nested(like, c.Result, c.operand(0), c.operand(i))
			if err != nil {
				return "", err
			}
			tests = append(tests, negation+test)
		}
		return strings.Join(tests, conjunction), nil
	}
}

// likeEach tests an array of patterns for being matched, or not. One test with the decisive outcome settles the result.
func likeEach(matched, decisive value.Bool) impl {
	return func(c *Call, a args) (value.Value, error) {
		var result value.Value = !decisive
		list, _ := a[1].(value.Array)
		for _, pattern := range list {
			switch outcome, err := strict(like)(c, args{a[0], pattern}); {
			case err != nil:
				return nil, err
			case outcome == nil:
				result = nil
			case (outcome == matched) == bool(decisive):
				return decisive, nil
			}
		}
		return result, nil
	}
}

var compileRegexp = cached(func(pattern string) (*regexp.Regexp, error) {
	re, err := regexp.Compile(pattern)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		if bad.Expr == `\C` {
			return nil, warehouse.Unsupportedf(`\C in a regular expression`)
		}
		return nil, fmt.Errorf("Cannot parse regular expression: %s: %s", bad.Code, bad.Expr)
	}
	return re, err
})

func withRegexp(f func(c *Call, a args, re *regexp.Regexp) (value.Value, error)) impl {
	return func(c *Call, a args) (value.Value, error) {
		re, err := compileRegexp(a.wide(1))
		if err != nil {
			return nil, err
		}
		return f(c, a, re)
	}
}

// constRegexp is a shortcut for a STRING and a valid, constant pattern.
func constRegexp(write func(*Call, *syntax.Regexp) string) shortcut {
	return func(c *Call) string {
		pattern, known := c.constString(1)
		tree, err := syntax.Parse(pattern, syntax.Perl)
		if !known || err != nil {
			return ""
		}
		return write(c, tree)
	}
}

// captures returns where the group, or else the whole pattern, matches; -1 if the group took no part.
//
// Go drops an empty match that follows another match, and BigQuery keeps it unless the text ends there.
func captures(re *regexp.Regexp, text string) ([][2]int, error) {
	group := re.NumSubexp()
	if group > 1 {
		return nil,
			errors.New("Regular expressions passed into extraction functions must not have more than 1 capturing group")
	}
	var found [][2]int
	matches := re.FindAllStringSubmatchIndex(text, -1)
	for i, m := range matches {
		if m[0] == len(text) && i > 0 && onlyOneCharacter(text[matches[i-1][1]:]) &&
			matches[i-1][0] == matches[i-1][1] {
			break
		}
		found = append(found, [2]int{m[2*group], m[2*group+1]})
		if end := m[1]; m[0] < end && end < len(text) && (i+1 == len(matches) || matches[i+1][0] > end) {
			if empty := emptyMatchAt(re, text, end); empty != nil {
				found = append(found, [2]int{empty[2*group], empty[2*group+1]})
				if onlyOneCharacter(text[end:]) {
					break
				}
			}
		}
	}
	return found, nil
}

func onlyOneCharacter(text string) bool {
	_, size := utf8.DecodeRuneInString(text)
	return size == len(text)
}

// emptyMatchAt matches at a position inside the text, with the character before it as context.
func emptyMatchAt(re *regexp.Regexp, text string, position int) []int {
	anchored, err := compileRegexp(`\A(?s:.)(?:` + re.String() + `)`)
	if err != nil {
		return nil
	}
	_, size := utf8.DecodeLastRuneInString(text[:position])
	m := anchored.FindStringSubmatchIndex(text[position-size:])
	for i := range m {
		if m[i] >= 0 {
			m[i] = position
		}
	}
	return m
}

// occurrence finds the match that the optional position and occurrence ask for, as offsets into the wide text.
func occurrence(a args, re *regexp.Regexp) (start, end int, err error) {
	text, position, nth := a.units(0), a.intOr(2, 1), a.intOr(3, 1)
	switch {
	case position < 1:
		return 0, 0, errors.New("Position must be positive")
	case nth < 1:
		return 0, 0, errors.New("Occurrence must be positive")
	case position > max(int64(len(text)), 1):
		return -1, -1, nil
	}
	found, err := captures(re, string(text[position-1:]))
	if int64(len(found)) < nth || found[nth-1][0] < 0 {
		return -1, -1, err
	}
	skipped := len(string(text[:position-1]))
	return skipped + found[nth-1][0], skipped + found[nth-1][1], nil
}

func regexpExtract(c *Call, a args, re *regexp.Regexp) (value.Value, error) {
	start, end, err := occurrence(a, re)
	if err != nil || start < 0 {
		return nil, err
	}
	return narrow(a.wide(0)[start:end], c.kind(0)), nil
}

func regexpExtractAll(c *Call, a args, re *regexp.Regexp) (value.Value, error) {
	text := a.wide(0)
	found, err := captures(re, text)
	return arrayOf(found, func(at [2]int) value.Value {
		return narrow(text[max(at[0], 0):max(at[1], 0)], c.kind(0))
	}), err
}

func regexpInstr(_ *Call, a args, re *regexp.Regexp) (value.Value, error) {
	after := a.intOr(4, 0)
	if after != 0 && after != 1 {
		return nil, errors.New("Invalid return_position_after_match: it must be 0 or 1")
	}
	start, end, err := occurrence(a, re)
	if err != nil || start < 0 || a.text(0) == "" || a.text(1) == "" {
		return value.Int(0), err
	}
	if after == 1 {
		start = end
	}
	return value.Int(utf8.RuneCountInString(a.wide(0)[:start]) + 1), nil
}

func regexpReplace(c *Call, a args, re *regexp.Regexp) (value.Value, error) {
	template, err := replacementTemplate(a.wide(2), re.NumSubexp())
	if err != nil {
		return nil, err
	}
	return narrow(re.ReplaceAllString(a.wide(0), template), c.Result.Kind), nil
}

// replacementTemplate turns RE2's \1 into Go's ${1}.
func replacementTemplate(replacement string, groups int) (string, error) {
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(replacement, `\`)
		b.WriteString(strings.ReplaceAll(before, "$", "$$"))
		switch {
		case !found:
			return b.String(), nil
		case strings.HasPrefix(rest, `\`):
			b.WriteByte('\\')
		case rest == "" || rest[0] < '0' || rest[0] > '9':
			return "", errors.New(`Invalid REGEXP_REPLACE pattern: '\' must be followed by a digit or '\'.`)
		case int(rest[0]-'0') > groups:
			return "",
				fmt.Errorf("Invalid REGEXP_REPLACE pattern: it uses group %c, but the regular expression has only %d.",
					rest[0], groups)
		default:
			b.WriteString("${" + rest[:1] + "}")
		}
		replacement = rest[1:]
	}
}

// neverEmpty reports whether each match of a pattern holds a character of the given group; 0 is the whole pattern.
func neverEmpty(tree *syntax.Regexp, group int) bool {
	inPart := func(part *syntax.Regexp) bool { return neverEmpty(part, group) }
	switch tree.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return group == 0
	case syntax.OpCapture:
		return neverEmpty(tree.Sub[0], 0)
	case syntax.OpPlus, syntax.OpConcat:
		return slices.ContainsFunc(tree.Sub, inPart)
	case syntax.OpRepeat:
		return tree.Min > 0 && inPart(tree.Sub[0])
	case syntax.OpAlternate:
		return !slices.ContainsFunc(tree.Sub, func(part *syntax.Regexp) bool { return !inPart(part) })
	}
	return false
}

// regexpExtractShortcut has to tell no match from an empty one, for both of which DuckDB returns ”.
func regexpExtractShortcut(c *Call, tree *syntax.Regexp) string {
	switch group := tree.MaxCap(); {
	case group > 1:
		return ""
	case neverEmpty(tree, group):
		return c.let(c.sql("regexp_extract($*, %s)", itoa(int64(group))), func(match string) string {
			return "nullif(" + match + ", '')"
		})
	default:
		return c.sql("list_extract(regexp_extract_all($*, %s), 1)", itoa(int64(group)))
	}
}

func regexpExtractAllShortcut(c *Call, tree *syntax.Regexp) string {
	if group := tree.MaxCap(); group <= 1 && neverEmpty(tree, group) {
		return c.sql("regexp_extract_all($*, %s)", itoa(int64(group)))
	}
	return ""
}

func regexpReplaceShortcut(c *Call, tree *syntax.Regexp) string {
	replacement, known := c.constString(2)
	if _, err := replacementTemplate(replacement, tree.MaxCap()); !known || err != nil {
		return ""
	}
	return c.sql("regexp_replace($*, 'g')")
}
