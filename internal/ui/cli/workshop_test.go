package cli

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/run"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local"
)

// workshop runs single actions on a warehouse in memory, with the analyzer that the commands use.
type workshop struct {
	t *testing.T
	c *connection
}

func newWorkshop(t *testing.T, setUp string) workshop {
	t.Helper()
	opened, err := local.Open(t.Context(), local.Options{Path: local.InMemory, Project: "demo"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := opened.Close(); err != nil {
			t.Error(err)
		}
	})
	w := workshop{t, &connection{Warehouse: opened, project: "demo"}}
	w.rows(setUp)
	return w
}

func (w workshop) result(sql string) (result warehouse.Result) {
	w.t.Helper()
	if _, err := w.c.Run(w.t.Context(), warehouse.Job{SQL: sql, Output: &result}); err != nil {
		w.t.Fatalf("%v\n%s", err, sql)
	}
	return result
}

// rows runs a script and returns its rows as text, sorted.
func (w workshop) rows(sql string) []string {
	w.t.Helper()
	return textOf(w.result(sql))
}

func textOf(result warehouse.Result) (rows []string) {
	for _, row := range result.Rows {
		rows = append(rows, fmt.Sprint(row))
	}
	slices.Sort(rows)
	return rows
}

func (w workshop) run(action *graph.Action, mode run.Mode, options plan.Options) *run.Result {
	runner := run.Runner{Warehouse: w.c, Mode: mode, Options: options, Analyzer: w.c.analyzer(w.t.Context())}
	return runner.Run(w.t.Context(), []*graph.Action{action}).Results[0]
}

// intercepted is a warehouse whose jobs pass through a function.
type intercepted struct {
	warehouse.Warehouse

	run func(context.Context, warehouse.Job) (warehouse.Stats, error)
}

func (w intercepted) Run(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
	return w.run(ctx, job)
}

func (w workshop) through(run func(context.Context, warehouse.Job) (warehouse.Stats, error)) workshop {
	c := *w.c
	c.Warehouse = intercepted{w.c, run}
	return workshop{w.t, &c}
}

// stories checks a file of cases that are each an input, a line of ----, and what a function makes of the input.
func stories(t *testing.T, path string, tell func(input string) string) {
	t.Helper()
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for story := range strings.SplitSeq(strings.TrimSpace(string(want)), "\n\n") {
		input, _, _ := strings.Cut(story, "\n----")
		got = append(got, input+"\n----\n"+tell(input))
	}
	if flag.Lookup("update").Value.String() == "true" {
		want = []byte(strings.Join(got, "\n"))
		if err := os.WriteFile(path, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(string(want), strings.Join(got, "\n")); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}
