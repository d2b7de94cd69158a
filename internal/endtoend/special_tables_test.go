package endtoend

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

// redescribed is a warehouse in which one table is of a kind that only BigQuery has.
type redescribed struct {
	warehouse.Warehouse

	object string
	edit   func(*catalog.Table)
}

func (r redescribed) Table(ctx context.Context, name catalog.Name) (*catalog.Table, error) {
	table, err := r.Warehouse.Table(ctx, name)
	if err == nil && name.Object == r.object {
		r.edit(table)
	}
	return table, err
}

func iceberg(t *catalog.Table)   { t.Special = catalog.Iceberg }
func captured(t *catalog.Table)  { t.Special, t.Streaming = catalog.Captured, time.Now() }
func buffering(t *catalog.Table) { t.Streaming = time.Now() }

func merging(query string) *graph.Action {
	action := dailyTable(query)
	action.Kind = graph.KindIncremental
	action.Table.Incremental = &graph.Incremental{Script: action.Table.Full, UniqueKey: []string{"d"}}
	return action
}

func scriptOf(result *commit.Result) string {
	var all strings.Builder
	for _, step := range result.Plan.Steps {
		all.WriteString(step.Head().SQL.String())
	}
	return all.String()
}

func TestTheLeaseStandsInWhereATransactionWouldDoHarm(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, twoDays+`CREATE TABLE mart.t PARTITION BY d AS FROM raw.log;
		CREATE MATERIALIZED VIEW raw.sums AS SELECT d, SUM(n) AS n FROM raw.log GROUP BY d`)
	history := merging("FROM raw.log")
	history.Table.AdditionalOptions = []graph.Pair{{Key: "enable_change_history", Value: "TRUE"}}
	appending := func(query string) *graph.Action {
		action := merging(query)
		action.Table.Incremental.UniqueKey = nil
		return action
	}
	for name, c := range map[string]struct {
		action *graph.Action
		edit   func(*catalog.Table)
		leased bool
	}{
		"a plain merge":              {action: merging("FROM raw.log")},
		"a view staged before":       {action: merging("FROM raw.sums")},
		"an append to a stream":      {action: appending("FROM raw.log"), edit: buffering},
		"a materialized view":        {action: appending("FROM raw.sums"), leased: true},
		"APPENDS":                    {action: appending("SELECT d, n FROM APPENDS(TABLE raw.log)"), leased: true},
		"change history":             {action: history, leased: true},
		"Iceberg":                    {action: merging("FROM raw.log"), edit: iceberg, leased: true},
		"a merge into streamed rows": {action: merging("FROM raw.log"), edit: buffering, leased: true},
	} {
		on := w
		if c.edit != nil {
			on = w.on(redescribed{w.c, "t", c.edit})
		}
		sql := scriptOf(on.run(c.action, commit.Preview, plan.Options{}))
		if strings.Contains(sql, "BEGIN TRANSACTION") == c.leased || !strings.Contains(sql, "ledger__mart__t") {
			t.Errorf("%s:\n%s", name, sql)
		}
	}
}

func TestASourceWhoseStampsLagIsReadInFull(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]func(*catalog.Table){"Iceberg": iceberg, "change data capture": captured} {
		w := newWorkshop(t, twoDays).windowed()
		w = w.on(redescribed{w.c, "log", edit})
		w.builds(dailyTable("FROM raw.log"))
		if written, _ := w.builds(dailyTable("FROM raw.log")).Stats.Written(martT); written.Inserted != 2 {
			t.Errorf("%s: %d rows were computed again", name, written.Inserted)
		}
	}
}

