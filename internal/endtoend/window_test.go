package endtoend

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/strategy/window"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
	"tidemark/internal/warehouse"
)

func windowTable(name, partitionBy, query string) *graph.Action {
	return &graph.Action{
		Kind: graph.KindTable, Target: graph.Target{Project: "demo", Dataset: "mart", Name: name},
		Table: &graph.Table{Full: graph.Script{Query: diag.Plain(query)}, PartitionBy: partitionBy},
	}
}

func (w workshop) keep(action *graph.Action) *commit.Result {
	w.t.Helper()
	result := w.windowed().run(action, commit.Execute, plan.Options{})
	if result.Status == commit.Failed {
		w.t.Fatal(result.Reason)
	}
	if diff := cmp.Diff(w.rows(action.Table.Full.Query.String()),
		w.rows("SELECT * FROM mart."+action.Target.Name)); diff != "" {
		w.t.Fatalf("(-query +table):\n%s", diff)
	}
	return result
}

// streamed is a warehouse on which raw.log has a streaming buffer.
type streamed struct{ warehouse.Warehouse }

func (w streamed) Table(ctx context.Context, name catalog.Name) (*catalog.Table, error) {
	table, err := w.Warehouse.Table(ctx, name)
	if err == nil && name.Object == "log" {
		buffered := *table
		buffered.Streaming, table = time.Now(), &buffered
	}
	return table, err
}

func TestAStreamingBufferIsAlwaysAChange(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, "CREATE SCHEMA raw; CREATE TABLE raw.log PARTITION BY d AS "+
		"SELECT CURRENT_DATE() - n AS d FROM UNNEST([0, 30, 60]) AS n")
	action := windowTable("t", "d", "SELECT d FROM raw.log")
	w.keep(action)
	streaming := w.on(streamed{w.c})
	// Its rows are read once more when it is gone, since that need not show in the metadata.
	for i, on := range []workshop{streaming, streaming, w} {
		if written, _ := on.keep(action).Written(); written.Inserted != 1 {
			t.Errorf("run %d wrote %+v, want today's row", i, written)
		}
	}
	if result := w.keep(action); result.Status != commit.Unchanged {
		t.Errorf("with no buffer the table is %s", result.Status)
	}
}

func TestMorePartitionsThanOneStatementMayChange(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, "CREATE SCHEMA raw; CREATE TABLE raw.span AS SELECT 4100 AS days")
	action := windowTable("t", "d",
		"SELECT DATE '2000-01-01' + n AS d FROM raw.span, UNNEST(GENERATE_ARRAY(1, days)) AS n")
	w.keep(action)
	w.rows("UPDATE raw.span SET days = 9000 WHERE TRUE")
	w.keep(action)
}

func TestAChangedFunctionIsAChangedModel(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, rewriteTables)
	action := windowTable("kept", "d", "SELECT d, raw.same(id) AS id FROM raw.log")
	w.keep(action)
	w.rows("CREATE OR REPLACE FUNCTION raw.same(n INT64) AS (n + 1)")
	w.keep(action)
}

func TestMoreRangesThanOneScriptCanName(t *testing.T) {
	t.Parallel()
	const hours = "INSERT raw.log SELECT TIMESTAMP_SECONDS(3600 * n) FROM UNNEST(GENERATE_ARRAY(0, 3000, %d)) AS n"
	w := newWorkshop(t, "CREATE SCHEMA raw; CREATE TABLE raw.log (ts TIMESTAMP) PARTITION BY "+
		"TIMESTAMP_TRUNC(ts, HOUR); "+fmt.Sprintf(hours, 100))
	action := windowTable("t", "TIMESTAMP_TRUNC(ts, HOUR)",
		strings.Repeat("SELECT ts FROM raw.log UNION ALL ", 5)+"SELECT ts FROM raw.log")
	w.keep(action)
	w.rows(fmt.Sprintf(hours, 2))
	table, err := w.observe(action)
	if err != nil {
		t.Fatal(err)
	}
	decision, err := window.Decide(table)
	if err != nil {
		t.Fatal(err)
	}
	if ranges := len(decision.Stale.Ranges()); ranges != 750 || !decision.Stale.Covers(decision.Causes[0].Range) {
		t.Errorf("1,501 changed hours became %d ranges: %s", ranges, table.Model.Partitioning.Describe(decision.Stale))
	}
}

func TestAMappingThatIsNewOrNarrowerIsCheckedAgainstOldRows(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, `CREATE SCHEMA raw; CREATE TABLE raw.clicks (arrived DATE, p DATE) PARTITION BY arrived;
		INSERT raw.clicks VALUES ('2024-01-01', '2024-01-01'), ('2024-01-09', '2024-01-01')`)
	action := windowTable("t", "p", "SELECT p, COUNT(*) AS n FROM raw.clicks GROUP BY p")
	w.keep(action)
	expect := func(days int, forward bool, want commit.Status) {
		t.Helper()
		late := settings.Source{Name: "clicks", Column: "arrived", After: inDays(days)}
		w.settings.Window = &settings.Window{Forward: forward, Sources: []settings.Source{late}}
		result := w.run(action, commit.Execute, plan.Options{})
		if result.Status != want || want == commit.Failed && !strings.Contains(result.Reason, "does not hold") {
			t.Errorf("after: %dd, forward: %t: %s %s, want %s", days, forward, result.Status, result.Reason, want)
		}
	}
	expect(3, false, commit.Failed)
	expect(8, true, commit.OK)
	expect(9, false, commit.Unchanged)
	expect(3, true, commit.Failed)
	w.rows("DELETE raw.clicks WHERE arrived != p")
	expect(3, false, commit.OK)
	w.expect("SELECT n FROM mart.t", "[1]")
}
