package local_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/golden"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local"
)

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
	now := time.Date(2024, time.June, 1, 12, 0, 0, 0, time.UTC)
	w := open(t, local.Options{Path: local.InMemory, Now: func() time.Time { return now }})
	golden.Stories(t, file, func(sql string) string {
		if at := directive(sql, "now:"); at != "" {
			var err error
			if now, err = time.Parse(time.RFC3339, at); err != nil {
				t.Fatal(err)
			}
		}
		return outcome(t, w, sql)
	})
}

func directive(sql, name string) string {
	_, rest, _ := strings.Cut(sql, "-- "+name)
	argument, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(argument)
}

func outcome(t *testing.T, w warehouse.Warehouse, sql string) string {
	var result warehouse.Result
	var text strings.Builder
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // so that an endless script names itself
	defer cancel()
	stats, err := w.Run(ctx, warehouse.Job{SQL: sql, Output: &result, DryRun: strings.Contains(sql, "-- dry run")})
	shows := func(what string) bool { return strings.Contains(directive(sql, "show:"), what) }
	for _, f := range result.Columns {
		if shows("columns") {
			fmt.Fprintf(&text, "column %s %s\n", f.Name, f.Type)
		}
	}
	for _, row := range result.Rows {
		text.WriteString(rowText(row) + "\n")
	}
	if failure, ok := errors.AsType[*warehouse.Error](err); ok {
		line, column := sqltext.LineColumn(sql, failure.Offset)
		message, _, _ := strings.Cut(failure.Message, "\n")
		fmt.Fprintf(&text, "%s at %d:%d: %s\n", failure.Reason, line, column, message)
	} else if err != nil {
		fmt.Fprintf(&text, "error: %v\n", err)
	}
	for _, read := range stats.Reads {
		if shows("reads") {
			fmt.Fprintf(&text, "read %d of %d in %s\n", read.PartitionsRead, read.PartitionsTotal, read.Table)
		}
	}
	for _, write := range stats.Writes {
		if shows("writes") {
			fmt.Fprintf(&text, "%d inserted, %d updated, %d deleted in %s\n",
				write.Inserted, write.Updated, write.Deleted, write.Table)
		}
	}
	if shows("bytes") {
		fmt.Fprintf(&text, "%d bytes processed, %d MiB billed\n", stats.BytesProcessed, stats.BytesBilled>>20)
	}
	if stats.Partial {
		text.WriteString("partial\n")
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
