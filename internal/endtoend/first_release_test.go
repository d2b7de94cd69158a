package endtoend

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/project"
	"tidemark/internal/project/graph"
)

// The file has the ledgers and the archive that the first release wrote. The txtar beside it says how it was made.
func TestAWarehouseOfTheFirstReleaseGoesOn(t *testing.T) {
	t.Parallel()
	now := time.Date(2024, 1, 11, 3, 0, 0, 0, time.UTC)
	w := openWorkshop(t, unzipped(t, "testdata/first_release.duckdb.gz"), func() time.Time { return now })
	p := compiled(t, "testdata/first_release.txtar")
	tables, err := p.TableSettings()
	if err != nil {
		t.Fatal(err)
	}
	run := func(actions []*graph.Action) map[string]*commit.Result {
		runner := w.runner(commit.Execute)
		runner.Configs = strategy.Configs(p.Graph, tables)
		results := map[string]*commit.Result{}
		for _, result := range runner.Run(t.Context(), actions).Results {
			if said := messages(result); said != nil {
				t.Errorf("%s is %s, and says %q", result.Action.Target, result.Status, said)
			}
			results[result.Action.Target.Name] = result
		}
		return results
	}
	models := p.Graph.OfKind(graph.KindTable, graph.KindIncremental)
	windows := []string{"daily", "kept", "onward", "declared"}
	expectInserted := func(result *commit.Result, rows int64) {
		t.Helper()
		if written, _ := result.Written(); written.Inserted != rows || written.Deleted != 0 {
			t.Errorf("%s wrote %+v, want %d new rows", result.Action.Target, written, rows)
		}
	}

	results := run(models)
	for _, name := range windows {
		if results[name].Status != commit.Unchanged {
			t.Errorf("with nothing changed, %s is %s", name, results[name].Status)
		}
	}
	expectInserted(results["appended"], 0)

	now = now.AddDate(0, 0, 1)
	w.rows("INSERT raw.fares VALUES ('2024-01-11 06:00:00', 1106, 11)")
	results = run(models)
	for _, name := range windows {
		scope := results[name].Plan.Scope
		if days := scope.Partitioning.Describe(scope.Range); days != "2024-01-11" {
			t.Errorf("%s computed %s, want only the new day", name, days)
		}
		expectInserted(results[name], 1)
	}
	expectInserted(results["appended"], 1)
	archived := run(p.Tidemark.ArchivesIn("demo"))["fares"]
	expectInserted(archived, 1)
	w.expectReads(archived, "fares 2, fares 3") // of the archive and of its source: a day before its newest row

	// A late row for a frozen day must not replace what was built from the rows that have expired.
	w.rows("INSERT raw.fares VALUES ('2024-01-02 12:00:00', 212, 1)")
	kept := p.Graph.Lookup(graph.Target{Project: "demo", Dataset: "mart", Name: "kept"})
	w.settings = tables[kept.Target]
	if result := w.run(kept, commit.Execute, plan.Options{}); result.Status != commit.Unchanged {
		t.Errorf("after a late row for a frozen day, kept is %s", result.Status)
	}

	const takings = "SELECT STRING_AGG(CAST(takings AS STRING), ' ' ORDER BY day) FROM mart."
	w.expect(takings+"daily", "[6 8 10 12 14 16 18 20 11]")
	w.expect(takings+"declared", "[6 8 10 12 14 16 18 20 11]")
	w.expect(takings+"kept", "[2 4 6 8 10 12 14 16 18 20 11]")
	w.expect(takings+"onward", "[6 8 10 12 14 16 36 40 22]")
	w.expect("SELECT COUNT(*), COUNT(DISTINCT id) FROM mart.appended", "[21 21]")
	w.expect("SELECT COUNT(*), COUNT(DISTINCT id) FROM ops.fares", "[21 21]")
}

// unzipped returns the path of a copy that may be written to.
func unzipped(t *testing.T, path string) string {
	t.Helper()
	packed, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(reader)
	path = filepath.Join(t.TempDir(), "warehouse.duckdb")
	if err := errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// compiled returns the project of a txtar.
func compiled(t *testing.T, path string) *project.Project {
	t.Helper()
	files, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := txtar.Write(files, dir); err != nil {
		t.Fatal(err)
	}
	p, err := project.Load(t.Context(), dir, project.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(p.Diagnostics) > 0 {
		t.Fatal(p.Diagnostics)
	}
	return p
}
