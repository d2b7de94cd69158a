package endtoend

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tidemark/internal/bq/partition"
	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/impact"
	"tidemark/internal/engine/run"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

var (
	windowHistories = flag.Int("window-histories", 3, "how many histories TestWindowTablesEqualTheirQueries plays")
	windowQueries   = flag.Int("window-queries", 2, "for how many sets of sources TestBoundedQueriesGiveTheirRange makes queries")
	firstSeed       = flag.Int("window-seed", 0, "the first seed of those tests")
)

func windowTable(name, partitionBy, query string) *graph.Action {
	return &graph.Action{
		Kind: graph.KindTable, Target: graph.Target{Project: "demo", Dataset: "mart", Name: name},
		Table: &graph.Table{Full: graph.Script{Query: diag.Plain(query)}, PartitionBy: partitionBy},
	}
}

// A query that is bounded to a range gives the full query's rows in that range. This tries many more queries than histories can.
func TestBoundedQueriesGiveTheirRange(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, "CREATE SCHEMA mart")
	tried, saved := 0, 0
	for seed := *firstSeed; seed < *firstSeed+*windowQueries; seed++ {
		q := newQueries(seed)
		w.rows(q.setUp())
		for range 10 {
			q.views = nil
			full := q.relation(1 + q.IntN(4))
			w.rows(q.createViews())
			action := windowTable("t", q.partitionBy(full.kind), full.sql)
			observed, err := w.observe(action)
			if err != nil {
				t.Fatalf("seed %d: %v\n%s", seed, err, full.sql)
			}
			table := observed.Model
			rows := partition.Set{Null: q.IntN(4) == 0}
			for _, row := range w.result("SELECT DISTINCT CAST(p AS STRING) FROM (" + full.sql + ") WHERE p IS NOT NULL ORDER BY 1").Rows {
				if named, err := table.Partitioning.Parse(strings.TrimSuffix(fmt.Sprint(row[0]), "+00"), time.UTC); err == nil && q.IntN(5) == 0 {
					rows = rows.Union(table.Partitioning.Align(partition.Of(named)))
				}
			}
			bounded := table.Query(rows).String()
			want := w.rows("SELECT * FROM (" + full.sql + ") WHERE " + table.Partitioning.Condition("p", rows))
			if diff := cmp.Diff(want, w.rows(bounded)); diff != "" {
				t.Errorf("seed %d (-full +bounded):\n%s\n%s\n\n%s", seed, diff, q.createViews(), bounded)
			}
			tried++
			if len(want) > 0 && !slices.ContainsFunc(table.Sources, func(s *impact.Source) bool { return s.Whole != nil && s.Name.Object != "dim" }) {
				saved++
			}
		}
	}
	t.Logf("%d queries, of which %d were followed and had rows in their range", tried, saved)
	if saved*4 < tried {
		t.Error("too few were followed for the test to mean much")
	}
}

// history plays random events around two window tables, of which the second reads the first.
type history struct {
	workshop
	*queries

	tables []*graph.Action
	kind   string // of the first table's p
	log    []string
	count  map[string]int
}

// After a run that succeeds, a table equals its full query. After one that fails, it is as it was, or whole.
func TestWindowTablesEqualTheirQueries(t *testing.T) {
	t.Parallel()
	count := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*windowHistories; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			q := newQueries(seed)
			h := &history{workshop: newWorkshop(t, "CREATE SCHEMA mart"), queries: q, count: count}
			h.begin()
			for range 6 {
				h.event()
				pick(q.Rand, h.runCleanly, h.runCleanly, h.runWithFault, h.runWithFault, h.runBesideAnother, h.runWhileWritten, h.backfill)()
			}
			h.runCleanly()
			for _, result := range h.run(h.workshop, nil).Results {
				if result.Status != commit.Unchanged {
					h.fail("with nothing changed, %s is %s: %+v", result.Action.Target, result.Status, result.Plan.Scope.Causes)
				}
			}
		})
	}
	t.Log(count)
	if count["partial updates"] == 0 || count["failed runs"] == 0 {
		t.Error("the histories should have partial updates and failed runs")
	}
}

