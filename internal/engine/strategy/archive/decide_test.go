package archive

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/ledger"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/golden"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

// TestDecisions plans an archive of raw.web and raw.app, on 2024-02-01. Each line of a story in testdata gives
// the columns of the archive or of a source, the record of the last run, or a source's refusal.
func TestDecisions(t *testing.T) {
	golden.Stories(t, "testdata/decisions.txt", func(story string) string {
		subject, sources := arrange(story)
		u, err := decide(subject, sources)
		if err != nil {
			return "stops: " + err.Error() + "\n"
		}
		var told strings.Builder
		for _, warning := range u.Warnings {
			fmt.Fprintln(&told, "warning:", warning.Message)
		}
		for _, step := range u.Steps {
			fmt.Fprintln(&told, "step:", step.Head().Purpose)
		}
		if u.Failure != nil {
			fmt.Fprintln(&told, "fails:", diag.From(u.Failure).Message)
		}
		return told.String()
	})
}

func arrange(story string) (s strategy.Subject, sources []*source) {
	a := &graph.Archive{TimeColumn: "at", Key: []string{"id"}, Lookback: 2 * day}
	s.Action = &graph.Action{Target: graph.Target{Project: "p", Dataset: "ops", Name: "kept"}, Archive: a}
	s.Dataset, s.Ledger, s.Now = &catalog.Dataset{}, &ledger.Ledger{}, time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC)
	for line := range strings.Lines(story) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		columns := schema.Schema{{Name: "at", Type: schema.Timestamp.Type()}}
		for field := range strings.FieldsSeq(rest) {
			column, kind, _ := strings.Cut(field, ":")
			columns = append(columns, schema.Field{Name: column, Type: schema.Kind(kind).Type()})
		}
		switch name {
		case "archive":
			s.Table = &catalog.Table{Name: s.Name(), Kind: catalog.BaseTable, Schema: columns}
		case "record":
			fresh, _ := readRecord(s)
			s.Ledger.Record = strings.ReplaceAll(rest, "SETTINGS", fresh.Settings)
		case "web", "app":
			named := graph.Source{Target: graph.Target{Project: "p", Dataset: "raw", Name: name}}
			one := &source{Source: named, all: columns, chosen: columns, retention: 30 * day}
			if rest == "denied" {
				one.err = warehouse.Errorf(warehouse.AccessDenied, "Access Denied")
			}
			a.Sources, sources = append(a.Sources, named), append(sources, one)
		}
	}
	return s, sources
}

func TestProgressKeepsTheDaysThatAreUnfinished(t *testing.T) {
	noon := func(day int) time.Time { return time.Date(2024, 1, day, 12, 0, 0, 0, time.UTC) }
	row := func(day int, unfinished bool) []value.Value {
		return []value.Value{value.Timestamp(noon(day).UnixMicro()), value.Bool(unfinished)}
	}
	before := Progress{Unfinished: []value.Date{value.DateOf(noon(1)), value.DateOf(noon(12)), value.DateOf(noon(14))}}
	// The 1st has expired, the 12th was not seen, and the 14th is finished.
	got := before.after([][]value.Value{row(14, false), row(19, true)}, noon(20), 10*day)
	want := []value.Date{value.DateOf(noon(12)), value.DateOf(noon(19))}
	if !slices.Equal(got.Unfinished, want) || !got.Newest.Equal(noon(19)) || !got.LastRun.Equal(noon(20)) {
		t.Errorf("%+v", got)
	}
}
