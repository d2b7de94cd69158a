package local_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local"
)

// loadOf returns the load into raw.t of a file with some content, under a schema file's text if there is one.
func loadOf(t testing.TB, content, schemaFile string) warehouse.Load {
	t.Helper()
	load := warehouse.Load{Table: catalog.Name{Dataset: "raw", Object: "t"}, Path: filepath.Join(t.TempDir(), "data")}
	if err := os.WriteFile(load.Path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	if schemaFile != "" {
		if err := json.Unmarshal([]byte(schemaFile), &load.Schema); err != nil {
			t.Fatal(err)
		}
	}
	return load
}

func TestLoad(t *testing.T) {
	const (
		table = "CREATE SCHEMA raw; CREATE TABLE raw.t (id INT64 NOT NULL, day DATE, price NUMERIC(5, 2), " +
			"note STRING DEFAULT 'none' NOT NULL) PARTITION BY day"
		all   = "SELECT * FROM raw.t ORDER BY 1"
		count = "SELECT COUNT(*) FROM raw.t"
		parts = "SELECT partition_id, total_rows FROM raw.INFORMATION_SCHEMA.PARTITIONS ORDER BY 1"
	)
	for _, c := range []struct{ name, before, content, schemaFile, partitionBy, refusal, query, want string }{
		{
			name: "nested", content: `{"P":[{"key":"日本","v":{"n":1}},{"Key":"b"}]}` + "\n{}\n",
			schemaFile: `[{"name":"p","type":"RECORD","mode":"REPEATED","fields":[{"name":"key","type":"STRING"},
				{"name":"v","type":"RECORD","fields":[{"name":"n","type":"INTEGER"},
				{"name":"l","type":"FLOAT","mode":"REPEATED"}]}]}]`,
			query: "SELECT TO_JSON_STRING(p) FROM raw.t ORDER BY 1",
			want:  "[]\n" + `[{"key":"日本","v":{"n":1,"l":[]}},{"key":"b","v":null}]`,
		},
		{
			name: "inferred and partitioned", content: "ts\n2024-01-02 03:04:05\n", partitionBy: "DATE(ts)",
			query: parts, want: "20240102 | 1",
		},
		{
			name: "by ingestion time", content: "a\n1\n", partitionBy: "_PARTITIONDATE",
			query: "SELECT a, _PARTITIONDATE = CURRENT_DATE() FROM raw.t", want: "1 | true",
		},
		{name: "no rows", content: "a\n", schemaFile: `[{"name":"a","type":"INT64"}]`, query: count, want: "0"},
		{
			name: "defaults and rounding", before: table, content: "PRICE,id\n1.005,1\n", partitionBy: "day",
			query: all, want: "1 | NULL | 1.01 | none",
		},
		{
			name: "part of the table", before: table, content: "x,1\n",
			schemaFile: `[{"name":"note","type":"STRING"},{"name":"ID","type":"INT64"}]`, query: all,
			want: "1 | NULL | NULL | x",
		},
		{
			name: "a default for each row", content: "a\n1\n2\n",
			schemaFile: `[{"name":"a","type":"INT64"},
				{"name":"u","type":"STRING","defaultValueExpression":"GENERATE_UUID()"}]`,
			query: "SELECT COUNT(DISTINCT u) FROM raw.t", want: "2",
		},
		{
			name: "no default in some rows", before: table, content: `{"id":1}` + "\n" + `{"id":2,"note":"x"}`,
			refusal: "data:1: column note: it is REQUIRED", query: count, want: "0",
		},
		{
			name: "required column absent", before: table, content: "day\n2024-01-01\n",
			refusal: "column id is REQUIRED, and the file does not have it", query: count, want: "0",
		},
		{
			name: "bad last row", before: table, content: "id\n1\nx\n", refusal: "data:3: column id",
			query: count, want: "0",
		},
		{
			name: "another type", before: table, content: "id\n1\n", schemaFile: `[{"name":"id","type":"STRING"}]`,
			refusal: "Field id has changed type from INT64 to STRING",
		},
		{
			name: "another field", before: table, content: "x\n1\n", schemaFile: `[{"name":"x","type":"STRING"}]`,
			refusal: "Cannot add fields (field: x)",
		},
		{
			name: "another partitioning", before: table, content: "id\n1\n", partitionBy: "DATE_TRUNC(day, MONTH)",
			refusal: "Incompatible table partitioning",
		},
		{
			name: "a view", before: "CREATE SCHEMA raw; CREATE VIEW raw.t AS SELECT 1 AS a", content: "a\n1\n",
			refusal: "which has type VIEW",
		},
		{
			name: "bad partitioning", content: "a\n1\n", partitionBy: "DATE(b)",
			refusal: "cannot partition by DATE(b): Unrecognized name: b",
		},
		{
			name: "more than partitioning", content: "a\n1\n", partitionBy: "_PARTITIONDATE CLUSTER BY a",
			refusal: "give one expression",
		},
		{
			name: "bad default", content: "a\n1\n",
			schemaFile: `[{"name":"a","type":"INT64","defaultValueExpression":"(SELECT 1)"}]`,
			refusal:    "the schema of column a is not valid",
		},
		{
			name: "bad limit", content: "a\n1\n", schemaFile: `[{"name":"a","type":"INT64","maxLength":"3"}]`,
			refusal: "the schema of column a is not valid",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := open(t, local.Options{Path: local.InMemory})
			if c.before != "" && outcome(t, w, c.before) != "" {
				t.Fatal("cannot create the table")
			}
			load := loadOf(t, c.content, c.schemaFile)
			load.PartitionBy = c.partitionBy
			_, err := w.Load(t.Context(), load)
			if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
				t.Fatalf("got the error %v, want %q", err, c.refusal)
			}
			if c.query != "" {
				if got := outcome(t, w, c.query); got != c.want+"\n" {
					t.Errorf("got\n%swant\n%s", got, c.want)
				}
			}
		})
	}
}

