package endtoend

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

var incrementalHistories = flag.Int("incremental-histories", 4, "how many histories TestNoRowIsDoubledOrLost plays")

const (
	lastID = "(SELECT IFNULL(MAX(id), 0) FROM mart.t)"
	// No day is deleted that the source has lost, so a row that goes is the engine's fault and not the model's.
	lastDay = `DECLARE since DEFAULT GREATEST(
		(SELECT IFNULL(MAX(p), '2000-01-01') FROM mart.t), (SELECT MIN(p) FROM raw.events)); `
	deleteDay = "DELETE mart.t WHERE p >= since"
)

// increments are ways to add the new rows of raw.events. DDL, a handler and dynamic SQL rule out a transaction.
var increments = []struct{ pre, where, post, key string }{
	{where: "id > " + lastID},
	{pre: lastDay + deleteDay, where: "p >= since"},
	{pre: lastDay + deleteDay + "; CREATE OR REPLACE TABLE plain.audit (n INT64)", where: "p >= since"},
	{pre: lastDay + "BEGIN " + deleteDay, where: "p >= since", post: "EXCEPTION WHEN ERROR THEN RAISE; END"},
	{pre: "DECLARE since DEFAULT " + lastID, where: "id > since"},
	{pre: lastDay, where: "p >= since", key: "id"},
	{pre: lastDay + "BEGIN TRANSACTION; " + deleteDay, where: "p >= since", post: "COMMIT"},
	{pre: lastDay + "EXECUTE IMMEDIATE 'DELETE mart.t WHERE p >= ?' USING since", where: "p >= since"},
}

// eventLog plays random runs of the incremental table mart.t, whose source gains new rows and loses old ones.
type eventLog struct {
	*story

	action *graph.Action
	lastID int
}

// Whatever fails, and wherever another runner gets in, no row is doubled. A row that leaves the table is in a
// snapshot that a message names, and after a run that succeeds the table has every row of the source.
func TestNoRowIsDoubledOrLost(t *testing.T) {
	t.Parallel()
	play(t, *incrementalHistories, func(s *story) {
		const query = "SELECT id, p FROM raw.events"
		way := increments[s.seed%len(increments)]
		e := &eventLog{story: s, action: windowTable("t", "p", query)}
		e.action.Kind, e.action.Table.Incremental = graph.KindIncremental, &graph.Incremental{
			UniqueKey: strings.Fields(way.key),
			Script: graph.Script{
				Pre: []diag.Text{diag.Plain(way.pre)}, Post: []diag.Text{diag.Plain(way.post)},
				Query: diag.Plain(query + " WHERE " + way.where),
			},
		}
		s.note("%+v", way)
		s.do("CREATE SCHEMA raw; CREATE TABLE raw.events (id INT64, p DATE) PARTITION BY p")
		for range 6 {
			e.arrive()
			switch s.dice.IntN(6) {
			case 0:
				s.do("DROP TABLE IF EXISTS " + pick(s.dice, "mart.t", "mart.t", "tidemark.ledger__mart__t"))
			case 1:
				e.expire()
			}
			e.run(2)
		}
		e.run(0)
		s.expectNothingAside()
	}, "turns lost", "failed", "rows in a snapshot")
}

func (e *eventLog) arrive() {
	first := e.lastID + 1
	e.lastID += 2 + e.dice.IntN(4)
	e.do(fmt.Sprintf("INSERT raw.events SELECT id, DATE '2024-01-01' + DIV(id, 3) "+
		"FROM UNNEST(GENERATE_ARRAY(%d, %d)) AS id", first, e.lastID))
}

// expire leaves the source only its latest day.
func (e *eventLog) expire() { e.do("DELETE raw.events WHERE p < (SELECT MAX(p) FROM raw.events)") }

// run may meet a fault or another runner, which may in turn meet them, to some depth.
func (e *eventLog) run(depth int) {
	before, on, faulty := e.contents("mart.t"), e.workshop, false
	var taken []string // by another runner that failed, perhaps after this one had written them
	switch dice := e.dice.IntN(5); {
	case depth == 0 || dice == 0:
	case dice == 1:
		on, faulty = e.faulty(), true
	case dice == 2:
		on, faulty = e.through(e.failAtInsert), true
	default:
		on = e.interrupted(func() {
			e.expectNoneDoubled()
			meanwhile := e.contents("mart.t")
			e.arrive()
			e.run(depth - 1)
			e.expire() // so that what the other runner has written cannot be computed again
			// What the other runner has written, or put in a snapshot, is not for this one to answer for.
			after := e.contents("mart.t")
			taken = missing(meanwhile.rows(), after)
			before.parts = map[string][]string{"": append(missing(before.rows(), meanwhile), after.rows()...)}
		})
	}
	arrived := e.contents("raw.events").rows()
	runner := on.runner(commit.Execute, e.action)
	runner.Options = plan.Options{FullRefresh: depth > 0 && e.dice.IntN(3) == 0}
	result := e.perform(runner, e.action).Results[0]
	now := e.expectNoneDoubled()
	due := e.contents("raw.events").rows()
	due = slices.DeleteFunc(due, func(row string) bool {
		return !slices.Contains(arrived, row) || slices.Contains(taken, row)
	})
	switch lacks := missing(due, now); {
	case result.Status != commit.OK && !faulty:
		e.fail("the run failed")
	case result.Status == commit.OK && len(lacks) > 0:
		e.fail("the table lacks %q", lacks)
	}
	if gone := missing(before.rows(), now); len(gone) > 0 {
		if lost := missing(gone, e.namedSnapshots("t", messages(result))...); len(lost) > 0 {
			e.fail("%q are neither in the table nor in a snapshot that a message names", lost)
		}
		e.count["rows in a snapshot"] += len(gone)
	}
}

// failAtInsert fails a job at the worst place, which a random fault seldom meets: after its DELETE.
func (e *eventLog) failAtInsert(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
	job.SQL = strings.Replace(job.SQL, "INSERT INTO", "SELECT ERROR('injected fault');\nINSERT INTO", 1)
	return e.c.Run(ctx, job)
}

func (e *eventLog) expectNoneDoubled() contents {
	now := e.contents("mart.t")
	if rows := now.rows(); len(slices.Compact(slices.Clone(rows))) < len(rows) {
		e.fail("rows are doubled: %q", rows)
	}
	return now
}

// missing returns those of some rows that none of some tables has.
func missing(rows []string, tables ...contents) []string {
	for _, table := range tables {
		held := table.rows()
		rows = slices.DeleteFunc(rows, func(row string) bool { return slices.Contains(held, row) })
	}
	return rows
}
