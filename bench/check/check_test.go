package main

import (
	"os"
	"path/filepath"
	"testing"

	"tidemark/bench/synthetic"
	"tidemark/internal/bq/catalog"
	"tidemark/internal/check"
	"tidemark/internal/diag"
	"tidemark/internal/project"
	"tidemark/internal/project/schemafile"
)

// checker returns a function that checks a generated project.
func checker(tb testing.TB, models int) func() *check.Report {
	succeed := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	dir := tb.TempDir()
	succeed(synthetic.Write(dir, models))
	p, err := project.Load(tb.Context(), dir, project.Options{})
	succeed(err)
	text, err := os.ReadFile(filepath.Join(dir, schemafile.Name))
	succeed(err)
	tables, err := schemafile.Parse(diag.NewFile(schemafile.Name, string(text)))
	succeed(err)
	return func() *check.Report {
		report, err := check.Project(tb.Context(), p.Graph, check.Options{
			Project: "bench", Lookup: func(name catalog.Name) *catalog.Table { return tables[name] },
		})
		succeed(err)
		return report
	}
}

// A project that is not typed would be quick to check.
func TestGeneratedProjectIsTyped(t *testing.T) {
	if r := checker(t, 30)(); r.Statements != 60 || len(r.Unchecked) > 0 || r.Errors() > 0 {
		t.Errorf("%d statements, of which %v are not typed; %d errors", r.Statements, r.Unchecked, r.Errors())
	}
}

// BenchmarkCheck is for profiling: go test ./bench/check -bench . -cpuprofile cpu.out.
func BenchmarkCheck(b *testing.B) {
	run := checker(b, 1000)
	for b.Loop() {
		run()
	}
}
