package archive

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/migrate"
	"tidemark/internal/engine/plan"
	"tidemark/internal/sql/build"
)

// upsert copies the window of one source, in one transaction, and yields a summary of what it copied.
func (u *update) upsert(s *source, table *catalog.Table) plan.Script {
	a := u.Action.Archive
	w := writer{
		Archive: a, source: s, fit: migrate.Fit{Table: table, Query: s.chosen},
		window: u.record.Sources[s.String()].window(a.Lookback), kind: daily(s.all, a.TimeColumn).Kind,
	}
	stage := build.Script(
		diag.Plain("DECLARE tidemark_first, tidemark_last "+string(w.kind)),
		build.Format("CREATE TEMP TABLE tidemark_rows%s AS\n%s", diag.Plain(plan.KeyedAs(table).Clause()), w.read()),
		diag.Plain(w.checkKeys()), diag.Plain(w.findRange()))
	step := plan.Transaction(u.Ledger, u.record.String(), stage, diag.Plain(w.merge()), diag.Plain(w.summary())).
		Dropping("tidemark_rows")
	step.Purpose = fmt.Sprintf("upsert %s from %s", w.window, s.Source)
	step.Atomic, step.Independent, step.Answers = true, true, true
	// A dry run has no staged rows, so it prices the two windows.
	step.Trial = plan.Trial{SQL: w.read(), Estimated: true}
	if u.Table != nil {
		stored := "SELECT * FROM " + table.Name.SQL() + "\nWHERE " + w.inWindow("", w.open(""))
		step.Trial.SQL = build.Script(step.Trial.SQL, diag.Plain(stored))
	}
	return step
}

// after returns the progress of a source once an upsert has been committed, given the rows of its summary.
func (p Progress) after(summary [][]value.Value, began time.Time, retention time.Duration) Progress {
	pending := map[value.Date]bool{}
	for _, date := range p.Unfinished { // a day that the source did not show may come back, until it has expired
		pending[date] = retention == 0 || date >= value.DateOf(began.Add(-retention))
	}
	for _, row := range summary {
		newest, ok := row[0].(value.Timestamp)
		if !ok {
			continue
		}
		pending[value.DateOf(newest.UTC())] = row[1] == value.Bool(true)
		if newest.UTC().After(p.Newest) {
			p.Newest = newest.UTC()
		}
	}
	maps.DeleteFunc(pending, func(_ value.Date, unfinished bool) bool { return !unfinished })
	p.LastRun, p.Unfinished = began, slices.Sorted(maps.Keys(pending))
	return p
}