func TestANewDescriptionOfADimensionChangesNoRow(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, twoDays+`CREATE TABLE raw.older AS SELECT 40 AS c, 50 AS a;
		CREATE TABLE raw.rate AS SELECT 10 AS a, 20 AS b`).windowed()
	action := dailyTable("SELECT d, n * a AS n FROM raw.log, raw.rate")
	w.builds(action)
	for i, c := range []struct {
		change string
		method plan.Method
		want   []string
	}{
		{"", plan.Keep, []string{"[10]", "[20]"}},
		{"UPDATE raw.rate SET a = 30 WHERE TRUE", plan.Recompute, []string{"[30]", "[60]"}},
		{"", plan.Keep, []string{"[30]", "[60]"}},
		{`ALTER TABLE raw.rate RENAME COLUMN a TO c; ALTER TABLE raw.rate RENAME COLUMN b TO a`,
			plan.Recompute, []string{"[20]", "[40]"}},
		{"DROP TABLE raw.rate; ALTER TABLE raw.older RENAME TO rate", plan.Recompute, []string{"[100]", "[50]"}},
	} {
		w.rows(fmt.Sprintf("ALTER TABLE raw.rate SET OPTIONS (description = 'draft %d'); %s", i, c.change))
		if result := w.builds(action); result.Plan.Method != c.method {
			t.Errorf("after %q: %v", c.change, result.Plan.Method)
		}
		w.expect("SELECT n FROM mart.t", c.want...)
	}
}

func TestRecursionStaysAtTheTopOfEveryStatement(t *testing.T) {
	t.Parallel()
	const query = `WITH RECURSIVE r AS (SELECT 1 AS k UNION ALL SELECT k + 1 FROM r WHERE k < 2)
		SELECT d, SUM(n * k) AS n FROM raw.log, r GROUP BY d`
	appending := merging(query)
	appending.Table.Incremental.UniqueKey, appending.Table.Incremental.Where = nil, diag.Plain("d > '2024-01-03'")
	keyed := merging(query)
	keyed.Table.Incremental.Where = appending.Table.Incremental.Where
	for name, action := range map[string]*graph.Action{
		"window": dailyTable(query), "append": appending, "merge": keyed,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, twoDays).windowed()
			w.builds(action)
			w.rows("INSERT raw.log VALUES ('2024-01-04', 3)")
			if err := w.run(action, commit.DryRun, plan.Options{}).Cause; err != nil {
				t.Error(err)
			}
			if written, _ := w.builds(action).Stats.Written(martT); written.Inserted != 1 {
				t.Errorf("%d rows were inserted", written.Inserted)
			}
			w.expect("SELECT n FROM mart.t", "[3]", "[6]", "[9]")
		})
	}
}

func TestAnArchiveShedsTheExpiryOfItsDataset(t *testing.T) {
	t.Parallel()
	k := newKeeper(t)
	const expiry = "partition_expiration_days = 5"
	k.rows("ALTER SCHEMA ops SET OPTIONS (default_table_expiration_days = 5, default_" + expiry + ")")
	for _, before := range []string{"", "ALTER TABLE ops.kept SET OPTIONS (" + expiry +
		", expiration_timestamp = CURRENT_TIMESTAMP() + INTERVAL 4 DAY); DELETE ops.kept WHERE TRUE"} {
		k.rows("SELECT 1; " + before)
		if result := k.through(k.c); result.Cause != nil || len(result.Warnings) > 0 {
			t.Fatal(result.Cause, result.Warnings)
		}
		k.expect("SELECT COUNT(*) FROM ops.kept", "[31]")
		k.expect("SELECT COUNT(*) FROM ops.INFORMATION_SCHEMA.TABLE_OPTIONS", "[0]")
	}
}

func TestNewRowsWithNoDayDoNotHideThatKeptOnesHaveGone(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, `CREATE SCHEMA raw; CREATE TABLE raw.log
		PARTITION BY RANGE_BUCKET(n, GENERATE_ARRAY(20000, 20010, 1)) AS SELECT n FROM UNNEST([1, 20001, 20002]) AS n`).
		windowed()
	w.settings.Window.KeepHistory = true
	action := dailyTable("SELECT DATE_FROM_UNIX_DATE(n) AS d FROM raw.log")
	w.builds(action)
	w.rows("DELETE raw.log WHERE n = 1; INSERT raw.log VALUES (20020), (20021)")
	if w.builds(action); len(w.snapshots()) != 1 {
		t.Error("a day was lost with no snapshot")
	}
}
