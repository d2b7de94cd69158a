package local_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

// TestSQL runs the files testdata/*.sqltest, each on a warehouse of its own. Blank lines separate the cases.
// A case is a script, a line of four dashes, and what comes back. Comments in the script can ask for more:
//
//	-- now: 2024-01-02T03:04:05Z   set the clock, from here on
//	-- show: columns reads bytes writes
//	-- dry run
func TestSQL(t *testing.T) {
	files, err := filepath.Glob("testdata/*.sqltest")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".sqltest"), func(t *testing.T) {
			t.Parallel()
			runFile(t, file)
		})
	}
}

func runFile(t *testing.T, file string) {
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2024, time.June, 1, 12, 0, 0, 0, time.UTC)
	w := open(t, local.Options{Path: local.InMemory, Now: func() time.Time { return now }})
	var rewritten []string
	line := 1
	for block := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n\n") {
		sql, want, _ := strings.Cut(block, "\n----")
		if at := directive(sql, "now:"); at != "" {
			if now, err = time.Parse(time.RFC3339, at); err != nil {
				t.Fatal(err)
			}
		}
		got := outcome(t, w, sql)
		if got != want && !*update {
			t.Errorf("%s:%d:\n%s\n---- got%s\n---- want%s", file, line, sql, got, want)
		}
		rewritten, line = append(rewritten, sql+"\n----"+got), line+strings.Count(block, "\n")+2
	}
	if *update {
		if err := os.WriteFile(file, []byte(strings.Join(rewritten, "\n\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func directive(sql, name string) string {
	_, rest, _ := strings.Cut(sql, "-- "+name)
	argument, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(argument)
}

// outcome has a newline before each of its lines.
func outcome(t *testing.T, w warehouse.Warehouse, sql string) string {
	var result warehouse.Result
	var text strings.Builder
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // so that an endless script names itself
	defer cancel()
	stats, err := w.Run(ctx, warehouse.Job{SQL: sql, Output: &result, DryRun: strings.Contains(sql, "-- dry run")})
	shows := func(what string) bool { return strings.Contains(directive(sql, "show:"), what) }
	for _, f := range result.Columns {
		if shows("columns") {
			fmt.Fprintf(&text, "\ncolumn %s %s", f.Name, f.Type)
		}
	}
	for _, row := range result.Rows {
		text.WriteString("\n" + rowText(row))
	}
	if failure, ok := errors.AsType[*warehouse.Error](err); ok {
		line, column := sqltext.LineColumn(sql, failure.Offset)
		message, _, _ := strings.Cut(failure.Message, "\n")
		fmt.Fprintf(&text, "\n%s at %d:%d: %s", failure.Reason, line, column, message)
	} else if err != nil {
		fmt.Fprintf(&text, "\nerror: %v", err)
	}
	for _, read := range stats.Reads {
		if shows("reads") {
			fmt.Fprintf(&text, "\nread %d of %d in %s", read.PartitionsRead, read.PartitionsTotal, read.Table)
		}
	}
	for _, write := range stats.Writes {
		if shows("writes") {
			fmt.Fprintf(&text, "\n%d inserted, %d updated, %d deleted in %s", write.Inserted, write.Updated, write.Deleted, write.Table)
		}
	}
	if shows("bytes") {
		fmt.Fprintf(&text, "\n%d bytes processed, %d MiB billed", stats.BytesProcessed, stats.BytesBilled>>20)
	}
	if stats.Partial {
		text.WriteString("\npartial")
	}
	return text.String()
}

func rowText(row []value.Value) string {
	cells := make([]string, len(row))
	for i, cell := range row {
		if cells[i] = strings.ReplaceAll(value.Text(cell), "\n", `\n`); cells[i] == "" {
			cells[i] = "''"
		}
	}
	return strings.Join(cells, " | ")
}

func open(t testing.TB, options local.Options) *local.Warehouse {
	t.Helper()
	options.Project = "demo"
	w, err := local.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
	return w
}
