package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tidemark/examples"
	"tidemark/internal/diag"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/parameter"
)

// eventsScript invents the example's events from @first to @last.
const eventsScript = "data/events.sql"

const exampleTour = `Wrote the bookshop example to %s, with 91 days of events in its local warehouse.

Build its tables:
  cd %s
  tidemark run

Let a new day arrive, and see how little the next run reads:
  tidemark query --param first:TIMESTAMP:2024-04-01 --param last:TIMESTAMP:2024-04-01T23:55:00 - < ` + eventsScript + `
  tidemark run

Run its tests:
  tidemark test
`

// writeExample makes dir a copy of the bookshop project, with events in its local warehouse.
func (a *app) writeExample(cmd *cobra.Command, dir string) error {
	if entries, _ := os.ReadDir(dir); slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != ".git" }) {
		return diag.New(diag.Range{}, "%s is not empty", dir).Note("fix", "name a new folder, as in: tidemark init --example bookshop")
	}
	files, err := fs.Sub(examples.Files, "bookshop")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	if err := a.inventEvents(cmd, dir, "2024-01-01", "2024-03-31 23:55:00"); err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), exampleTour, diag.Printable(dir), diag.Printable(shellWord(dir)))
	return err
}

// inventEvents writes to the local warehouse, whichever the environment names.
func (a *app) inventEvents(cmd *cobra.Command, dir, first, last string) error {
	s, err := siteAt(dir)
	if err != nil {
		return err
	}
	sql, err := os.ReadFile(filepath.Join(dir, eventsScript))
	if err != nil {
		return err
	}
	flags := &warehouseFlags{kind: localWarehouse, now: a.now, maxBytes: noLimit}
	for _, text := range []string{"first:TIMESTAMP:" + first, "last:TIMESTAMP:" + last} {
		p, err := parameter.Parse(text)
		if err != nil {
			return err
		}
		flags.params = append(flags.params, p)
	}
	return flags.use(cmd, s, access{writes: true}, func(c *connection) error {
		_, err := c.Run(cmd.Context(), warehouse.Job{SQL: string(sql), Params: c.params})
		return err
	})
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./-]+$`)

// shellWord quotes text, if need be, for pasting into a POSIX shell.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
