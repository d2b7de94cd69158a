package archive

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
)

// Upsert copies the window of one source, in one transaction.
type Upsert struct {
	Source graph.Source
	// Step yields a summary of what it copied, for Done.
	Step plan.Step

	began     time.Time
	retention time.Duration
}

func (u *Update) newUpsert(s *source, table *catalog.Table, state State) *Upsert {
	a := u.action.Archive
	w := writer{
		Archive: a, source: s, fit: plan.Fit{Table: table, Query: s.chosen},
		window: u.Record.Sources[s.String()].window(a.Lookback), kind: daily(s.all, a.TimeColumn).Kind,
	}
	var script, trial diag.Builder
	script.Plain(fmt.Sprintf("DECLARE tidemark_first, tidemark_last %s;\nCREATE TEMP TABLE tidemark_rows AS\n", w.kind))
	script.Append(w.read())
	script.Plain(";\n" + strings.Join([]string{
		w.checkKeys(), w.findRange(), "BEGIN TRANSACTION", state.Ledger.Claim(), w.merge(), "COMMIT TRANSACTION", w.summary(),
	}, ";\n") + ";")
	trial.Append(w.read()) // a dry run has no staged rows, so it prices the two windows
	if state.Table != nil {
		trial.Plain(";\nSELECT * FROM " + table.Name.SQL() + "\nWHERE " + w.inWindow("", w.open("")))
	}
	return &Upsert{Source: s.Source, began: state.Now.UTC(), retention: s.retention, Step: plan.Step{
		Purpose: fmt.Sprintf("upsert %s from %s", w.window, s.Source),
		SQL:     script.Text(), Claims: true, Trial: trial.Text(), Estimated: true,
	}}
}

// Done notes in the record that an upsert has been committed, given the rows of its summary.
func (u *Update) Done(upsert *Upsert, summary [][]value.Value) {
	progress := u.Record.Sources[upsert.Source.String()]
	pending := map[value.Date]bool{}
	for _, date := range progress.Unfinished { // a day that the source did not show may come back, until it has expired
		pending[date] = upsert.retention == 0 || date >= value.DateOf(upsert.began.Add(-upsert.retention))
	}
	for _, row := range summary {
		newest, ok := row[0].(value.Timestamp)
		if !ok {
			continue
		}
		pending[value.DateOf(newest.UTC())] = row[1] == value.Bool(true)
		if newest.UTC().After(progress.Newest) {
			progress.Newest = newest.UTC()
		}
	}
	maps.DeleteFunc(pending, func(_ value.Date, unfinished bool) bool { return !unfinished })
	progress.LastRun, progress.Unfinished = upsert.began, slices.Sorted(maps.Keys(pending))
	u.Record.Sources[upsert.Source.String()] = progress
}
