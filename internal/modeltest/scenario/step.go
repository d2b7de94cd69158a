package scenario

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/diag"
	"tidemark/internal/project/literal"
)

// step is an item of steps whose keys have been checked.
type step struct {
	literal.Value

	verb  *verb
	head  literal.Field // the key that names the verb, with its value
	given literal.Field // the one of verb.oneOf that the step has
}

// verb is a kind of step.
type verb struct {
	name     string
	oneOf    []string // the step has exactly one of these keys
	optional []string
	play     func(*player, step) error
}

var rowKeys = []string{"rows", "csv", "file", "query"}

var verbs = []*verb{
	{"clock", nil, nil, (*player).clock},
	{"create", []string{"columns"}, []string{"partitionBy"}, (*player).create},
	{"insert", rowKeys, nil, (*player).insert},
	{"alter", []string{"addField"}, nil, (*player).alter},
	{"sql", nil, nil, (*player).sql},
	{"run", nil, []string{"includeDeps", "fullRefresh", "fails", "interrupt"}, (*player).run},
	{"expect", append([]string{"matches"}, rowKeys...), []string{"only", "except"}, (*player).expect},
	{"expectReads", []string{"atMost"}, []string{"by"}, (*player).expectReads},
}

// checks reports whether the step can fail because of what the project does.
func (s step) checks() bool { return s.verb.name == "run" || s.verb.name == "expect" }

// has reports whether the step has a key.
func (s step) has(key string) bool { return s.Field(key).Kind != literal.Undefined }

// reader checks steps.
type reader struct{ literal.Reader }

func (r *reader) step(item literal.Field) step {
	item.Key = "a step"
	s, before := step{Value: item.Value}, len(r.Problems)
	var names []string
	for _, v := range verbs {
		names = append(names, v.name)
		if s.verb == nil && s.has(v.name) {
			s.verb, s.head = v, item.Field(v.name)
		}
	}
	switch {
	case s.verb == nil && len(item.Fields) > 0:
		r.Unknown(item.Fields[0], item.Key, names)
		return s
	case s.verb == nil:
		r.Errorf(item.At(), "a step starts with one of %s, and a colon", strings.Join(names, ", "))
		return s
	}
	item.Key = "the step " + s.verb.name
	for _, f := range r.Object(item, slices.Concat([]string{s.verb.name}, s.verb.oneOf, s.verb.optional)...) {
		r.field(f)
		if !slices.Contains(s.verb.oneOf, f.Key) {
			continue
		}
		if s.given.Key != "" {
			r.Errorf(f.AtKey(), "%s has both %s and %s", item.Key, s.given.Key, f.Key)
		}
		s.given = f
	}
	if s.verb.oneOf != nil && s.given.Key == "" && len(r.Problems) == before {
		r.Errorf(s.head.AtKey(), "%s needs %s", item.Key, strings.Join(s.verb.oneOf, " or "))
	}
	return s
}

// field checks a value as far as that can be done without a warehouse.
func (r *reader) field(f literal.Field) {
	switch f.Key {
	case "clock":
		if _, err := moved(time.Time{}, f.Spelling); err != nil {
			r.Errorf(f.At(), "%v", err)
		}
	case "run", "only", "except":
		if before := len(r.Problems); len(r.OneOrMore(f)) == 0 && len(r.Problems) == before {
			r.Errorf(f.At(), "%s names nothing", f.Key)
		}
	case "rows":
		for _, row := range r.List(f) {
			row.Key = "a row"
			r.Is(row, literal.Object)
		}
	case "includeDeps", "fullRefresh":
		r.Bool(f)
	case "matches":
		r.OneOf(f, "fullRefresh")
	case "atMost":
		if f.Kind != literal.Number || f.Number < 0 || f.Number != math.Trunc(f.Number) {
			r.Errorf(f.At(), "atMost must be a whole number of partitions")
		}
	default:
		if r.Is(f, literal.String) && strings.TrimSpace(f.Text) == "" {
			r.Errorf(f.AtKey(), "%s is empty", f.Key)
		}
	}
}

// moved returns the time that a clock step leads to from now.
func moved(now time.Time, text string) (time.Time, error) {
	malformed := errors.New("want a time such as 2024-03-01 06:00, or a step forward such as +1d or +90m")
	rest, forward := strings.CutPrefix(text, "+")
	if !forward {
		if t, ok := civil.ParseClock(text); ok {
			return t, nil
		}
		return now, malformed
	}
	if count, after, ok := strings.Cut(rest, "d"); ok {
		days, err := strconv.ParseUint(count, 10, 16)
		if err != nil {
			return now, malformed
		}
		now, rest = now.AddDate(0, 0, int(days)), after
		if rest == "" {
			return now, nil
		}
	}
	d, err := time.ParseDuration(rest)
	if err != nil || d < 0 {
		return now, malformed
	}
	return now.Add(d), nil
}

// words returns a string, or a list of strings, that has been checked.
func words(f literal.Field) []string { return new(literal.Reader).OneOrMore(f) }

// sqlOf returns SQL that is written in the scenario. All its errors point at its key.
func sqlOf(before string, f literal.Field, after string) diag.Text {
	return diag.Generated(before+strings.TrimRight(f.Text, "; \n")+after, f.AtKey())
}
