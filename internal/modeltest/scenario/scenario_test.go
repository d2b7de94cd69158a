package scenario

import (
	"strings"
	"testing"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/warehouse"
)

func parse(text string) (*Scenario, diag.List) { return Parse(diag.NewFile("s.yaml", text)) }

func TestMistakesArePlaced(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "1:1: the scenario checks nothing",
		"steps:\n- clock: +1d":      "1:1: the scenario checks nothing",
		"version: 2":                "1:10: this Tidemark reads scenarios of version 1",
		"- run: all":                "1:1: a scenario must be an object, not a list",
		"steps:\n- run":             "2:3: a step starts with one of",
		"steps:\n- rnu: all":        `2:3: a step has no key "rnu"`,
		"steps:\n- run: []":         "2:8: run names nothing",
		"steps:\n- run:":            "run must be a list, not null",
		"steps:\n- clock: 1/2/2024": "2:10: want a time such as",
		"steps:\n- expect: t":       "2:3: the step expect needs matches or rows",
		"steps:\n- expect: t\n  rows: []\n  csv: a":     "4:3: the step expect has both rows and csv",
		"steps:\n- insert: t\n  rows: [1]":              "3:10: a row must be an object",
		"steps:\n- run: all\n  expect: t":               `3:3: the step run has no key "expect"`,
		"steps:\n- expectReads: t\n  atMost: 1.5":       "3:11: atMost must be a whole number",
		"\uFEFFsteps:\r\n- run: all\r\n  fails: ''\r\n": "3:3: fails is empty",
	} {
		if _, problems := parse(text); len(problems) != 1 || !strings.Contains(problems.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, problems, want)
		}
	}
}

func TestClock(t *testing.T) {
	now := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"+1d": "2024-03-02 00:00:00", "+1d6h": "2024-03-02 06:00:00", "+90m": "2024-03-01 01:30:00",
		"2024-01-05": "2024-01-05 00:00:00", "2024-01-05T09:00:00+09:00": "2024-01-05 00:00:00",
		"+": "", "+-1h": "", "-1d": "", "+1.5d": "", "1d": "",
	} {
		got, err := moved(now, text)
		if (err != nil) != (want == "") || err == nil && got.Format(time.DateTime) != want {
			t.Errorf("%s: got %v, %v, want %q", text, got, err, want)
		}
	}
}

// FuzzStringsSurviveWriting writes a string as --update and --save do, and reads it back.
func FuzzStringsSurviveWriting(f *testing.F) {
	for _, seed := range []string{
		"", " a", "a ", "null", "Null", "~", "true", "007", "1e3", "1_000", ".inf", "NaN", "2024-03-01",
		"a: b", "a, b", "a #b", "*a", "a*", "- a",
		"it's", `"\`, "a\nb", "\t\r\x00\x1b\x7f", "\u2028\u0085\u00a0\ufeff", "潮", "😀",
		"{a}", "<<", "a - b", "a  b", "a ... b",
	} {
		f.Add(seed)
	}
	columns := schema.Schema{{Name: "x", Type: schema.String.Type()}}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		var w Writer
		rows := [][]value.Value{{value.String(text)}}
		w.Insert(catalog.Name{Object: "t"}, warehouse.Result{Columns: columns, Rows: rows})
		w.Run([]string{"t"})
		s, problems := parse(w.Text("d"))
		if len(problems) > 0 {
			t.Fatalf("%q: %v", text, problems)
		}
		var line jsonLines
		line.value(s.steps[0].given.Items[0], schema.StructOf(columns...))
		var row struct{ X *string }
		if err := json.Unmarshal([]byte(line.String()), &row); err != nil || row.X == nil || *row.X != text {
			t.Fatalf("%q came back as %s (%v)", text, line.String(), err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("steps:\n- clock: +1d\n- insert: t\n  rows: [{a: [1, {b: ~}]}]\n- run: [a]\n- expect: t\n  csv: |\n    a\n")
	f.Fuzz(func(t *testing.T, text string) {
		s, problems := parse(text)
		for _, step := range s.steps {
			if len(problems) == 0 && step.verb == nil {
				t.Fatalf("%q has a step that cannot be played", text)
			}
		}
	})
}
