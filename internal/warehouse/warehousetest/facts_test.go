package warehousetest

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/bigquery"
)

var (
	realProject = flag.String("project", "",
		"run TestFacts on BigQuery in this project, with application default credentials")
	realLocation = flag.String("location", "US", "where, with -project")
)

// TestFacts plays testdata/facts: what Tidemark relies on although Google does not document it. Without -project it
// runs through the server, and shows only that the local warehouse follows them.
func TestFacts(t *testing.T) {
	dataset := catalog.Name{Dataset: "tidemark_facts_" + rand.Text()}
	options := bigquery.Options{Project: *realProject, Dataset: dataset.Dataset, Location: *realLocation}
	if options.Project == "" {
		options.Project, options.Endpoint, options.NoAuth = "demo", serve(t, nil), true
	}
	w := closing(t, must(bigquery.Open(t.Context(), options))(t))
	rows(t, w, "CREATE SCHEMA "+dataset.SQL()+" OPTIONS (default_table_expiration_days = 1)")
	t.Cleanup(func() {
		must(w.Run(context.WithoutCancel(t.Context()), warehouse.Job{
			SQL: "DROP SCHEMA " + dataset.SQL() + " CASCADE",
		}))(t)
	})
	for block := range strings.SplitSeq(strings.TrimSpace(string(must(os.ReadFile("testdata/facts"))(t))), "\n\n") {
		title, rest, _ := strings.Cut(block, "\n")
		sql, want, _ := strings.Cut(strings.ReplaceAll(rest, "$dataset", dataset.Dataset), "\n=> ")
		t.Run(strings.TrimPrefix(title, "# "), func(t *testing.T) {
			if got := outcome(t, w, sql); !strings.Contains(got, want) {
				t.Errorf("%s\n got %s\nwant %s", sql, got, want)
			}
		})
	}
	t.Run("A write changes the etag", func(t *testing.T) {
		name := catalog.Name{Object: "sink"}
		before := must(w.Table(t.Context(), name))(t)
		rows(t, w, "INSERT sink (n) VALUES (1)")
		if err := w.PatchTable(t.Context(), name,
			warehouse.Patch{Description: new("text"), ETag: before.ETag}); !warehouse.Is(err, warehouse.StaleETag) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("The limit on bytes holds within a script", func(t *testing.T) {
		job := warehouse.Job{
			SQL: "DECLARE k DEFAULT 5; INSERT sink (n) SELECT n FROM days WHERE n > k", MaxBytesBilled: 1,
		}
		if _, err := w.Run(t.Context(), job); !warehouse.Is(err, warehouse.OverLimit) {
			t.Errorf("got %v", err)
		}
	})
}

// outcome runs a script, and describes its error, or its rows, its bytes and its writes.
func outcome(t *testing.T, w warehouse.Warehouse, sql string) string {
	var result warehouse.Result
	stats, err := w.Run(t.Context(), warehouse.Job{SQL: sql, Output: &result})
	if err != nil {
		return "error: " + err.Error()
	}
	text := "rows"
	for _, row := range result.Rows {
		text += " " + value.Text(value.Struct(row))
	}
	text += fmt.Sprintf("; read %d bytes; billed %d MiB;", stats.BytesProcessed, stats.BytesBilled>>20)
	for _, write := range stats.Writes {
		text += fmt.Sprintf(" %s +%d -%d", write.Table.Object, write.Inserted, write.Deleted)
	}
	return text + "."
}
