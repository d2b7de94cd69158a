package endtoend

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
)

var histories = flag.Int("histories", 10, "how many random models TestRewritesLeaveTheSameRows tries")

// layout is a way to partition. Its value turns an integer, hour, into one of the partition column p.
type layout struct {
	kind, partitionBy, value, origin string
	// partition numbers the partition of p.
	partition string
}

var layouts = []layout{
	{"DATE", "p", "DATE '2024-01-29' + DIV(hour, 24)", "DATE '2000-01-01'", "UNIX_DATE(p)"},
	{"DATE", "DATE_TRUNC(p, MONTH)", "DATE '2024-01-01' + hour", "DATE '2000-01-01'", "EXTRACT(MONTH FROM p)"},
	{"TIMESTAMP", "DATE(p)", "TIMESTAMP_SECONDS(1706486400 + hour * 3600)", "TIMESTAMP '2000-01-01'",
		"DIV(UNIX_SECONDS(p), 86400)"},
	{"TIMESTAMP", "TIMESTAMP_TRUNC(p, HOUR)", "TIMESTAMP_SECONDS(1706486400 + hour * 150)", "TIMESTAMP '2000-01-01'",
		"DIV(UNIX_SECONDS(p), 3600)"},
	{"DATETIME", "DATETIME_TRUNC(p, YEAR)", "DATETIME(DATE '2024-01-01' + hour * 15)", "DATETIME '2000-01-01'",
		"EXTRACT(YEAR FROM p)"},
	{"INT64", "RANGE_BUCKET(p, GENERATE_ARRAY(0, 72, 24))", "hour", "-1", "DIV(p, 24)"},
	{"DATETIME", "DATE(p)", "DATETIME(TIMESTAMP_SECONDS(1706486400 + hour * 3600))", "DATETIME '2000-01-01'",
		"UNIX_DATE(DATE(p))"},
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomModel returns an incremental model over raw.source, whose own table is spelled SELF, and
// whether its key fixes its partition.
func randomModel(r *rand.Rand, l layout, style int) (inc graph.Incremental, vouched bool) {
	mark := pick(r,
		"(SELECT MAX(p) FROM SELF)",
		"COALESCE((SELECT MAX(p) FROM SELF), "+l.origin+")",
		"(SELECT IFNULL(MAX(p), "+l.origin+") FROM SELF WHERE n > 2)",
		"(SELECT p FROM SELF WHERE p IS NOT NULL ORDER BY p DESC LIMIT 1)",
		"(SELECT MAX(p) FROM SELF WHERE p < (SELECT MAX(p) FROM SELF))",
		"(SELECT MIN(p) FROM SELF AS old WHERE old.id = source.id)",
	)
	condition := "p " + pick(r, ">", ">=", ">=") + " " + mark
	condition = pick(r, condition, condition+" AND n != 3", condition+" OR p IS NULL", condition+" OR p IS NULL",
		condition+" OR n = 1")
	key := ""
	switch style % 5 {
	case 0:
		inc.Strategy = pick(r, graph.StrategyDefault, graph.StrategyInsertOverwrite)
	case 1:
		key, inc.UniqueKey = "id, p", []string{"id", "p"}
	case 2:
		key, inc.UniqueKey = "id", []string{"id"}
	case 3:
		key, inc.UniqueKey, vouched = "id, part", []string{"id", "part"}, true
	case 4:
		key, inc.UniqueKey = "id, p", []string{"p", "id"}
		inc.UpdatePartitionFilter = pick(r, "p >= (SELECT MAX(p) FROM SELF)", "n < 7")
	}
	query := fmt.Sprintf("SELECT id, p, IFNULL(%s, -1) AS part, n, REPEAT('x', %d) AS note FROM raw.source WHERE %s",
		l.partition, pick(r, 1, 200, 200, 200), condition)
	if key != "" {
		query += " QUALIFY ROW_NUMBER() OVER (PARTITION BY " + key + " ORDER BY serial DESC) = 1"
	}
	inc.Query = diag.Plain(query)
	inc.Pre = []diag.Text{diag.Plain(pick(r, "", "",
		"DELETE SELF WHERE p >= (SELECT MAX(p) FROM SELF)",
		"DECLARE cut DEFAULT (SELECT MAX(p) FROM SELF); DELETE SELF WHERE p = cut OR n = 4",
		"IF (SELECT COUNT(*) FROM SELF) > 9 THEN DELETE SELF WHERE TRUE; END IF",
	))}
	inc.Post = []diag.Text{
		diag.Plain(pick(r, "", "", "UPDATE SELF SET n = n + 1 WHERE id = 1", "INSERT SELF (n) VALUES (@@row_count)")),
	}
	return inc, vouched
}

// arrivals adds rows to raw.source: few ids and hours, so that there are ties, some of them late or NULL.
func arrivals(r *rand.Rand, l layout, round, count int) string {
	orNull := func(n int) string { return pick(r, "NULL", fmt.Sprint(n), fmt.Sprint(n), fmt.Sprint(n), fmt.Sprint(n)) }
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, %s, %s, %d)", round*100+i, orNull(r.IntN(3)), orNull(6*(2*round+r.IntN(8))),
			r.IntN(9))
	}
	return fmt.Sprintf("INSERT raw.source SELECT serial, id, %s, n "+
		"FROM UNNEST(ARRAY<STRUCT<serial INT64, id INT64, hour INT64, n INT64>>[%s])",
		l.value, strings.Join(rows, ", "))
}

