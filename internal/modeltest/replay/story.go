package replay

import (
	"fmt"

	"github.com/clipperhouse/displaywidth"

	"tidemark/internal/diag/english"
	"tidemark/internal/modeltest/scenario"
	"tidemark/internal/project/graph"
)

// story tells a failing history, a line to an event.
func (p *replay) story(f failure) []string {
	const shownRows, width = 4, 140
	lines := []string{fmt.Sprintf("the smallest history that goes wrong (%s):", f.name)}
	say := func(format string, args ...any) {
		lines = append(lines, "  "+displaywidth.TruncateString(fmt.Sprintf(format, args...), width, "…"))
	}
	for _, r := range f.history {
		if old := r.revised; old != nil {
			say("%s loses %s", old.source.Name.Short(), scenario.Row(old.source.Schema, old.row))
		}
		for _, d := range deliveries(r.facts) {
			for _, row := range d.rows.Rows[:min(len(d.rows.Rows), shownRows)] {
				say("%s.%s gains %s", d.table.Dataset, d.table.Object, scenario.Row(d.rows.Columns, row))
			}
			if more := len(d.rows.Rows) - shownRows; more > 0 {
				say("and %s", english.LargeCount(more, "more row"))
			}
		}
		say("run at %s", r.clock.Format("2006-01-02 15:04 UTC"))
	}
	if f.failed != "" {
		return append(lines, "the run fails, and a full refresh does not:", "  "+f.failed)
	}
	lines = append(lines, "against a full refresh, "+f.Drift.String()+":")
	for _, line := range f.Lines {
		lines = append(lines, "  "+line)
	}
	return lines
}

// scenario writes a failing history as a scenario, which passes once the model is mended.
func (p *replay) scenario(f failure) string {
	nameOf := func(a *graph.Action) string { return a.Canonical.Dataset + "." + a.Canonical.Name }
	var w scenario.Writer
	for _, s := range p.sources {
		w.Create(s.Table)
	}
	for _, d := range p.firstShards() {
		w.Insert(d.table, d.rows)
	}
	var chain []string
	for _, a := range p.chain {
		chain = append(chain, nameOf(a))
	}
	for _, r := range f.history {
		w.Clock(r.clock)
		if r.revised != nil {
			w.SQL(removal(r.revised))
		}
		for _, d := range deliveries(r.facts) {
			if d.ingested.IsZero() {
				w.Insert(d.table, d.rows)
				continue
			}
			w.Clock(d.ingested)
			w.Insert(d.table, d.rows)
			w.Clock(r.clock)
		}
		w.Run(chain)
	}
	w.ExpectRefresh(nameOf(p.model), p.volatile)
	return w.Text(fmt.Sprintf("Found by a replay of the history %s.", f.name))
}
