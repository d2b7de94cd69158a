package display

import (
	"fmt"
	"strings"
	"time"

	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/warehouse"
)

// QueryOutcome is what is known of a script once it has run.
type QueryOutcome struct {
	HasResult bool
	Rows      int64 // in its result
	DryRun    bool
	Stats     warehouse.Stats
	Duration  time.Duration
	Warehouse string
	Remark    string // qualifies the byte counts
}

// Query writes the lines that follow a script's result.
func Query(out Output, q QueryOutcome) {
	var lines []string
	for _, w := range q.Stats.Writes {
		lines = append(lines, w.Table.Short()+": "+changes(w))
	}
	what := "Done"
	if q.DryRun {
		what = "Dry run"
	} else if q.HasResult {
		what = english.LargeCount(q.Rows, "row")
	}
	lines = append(lines,
		fmt.Sprintf("%s in %s, on the %s", what, Duration(q.Duration), q.Warehouse),
		strings.TrimSuffix(Cost(q.Stats)+q.Remark+"; "+partitionsRead(q.Stats), "; "))
	for _, line := range lines {
		fmt.Fprintln(out, out.paint(faint, diag.Printable(line)))
	}
}