func (h *history) fail(format string, args ...any) {
	h.t.Helper()
	h.t.Fatalf("%s\n\n%s", fmt.Sprintf(format, args...), strings.Join(h.log, ";\n"))
}

func (h *history) do(script string) {
	h.t.Helper()
	h.log = append(h.log, script)
	h.rows(script)
}

func (h *history) begin() {
	h.do(h.setUp())
	first := h.relation(1 + h.IntN(3))
	h.do(h.createViews())
	second := h.project(h.apply(unary, relation{"SELECT * FROM mart.first", first.kind}))
	h.kind, h.tables = first.kind, []*graph.Action{
		windowTable("first", h.partitionBy(first.kind), first.sql), windowTable("second", h.partitionBy(second.kind), second.sql),
	}
	h.tables[1].Dependencies = []graph.Target{h.tables[0].Target}
	for _, table := range h.tables {
		h.log = append(h.log, fmt.Sprintf("-- %s, by %s: %s", table.Target.Name, table.Table.PartitionBy, table.Table.Full.Query))
	}
	pick(h.Rand, h.runCleanly, h.runCleanly, h.runCleanly, h.runWithFault, h.runBesideAnother)()
}

func (h *history) event() {
	switch dice := h.IntN(14); {
	case dice == 0:
		changed := h.as(h.kind, h.relation(1+h.IntN(2)))
		h.do(h.createViews())
		h.tables[0].Table.Full.Query, h.log = diag.Plain(changed.sql), append(h.log, "-- first is now "+changed.sql)
		h.count["model changes"]++
	case dice == 1 && len(h.views) > 0:
		h.views[0] = "SELECT p, k, n + 1 AS n FROM (" + h.views[0] + ")"
		h.do(h.createViews())
		h.count["model changes"]++
	case dice == 2:
		h.do("DROP TABLE IF EXISTS " + pick(h.Rand, "tidemark.ledger__mart__first", "tidemark.ledger__mart__second", "mart.first"))
		h.count["losses"]++
	case dice < 5:
		h.writeFromOutside()
	default:
		h.do(h.change())
		h.count["source changes"]++
	}
}

func (h *history) writeFromOutside() {
	if table := pick(h.Rand, h.tables...); h.stored(table) != nil {
		h.do(strings.ReplaceAll(pick(h.Rand,
			"DELETE SELF WHERE p = (SELECT MIN(p) FROM SELF)",
			"UPDATE SELF SET n = -1 WHERE p = (SELECT MAX(p) FROM SELF)",
			"INSERT SELF SELECT MAX(p), 7, 7 FROM SELF",
			"INSERT SELF (k) VALUES (7)",
			"TRUNCATE TABLE SELF",
		), "SELF", "mart."+table.Target.Name))
		h.count["outside writes"]++
	}
}

// stored returns a table's rows, or nil if it is not there.
func (h *history) stored(table *graph.Action) []string {
	var result warehouse.Result
	if _, err := h.c.Run(h.t.Context(), warehouse.Job{SQL: "SELECT * FROM mart." + table.Target.Name, Output: &result}); warehouse.Is(err, warehouse.NotFound) {
		return nil
	}
	return append(textOf(result), "")
}

func (h *history) computed(table *graph.Action) []string {
	return append(h.rows(table.Table.Full.Query.String()), "")
}

func (h *history) run(on workshop, backfill *run.Backfill) *run.Report {
	runner := on.windowed().runner(commit.Execute, h.tables...)
	runner.Backfill = backfill
	report := runner.Run(h.t.Context(), h.tables)
	for _, result := range report.Results {
		line := fmt.Sprintf("-- ran %s: %s %s", result.Action.Target.Name, result.Status, result.Reason)
		if result.Status == commit.OK && result.Plan.Scope != nil {
			work := result.Plan.Scope
			line += work.Partitioning.Describe(work.Range)
			if !work.Range.Covers(partition.All()) {
				h.count["partial updates"]++
			}
		}
		h.log = append(h.log, line)
		h.count["turns lost"] += result.Overtaken
	}
	h.count["runs"]++
	return report
}

