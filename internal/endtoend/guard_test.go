package endtoend

import (
	"context"
	"slices"
	"strings"
	"testing"

	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

func appending(pre, post string) *graph.Action {
	return in("mart", graph.Incremental{Script: graph.Script{
		Pre: []diag.Text{diag.Plain(pre)}, Query: diag.Plain("SELECT d, id + 1 AS id, note FROM raw.log"), Post: []diag.Text{diag.Plain(post)},
	}}, "d")
}

func TestARunThatIsOvertakenWritesNothingAndPlansAgain(t *testing.T) {
	w := newWorkshop(t, rewriteTables)
	for name, action := range map[string]*graph.Action{
		"one statement":          appending("", ""),
		"an added transaction":   appending("DELETE mart.t WHERE id = 9", ""),
		"its own transaction":    appending("BEGIN TRANSACTION", "COMMIT"),
		"DDL between the writes": appending("DELETE mart.t WHERE id = 9; CREATE TABLE IF NOT EXISTS mart.x (n INT64)", ""),
		"a handler":              appending("BEGIN SELECT 1", "EXCEPTION WHEN ERROR THEN RAISE; END"),
	} {
		w.rows("DELETE mart.t WHERE id = 2")
		var afterLosing []string
		slow := w.through(func(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
			if afterLosing != nil || !strings.Contains(job.SQL, "INSERT") {
				return w.c.Run(ctx, job)
			}
			w.run(action, commit.Execute, plan.Options{})
			stats, err := w.c.Run(ctx, job)
			afterLosing = w.rows("SELECT COUNTIF(id = 2) FROM mart.t")
			return stats, err
		})
		result := slow.run(action, commit.Execute, plan.Options{})
		if result.Status != commit.OK || result.Overtaken != 1 || !slices.Equal(afterLosing, []string{"[1]"}) {
			t.Errorf("%s: %s %s, overtaken %d times, with %v new rows after the first attempt", name, result.Status, result.Reason, result.Overtaken, afterLosing)
		}
	}
}

func TestWithoutALedger(t *testing.T) {
	w := newWorkshop(t, rewriteTables+"; CREATE SCHEMA abroad OPTIONS (location = 'EU')")
	denied := w.through(func(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
		if strings.Contains(job.SQL, "ledger") {
			return warehouse.Stats{}, warehouse.Errorf(warehouse.AccessDenied, "Access Denied: bigquery.datasets.create")
		}
		return w.c.Run(ctx, job)
	})
	for cause, result := range map[string]*commit.Result{
		"bigquery.datasets.create": denied.run(appending("", ""), commit.Execute, plan.Options{}),
		"demo.abroad is in EU":     w.run(appending("", ""), commit.Execute, plan.Options{StateDataset: "abroad"}),
	} {
		if written, _ := result.Written(); written.Inserted != 1 || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0].Message, cause) {
			t.Errorf("want a row, and a warning of %q; got %s %s, %+v, %v", cause, result.Status, result.Reason, written, result.Warnings)
		}
	}

	w.run(appending("", ""), commit.Execute, plan.Options{})
	w.rows("UPDATE tidemark.ledger__mart__t SET version = 2 WHERE TRUE")
	if result := w.run(appending("", ""), commit.Execute, plan.Options{}); !strings.Contains(result.Reason, "has format version 2") {
		t.Errorf("a newer ledger gave %s: %s", result.Status, result.Reason)
	}
}
