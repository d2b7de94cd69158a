package check

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"tidemark/internal/diag"
	"tidemark/internal/golden"
)

// TestPatterns runs testdata/patterns.txtar, whose last section holds every read and finding of each file.
func TestPatterns(t *testing.T) {
	golden.Archive(t, "testdata/patterns.txtar", func(files []txtar.File) string { return readsAndFindings(t, files) })
}

func readsAndFindings(t *testing.T, files []txtar.File) string {
	var got strings.Builder
	for _, file := range files {
		o := options(t, true)
		var report *Report
		var err error
		if path.Ext(file.Name) == ".sql" {
			report = Files([]*diag.File{diag.NewFile(file.Name, string(file.Data))}, o)
		} else if report, err = recheckOf(t, []txtar.File{file}, o)(nil); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(&got, file.Name)
		for _, r := range report.Reads {
			fmt.Fprintf(&got, "  %s\n", verdictOf(r))
		}
		for _, f := range report.Findings {
			fmt.Fprintf(&got, "  %s\n", f.Rule)
		}
	}
	return got.String()
}

func verdictOf(r Read) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s %s", r.Table.Object, r.Verdict, r.Evidence, r.Values))
}