func (h *history) expectWhole(report *run.Report) {
	h.t.Helper()
	if !report.Succeeded() {
		h.fail("the run failed")
	}
	for _, table := range h.tables {
		if diff := cmp.Diff(h.computed(table), h.stored(table)); diff != "" {
			h.fail("%s (-query +table):\n%s", table.Target, diff)
		}
	}
}

func (h *history) runCleanly() { h.expectWhole(h.run(h.workshop, nil)) }

// at returns a warehouse on which one job, chosen at random, is left to a function. Those that write are likelier.
func (h *history) at(do func(context.Context, warehouse.Job) (warehouse.Stats, error)) workshop {
	left, writesOnly := 1+h.IntN(10), h.IntN(2) == 0
	if writesOnly {
		left = 1 + h.IntN(2)
	}
	return h.through(func(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
		if !job.DryRun && (!writesOnly || strings.Contains(job.SQL, "COMMIT")) {
			left--
			if left == 0 {
				h.log = append(h.log, fmt.Sprintf("-- at %.60q", job.SQL))
				return do(ctx, job)
			}
		}
		return h.c.Run(ctx, job)
	})
}

func (h *history) faulty() workshop {
	return h.at(func(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
		statements := strings.SplitAfter(job.SQL, ";\n")
		job.SQL = strings.Join(statements[:h.IntN(len(statements)+1)], "") // a job that ends early is rolled back
		h.log = append(h.log, fmt.Sprintf("-- the reply is lost, after %d of %d statements", strings.Count(job.SQL, ";\n"), len(statements)))
		if job.SQL != "" {
			_, _ = h.c.Run(ctx, job)
		}
		return warehouse.Stats{}, errors.New("injected fault")
	})
}

func (h *history) runWithFault() {
	before := [][]string{h.stored(h.tables[0]), h.stored(h.tables[1])}
	report := h.run(h.faulty(), nil)
	if report.Succeeded() {
		h.expectWhole(report)
		return
	}
	h.count["failed runs"]++
	for i, table := range h.tables {
		if now := h.stored(table); !slices.Equal(now, before[i]) && !slices.Equal(now, h.computed(table)) {
			h.fail("after a failure, %s is neither as it was nor whole:\n%s", table.Target, cmp.Diff(before[i], now))
		}
	}
}

// runBesideAnother lets a source change and another runner finish, in the midst of a run. The slower one must not undo that.
func (h *history) runBesideAnother() {
	h.expectWhole(h.run(h.at(func(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
		h.do(h.change())
		h.runCleanly()
		h.count["concurrent runs"]++
		return h.c.Run(ctx, job)
	}), nil))
}

// runWhileWritten changes a source or a table in the midst of a run. The next run must see that.
func (h *history) runWhileWritten() {
	h.run(h.at(func(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
		stats, err := h.c.Run(ctx, job)
		pick(h.Rand, h.writeFromOutside, func() { h.do(h.change()) })()
		h.count["writes during a run"]++
		return stats, err
	}), nil)
	h.runCleanly()
}

// backfill recomputes some days, and may be cut short. What else is stale must stay known.
func (h *history) backfill() {
	from := time.Unix(firstSecond, 0).AddDate(0, 0, h.IntN(10)).UTC()
	h.log = append(h.log, "-- backfill from "+from.String())
	h.run(pick(h.Rand, h.workshop, h.faulty()), &run.Backfill{
		Tables: map[graph.Target]bool{h.tables[0].Target: true},
		Range: func(spec partition.Spec) (partition.Set, error) {
			first, last := from.Format(time.DateOnly), from.AddDate(0, 0, 2).Format(time.DateOnly)
			if h.kind == "INT64" {
				first, last = fmt.Sprint(from.Unix()/86400), fmt.Sprint(from.Unix()/86400+2)
			}
			lo, err := spec.Parse(first, time.UTC)
			hi, _ := spec.Parse(last, time.UTC)
			return partition.Of(partition.Range{Lo: lo.Lo, Hi: hi.Hi}), err
		},
	})
	h.count["backfills"]++
}
