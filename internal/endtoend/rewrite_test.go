package endtoend

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/golden"
	"tidemark/internal/project/graph"
)

const rewriteTables = `CREATE SCHEMA raw; CREATE SCHEMA mart;
CREATE TABLE raw.log PARTITION BY d AS SELECT DATE '2024-01-01' AS d, 1 AS id, 'a' AS note;
CREATE TABLE raw.shard_20240101 AS SELECT * FROM raw.log;
CREATE TABLE raw.odd PARTITION BY d AS SELECT *, d AS tidemark_bound FROM raw.log;
CREATE VIEW raw.recent AS SELECT * FROM raw.log WHERE d > (SELECT MAX(d) FROM raw.odd);
CREATE FUNCTION raw.same(n INT64) AS (n);
CREATE TABLE mart.t PARTITION BY d AS SELECT * FROM raw.log;
CREATE TABLE mart.wide PARTITION BY d AS SELECT d, id, REPEAT(note, 99) AS note FROM raw.log;
CREATE TABLE mart.flat AS SELECT * FROM raw.log;
CREATE TABLE mart.audit (n INT64)`

// TestRewriteDecisions plans the models of a file.
// Each is some lines of "setting: value", then ---- and the rewrites that bear on it.
func TestRewriteDecisions(t *testing.T) {
	golden.Stories(t, "testdata/rewrites.txt", newWorkshop(t, rewriteTables).decide)
}

func (w workshop) decide(input string) string {
	settings := map[string]string{"table": "t", "query": "SELECT * FROM raw.log"}
	for line := range strings.Lines(input) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		settings[name] = value
	}
	text := func(name string) diag.Text { return diag.Plain(settings[name]) }
	action := &graph.Action{
		Kind: graph.KindIncremental, Target: graph.Target{Project: "demo", Dataset: "mart", Name: settings["table"]},
		Table: &graph.Table{PartitionBy: "d", Incremental: &graph.Incremental{
			Script: graph.Script{
				Pre: []diag.Text{text("pre")}, Query: text("query"), Post: []diag.Text{text("post")},
			},
			UniqueKey: strings.Fields(settings["key"]), UpdatePartitionFilter: settings["filter"],
			Strategy:       graph.Strategy(settings["strategy"]),
			OnSchemaChange: graph.OnSchemaChange(settings["onSchemaChange"]),
		}},
	}
	result := w.vouching(settings["vouched"] == "true").run(action, commit.Preview, plan.Options{})
	var b strings.Builder
	if result.Status != commit.OK {
		fmt.Fprintln(&b, "fails:", result.Reason)
	}
	if result.Plan == nil {
		return b.String()
	}
	show := strings.Fields(settings["show"])
	for _, r := range result.Plan.Rewrites {
		if slices.Contains(show, string(r.Kind)) {
			verdict := "declined"
			if r.Made {
				verdict = "made"
			}
			fmt.Fprintf(&b, "%s: %s\n", verdict, r.Reason)
		}
	}
	if step := result.Plan.Steps[len(result.Plan.Steps)-1].(plan.Script); slices.Contains(show, "sql") {
		fmt.Fprintf(&b, "%s\nsafe to retry: %t\n", step.SQL, step.Atomic)
	}
	return b.String()
}

// A row may move within its partition, even at the ends of its type and in another time zone.
func TestVouchedBoundCoversWholePartitions(t *testing.T) {
	w := newWorkshop(t, "CREATE SCHEMA mart")
	for _, c := range []struct{ partitionBy, early, late string }{
		{"DATE_TRUNC(p, YEAR)", "DATE '9999-01-01'", "DATE '9999-12-31'"},
		{"DATE(p)", "TIMESTAMP '9999-12-31 00:00:00+00'", "TIMESTAMP '9999-12-31 23:59:59.999999+00'"},
		{"TIMESTAMP_TRUNC(p, MONTH)", "TIMESTAMP '2024-02-01 00:00:00+00'",
			"TIMESTAMP '2024-02-29 23:59:59.999999+00'"},
		{"DATETIME_TRUNC(p, HOUR)", "DATETIME '0001-01-01 00:00:00'", "DATETIME '0001-01-01 00:59:59.999999'"},
		{"RANGE_BUCKET(p, GENERATE_ARRAY(0, 100, 10))", "10", "19"},
		{"RANGE_BUCKET(p, GENERATE_ARRAY(0, 100, 10))", "9223372036854775806", "9223372036854775807"},
		{"DATE(p)", "TIMESTAMP(NULL)", "TIMESTAMP(NULL)"},
	} {
		w.rows(fmt.Sprintf("DROP TABLE IF EXISTS mart.t; CREATE TABLE mart.t PARTITION BY %s AS "+
			"SELECT 1 AS id, %s AS p, STRUCT(0 AS a, 0 AS b) AS s", c.partitionBy, c.early))
		for _, p := range []string{c.late, c.early} {
			action := in("mart", graph.Incremental{UniqueKey: []string{"id"}, Script: graph.Script{
				Pre: []diag.Text{diag.Plain("SET @@time_zone = 'America/Lima'")}, Post: []diag.Text{{}},
				Query: diag.Plain("SELECT 1 AS id, " + p + " AS p, (1, 2) AS s"),
			}}, c.partitionBy)
			result := w.vouching(true).run(action, commit.Execute, plan.Options{})
			if written, _ := result.Written(); result.Status != commit.OK || !result.Plan.Rewritten() ||
				written.Updated != 1 || written.Inserted != 0 {
				t.Errorf("moving to %s under %s: %s %s, %+v, %+v", p, c.partitionBy, result.Status, result.Reason,
					written, result.Plan)
			}
		}
	}
}
