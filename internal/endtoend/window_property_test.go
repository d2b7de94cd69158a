package endtoend

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tidemark/internal/bq/partition"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/run"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
	"tidemark/internal/warehouse"
)

var windowHistories = flag.Int("window-histories", 5, "how many histories TestWindowTablesEqualTheirQueries plays")

// history plays random events around the window table mart.first. In some, mart.second is one that reads it.
type history struct {
	*story
	*queries

	draft  draft
	tables []*graph.Action
}

// After a run that succeeds, a table has the rows and columns that Dataform's rebuild gives it.
// After one that fails, it is as it was, or whole.
func TestWindowTablesEqualTheirQueries(t *testing.T) {
	t.Parallel()
	play(t, *windowHistories, func(s *story) {
		h := &history{story: s, queries: newQueries(s.seed)}
		themes := h.themes()
		theme := s.seed % len(themes)
		h.begin(theme == 0)
		for range 6 {
			for range pick(h.Rand, 1, 1, 1, 2) {
				pick(h.Rand, pick(h.Rand, themes[theme], themes[theme], themes[theme], pick(h.Rand, themes...))...)()
			}
			pick(h.Rand, h.runCleanly, h.runCleanly, h.runCleanly, h.runCleanly, h.runCleanly,
				h.runWithFault, h.runWithFault, h.runBesideAnother, h.runWhileWritten, h.backfill)()
		}
		h.runCleanly()
		h.expectNothingToDo()
	}, "partial updates", "failed", "interruptions")
}

func someBatch(r *rand.Rand) settings.Distance {
	return pick(r, settings.Distance{}, settings.Distance{Time: 96 * time.Hour}, settings.Distance{Count: 8})
}

// begin makes the sources and builds the tables. Only an intricate history has deep queries, which cost more.
func (h *history) begin(intricate bool) {
	h.do(h.setUp())
	h.do("CREATE SCHEMA trial")
	if h.feeds[0].read == "p" {
		h.do("CREATE TABLE trial.s0 COPY raw.s0")
	}
	body := h.relation(h.IntN(2))
	if intricate {
		body = h.relation(1 + h.IntN(3))
	}
	h.do(h.createViews())
	h.draft = draft{body: body, partitionBy: h.partitionBy(body.kind), columns: []string{"p", "k", "n"}}
	h.tables, h.settings.Window = []*graph.Action{nil}, &settings.Window{}
	h.edited()
	if intricate || h.IntN(4) == 0 {
		over := h.project(h.apply(unary, relation{"SELECT p, k, CAST(n AS INT64) AS n FROM mart.first", body.kind}))
		second := windowTable("second", h.partitionBy(over.kind), over.sql)
		second.Dependencies, h.tables = []graph.Target{h.tables[0].Target}, append(h.tables, second)
		h.note("second, by %s: %s", second.Table.PartitionBy, over.sql)
	}
	pick(h.Rand, h.runCleanly, h.runCleanly, h.runCleanly, h.runWithFault, h.runBesideAnother)()
}

func (h *history) runnerOn(on workshop, options plan.Options) *run.Runner {
	runner := on.runner(commit.Execute, h.tables...)
	runner.Options = options
	return runner
}

func (h *history) run(on workshop, options plan.Options) *run.Report {
	return h.perform(h.runnerOn(on, options), h.tables...)
}

func (h *history) someOptions() plan.Options { return plan.Options{FullRefresh: h.IntN(4) == 0} }

func (h *history) expectWhole(report *run.Report) {
	h.t.Helper()
	if !report.Succeeded() {
		h.fail("the run failed")
	}
	for _, table := range h.tables {
		want, got := h.literally(table), h.contents(table.Target.Short())
		h.expectSame(want, got, table.Target.Name+" is not what --literal gives")
		if got.table.PartitionExpiry != want.table.PartitionExpiry {
			h.fail("its partitions expire after %s, not %s", got.table.PartitionExpiry, want.table.PartitionExpiry)
		}
		if len(want.table.Labels) > 0 && !maps.Equal(want.table.Labels, got.table.Labels) {
			h.fail("its post-operation has not run: its labels are %s, not %s", got.table.Labels, want.table.Labels)
		}
	}
}

