package endtoend

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tidemark/internal/bq/partition"
	"tidemark/internal/engine/impact"
)

var windowQueries = flag.Int("window-queries", 2, "how many sets of sources TestBoundedQueriesGiveTheirRange tries")

// A query that is bounded to a range gives the full query's rows in that range.
// This tries many more queries than histories can.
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
			values := "SELECT DISTINCT CAST(p AS STRING) FROM (" + full.sql + ") WHERE p IS NOT NULL ORDER BY 1"
			for _, row := range w.result(values).Rows {
				named, err := table.Partitioning.Parse(strings.TrimSuffix(fmt.Sprint(row[0]), "+00"), time.UTC)
				if err == nil && q.IntN(5) == 0 {
					rows = rows.Union(table.Partitioning.Align(partition.Of(named)))
				}
			}
			bounded := table.Query(rows).String()
			want := w.rows("SELECT * FROM (" + full.sql + ") WHERE " + table.Partitioning.Condition("p", rows))
			if diff := cmp.Diff(want, w.rows(bounded)); diff != "" {
				t.Errorf("seed %d (-full +bounded):\n%s\n%s\n\n%s", seed, diff, q.createViews(), bounded)
			}
			tried++
			readWhole := func(s *impact.Source) bool { return s.Whole != nil && s.Name.Object != "dim" }
			if len(want) > 0 && !slices.ContainsFunc(table.Sources, readWhole) {
				saved++
			}
		}
	}
	t.Logf("%d queries, of which %d were followed and had rows in their range", tried, saved)
	if saved*4 < tried {
		t.Error("too few were followed for the test to mean much")
	}
}
