package mapping

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// spelling is how a text, such as a shard's suffix, is read as a value. Texts have no order that
// matters here, but shards can be listed, so each is simply tried.
type spelling struct {
	key   string                     // the same for spellings that are
	edits []func(string) string      // outermost first
	parse func(string) (int64, bool) // nil while the result is still a text
}

func (s spelling) read(text string) (int64, bool) {
	for _, edit := range slices.Backward(s.edits) {
		text = edit(text)
	}
	return s.parse(text)
}

// of returns s applied to the result of inner.
func (s spelling) of(inner spelling) spelling {
	if s.parse == nil {
		s.parse = inner.parse
	}
	return spelling{s.key + inner.key, slices.Concat(s.edits, inner.edits), s.parse}
}

// spelling returns a call on a text as a spelling, if it is one.
func (c call) spelling() (s spelling, ok bool) {
	if c.result == schema.String {
		edit := c.edit()
		return spelling{edits: []func(string) string{edit}}, edit != nil
	}
	zone := time.UTC
	if c.result == schema.Timestamp {
		zone = c.zone(1)
	}
	parse := func(text string) (int64, error) { return civil.ParseFormat(c.text(0), text, c.result, zone) }
	switch {
	case strings.HasPrefix(c.name, "parse_") && temporal(c.result) && c.position == 1 && zone != nil:
	case c.name == "cast" && c.result == schema.Int64:
		parse = func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) }
	default:
		return s, false
	}
	return spelling{parse: func(text string) (int64, bool) {
		reading, err := parse(text)
		return pointOf(c.result, reading), err == nil
	}}, true
}

// edit returns a function from text to text, or nil. Where SQL gives NULL it gives an empty text, which spells no value either.
func (c call) edit() func(string) string {
	number := func(i int) int {
		const long = 1 << 20
		if i >= len(c.constants) {
			return long
		}
		n, _ := c.constants[i].(value.Int)
		return int(min(max(n, -long), long))
	}
	switch {
	case c.name == "concat" && len(c.constants) == 1 && c.position == 0:
		return func(s string) string { return s + c.text(0) }
	case c.name == "concat" && len(c.constants) == 1:
		return func(s string) string { return c.text(0) + s }
	case c.position > 0:
	case c.name == "replace" && c.text(0) != "":
		return func(s string) string { return strings.ReplaceAll(s, c.text(0), c.text(1)) }
	case c.name == "left":
		return func(s string) string { return substring(s, 1, number(0)) }
	case c.name == "right":
		return func(s string) string { return substring(s, -number(0), number(0)) }
	case c.name == "substr", c.name == "substring":
		return func(s string) string { return substring(s, number(0), number(1)) }
	case c.name == "regexp_extract" && len(c.constants) == 1:
		if pattern, err := regexp.Compile(c.text(0)); err == nil {
			return func(s string) string { return lastGroup(pattern.FindStringSubmatch(s)) }
		}
	}
	return nil
}

func lastGroup(match []string) string {
	if match == nil {
		return ""
	}
	return match[len(match)-1]
}

// substring is SQL's SUBSTR.
func substring(text string, position, length int) string {
	runes, start := []rune(text), position-1
	if position < 0 {
		start = len(runes) + position
	}
	start = min(max(start, 0), len(runes))
	return string(runes[start:min(start+max(length, 0), len(runes))])
}