func (h *history) runCleanly() {
	h.expectWhole(h.run(h.workshop, plan.Options{}))
	h.expectNothingAside()
}

// expectNothingToDo runs once more. Only a script that cannot be followed, which has a warning, is computed again.
func (h *history) expectNothingToDo() {
	for _, result := range h.run(h.workshop, plan.Options{}).Results {
		switch {
		case h.settings.Window == nil || len(result.Warnings) > 0:
			return
		case result.Status == commit.Failed || !result.Plan.Scope.Range.Empty():
			h.fail("with nothing changed, %s is %s: %+v", result.Action.Target, result.Status, result.Plan)
		}
	}
}

func (h *history) runWithFault() {
	var before []contents
	for _, table := range h.tables {
		before = append(before, h.contents(table.Target.Short()))
	}
	report := h.run(h.faulty(), h.someOptions())
	if report.Succeeded() {
		h.expectWhole(report)
		return
	}
	for i, result := range report.Results {
		h.expectOldOrWhole(result.Action, before[i])
	}
}

// expectOldOrWhole allows for what BigQuery cannot commit with the rows: the expiry, and the post-operations.
func (h *history) expectOldOrWhole(action *graph.Action, before contents) {
	now := h.contents(action.Target.Short())
	var expired partition.Set
	is := func(other contents) bool {
		for _, c := range []contents{before, now, other} {
			if c.table != nil {
				expired = expired.Union(inputs.Expired(c.table, h.now()))
			}
		}
		return (now.table == nil) == (other.table == nil) && slices.Equal(now.outside(expired), other.outside(expired))
	}
	early := h.draft
	early.post = ""
	if !is(before) && !is(h.literally(action)) && (h.draft.post != changesRows || !is(h.literally(early.action()))) {
		h.fail("after a failure, %s is neither as it was nor whole:\n%s", action.Target,
			cmp.Diff(before.parts, now.parts))
	}
}

// runBesideAnother lets a source change and another runner finish, in the midst of a run.
// The slower one must not undo that.
func (h *history) runBesideAnother() {
	h.expectWhole(h.run(h.interrupted(func() {
		h.changeRows()
		h.expectWhole(h.run(h.workshop, h.someOptions()))
	}), h.someOptions()))
}

// runWhileWritten changes a source or a table in the midst of a run. The next run must see that.
func (h *history) runWhileWritten() {
	h.run(h.atSomeJob(func(job warehouse.Job) (warehouse.Stats, error) {
		stats, err := h.c.Run(h.t.Context(), job)
		pick(h.Rand, h.writeFromOutside, h.changeRows, h.alterSource, h.alterByHand, h.setExpiryByHand, h.letTimePass)()
		return stats, err
	}), h.someOptions())
	h.runCleanly()
}

// backfill recomputes some days, and may be cut short. What else is stale must stay known.
func (h *history) backfill() {
	runner := h.runnerOn(pick(h.Rand, h.workshop, h.faulty()), plan.Options{})
	runner.Backfill = h.someBackfill(h.tables[0])
	h.perform(runner, h.tables...)
}

// someBackfill asks for three of the generated days.
func (s *story) someBackfill(action *graph.Action) *run.Backfill {
	from := time.Unix(firstSecond, 0).AddDate(0, 0, s.dice.IntN(10)).UTC()
	s.note("backfill from %s", from)
	return &run.Backfill{
		Tables: map[graph.Target]bool{action.Target: true},
		Range: func(spec partition.Spec) (partition.Set, error) {
			first, last := from.Format(time.DateOnly), from.AddDate(0, 0, 2).Format(time.DateOnly)
			if spec.Step > 0 {
				first, last = fmt.Sprint(from.Unix()/86400), fmt.Sprint(from.Unix()/86400+2)
			}
			lo, err := spec.Parse(first, time.UTC)
			hi, _ := spec.Parse(last, time.UTC)
			return partition.Of(partition.Range{Lo: lo.Lo, Hi: hi.Hi}), err
		},
	}
}