func TestLoadCreatesTheDatasetOnlyWithTheRows(t *testing.T) {
	w := open(t, local.Options{Path: filepath.Join(t.TempDir(), "w.duckdb"), Location: "EU"})
	load := loadOf(t, "a\n1\nx\n", `[{"name":"a","type":"INT64"}]`)
	_, refused := w.Load(t.Context(), load)
	if _, err := w.Dataset(t.Context(), load.Table); refused == nil || !warehouse.Is(err, warehouse.NotFound) {
		t.Fatalf("after the error %v, looking for the dataset gives %v", refused, err)
	}
	var shares []float64
	load.Schema, load.Progress = nil, func(done float64) { shares = append(shares, done) }
	if n, err := w.Load(t.Context(), load); n != 2 || err != nil {
		t.Fatalf("loaded %d rows: %v", n, err)
	}
	if dataset, err := w.Dataset(t.Context(), load.Table); err != nil || dataset.Location != "EU" {
		t.Errorf("got the dataset %+v: %v", dataset, err)
	}
	if len(shares) < 2 || !slices.IsSorted(shares) || shares[len(shares)-1] != 1 {
		t.Errorf("progress went %v", shares)
	}
}

func TestLoadsNeverConflict(t *testing.T) {
	w := open(t, local.Options{Path: local.InMemory})
	var loads sync.WaitGroup
	for i := range 12 {
		load := loadOf(t, "a\n1\n", "")
		load.Table.Object = fmt.Sprint("t", i%2)
		loads.Go(func() {
			if _, err := w.Load(t.Context(), load); err != nil {
				t.Error(err)
			}
		})
	}
	loads.Wait()
	const count = "SELECT COUNT(*), (SELECT COUNT(*) FROM INFORMATION_SCHEMA.SCHEMATA) FROM `raw.t*`"
	if got := outcome(t, w, count); got != "12 | 1\n" {
		t.Errorf("got rows and datasets:%s", got)
	}
}
