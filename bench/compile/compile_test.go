package main

import (
	"io"
	"testing"

	"tidemark/internal/project"
	"tidemark/internal/project/graph"
)

func compile(tb testing.TB, dir string) *project.Project {
	p, err := project.Load(tb.Context(), dir, project.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	if len(p.Diagnostics) > 0 {
		tb.Fatal(p.Diagnostics)
	}
	return p
}

func TestGeneratedProjectCompiles(t *testing.T) {
	dir := t.TempDir()
	if err := generate(dir, 30); err != nil {
		t.Fatal(err)
	}
	g := compile(t, dir).Graph
	for kind, want := range map[graph.Kind]int{
		graph.KindIncremental: 6, graph.KindTable: 9, graph.KindView: 15, graph.KindAssertion: 12,
	} {
		if got := len(g.OfKind(kind)); got != want {
			t.Errorf("%d actions of kind %s, want %d", got, kind, want)
		}
	}
}

// BenchmarkCompile is for profiling: go test ./bench/compile -bench . -cpuprofile cpu.out.
func BenchmarkCompile(b *testing.B) {
	dir := b.TempDir()
	if err := generate(dir, 5000); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		if err := compile(b, dir).WriteJSON(io.Discard, func(*graph.Action) bool { return true }); err != nil {
			b.Fatal(err)
		}
	}
}