// in places a model in a dataset.
func in(dataset string, inc graph.Incremental, partitionBy string) *graph.Action {
	own := strings.NewReplacer("SELF", dataset+".t").Replace
	text := func(sql diag.Text) diag.Text { return diag.Plain(own(sql.String())) }
	inc.Script = graph.Script{
		Pre: []diag.Text{text(inc.Pre[0])}, Query: text(inc.Query), Post: []diag.Text{text(inc.Post[0])},
	}
	inc.UpdatePartitionFilter = own(inc.UpdatePartitionFilter)
	return &graph.Action{
		Kind: graph.KindIncremental, Target: graph.Target{Project: "demo", Dataset: dataset, Name: "t"},
		Table: &graph.Table{Incremental: &inc, PartitionBy: partitionBy},
	}
}

func TestRewritesLeaveTheSameRows(t *testing.T) {
	w := newWorkshop(t, "CREATE SCHEMA raw; CREATE SCHEMA plain; CREATE SCHEMA clever")
	made := map[string]int{}
	for seed := range *histories {
		r, l := rand.New(rand.NewPCG(uint64(seed), 1)), layouts[seed%len(layouts)]
		inc, vouched := randomModel(r, l, seed)
		plain, clever := in("plain", inc, l.partitionBy), in("clever", inc, l.partitionBy)
		first, _, _ := strings.Cut(inc.Query.String(), " WHERE ")
		w.rows(fmt.Sprintf(`DROP TABLE IF EXISTS raw.source; DROP TABLE IF EXISTS plain.t;
			DROP TABLE IF EXISTS clever.t;
			CREATE TABLE raw.source (serial INT64, id INT64, p %s, n INT64) PARTITION BY %s; %s;
			CREATE TABLE plain.t PARTITION BY %[2]s AS %[4]s; CREATE TABLE clever.t COPY plain.t`,
			l.kind, l.partitionBy, arrivals(r, l, 0, pick(r, 0, 8, 8, 8, 8, 8)), first))
		for round := 1; round <= 3; round++ {
			w.rows(arrivals(r, l, round, pick(r, 0, 6, 10)))
			want := w.run(plain, commit.Execute, plan.Options{Literal: true})
			got := w.vouching(vouched).run(clever, commit.Execute, plan.Options{})
			if want.Status != commit.OK || got.Status != commit.OK {
				t.Fatalf("seed %d, round %d: literal %s %s; rewritten %s %s\n%+v", seed, round, want.Status,
					want.Reason, got.Status, got.Reason, inc)
			}
			if diff := cmp.Diff(w.rows("SELECT * FROM plain.t"), w.rows("SELECT * FROM clever.t")); diff != "" {
				t.Fatalf("seed %d, round %d (-literal +rewritten):\n%s\n%s", seed, round, diff,
					got.Plan.Steps[0].Head().SQL)
			}
			for _, rewrite := range slices.DeleteFunc(got.Plan.Rewrites, func(r plan.Rewrite) bool { return !r.Made }) {
				for _, way := range ways {
					if strings.Contains(rewrite.Reason, way) {
						made[way]++
					}
				}
			}
		}
	}
	for _, way := range ways {
		if made[way] == 0 {
			t.Errorf("no history had a rewrite whose reason says %q", way)
		}
	}
	t.Log(made)
}

// ways are parts of the reasons of all the rewrites that can be made.
var ways = []string{"commit together", "evaluated first", "is in the uniqueKey", "keyFixesPartition", "looked up"}
