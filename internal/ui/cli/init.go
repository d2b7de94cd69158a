package cli

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/project/scaffold"
	"tidemark/internal/workspace"
)

const exampleTour = `Wrote the bookshop example to %s, with 91 days of events in its local warehouse.

Build its tables:
  cd %s
  tidemark run

Let a new day arrive, and see how little the next run reads:
  tidemark query --param first:TIMESTAMP:2024-04-01 --param last:TIMESTAMP:2024-04-01T23:55:00 - < %s
  tidemark run

Run its tests:
  tidemark test
`

func (a *app) initCommand() *cobra.Command {
	c := a.command("init {DIR PROJECT LOCATION | --example DIR}",
		"Start a new project, or write a working example with data")
	c.Example = "  tidemark init shop my-cloud-project US\n  tidemark init --example bookshop"
	c.Args = cobra.RangeArgs(0, 3)
	f, s := c.Flags(), scaffold.Defaults()
	f.StringVar(&s.Project, "default-database", "", "PROJECT, as a flag")
	f.StringVar(&s.Location, "default-location", "", "LOCATION, as a flag")
	iceberg := f.Bool("iceberg", false, "ask for the defaults of Iceberg tables")
	example := f.Bool("example", false, "write a project with models, tests and data, which runs on this machine")
	for _, other := range []string{"default-database", "default-location", "iceberg"} {
		c.MarkFlagsMutuallyExclusive("example", other)
	}
	return c.does(func(context.Context) error {
		if *example {
			return initExample(c)
		}
		if f.NArg() > 1 {
			s.Project = f.Arg(1)
		}
		if f.NArg() > 2 {
			s.Location = f.Arg(2)
		}
		return initEmpty(c, s, *iceberg)
	})
}

func initEmpty(c *command, s scaffold.Settings, iceberg bool) error {
	if s.Project == "" || s.Location == "" {
		return workspace.Misusef("init needs a folder, a Google Cloud project and a location, " +
			"such as: tidemark init shop my-cloud-project US\n" +
			"for an example that needs no account: tidemark init --example bookshop")
	}
	if err := scaffold.CheckVacant(c.dir()); err != nil {
		return err
	}
	if iceberg {
		p := newPrompter(c.Command)
		s.Iceberg.Bucket = p.ask("Bucket for Iceberg tables (empty for none)", "")
		s.Iceberg.Root = p.ask("Root folder in the bucket (empty for _dataform)", "")
		s.Iceberg.Subpath = p.ask("Subpath (empty for DATASET/TABLE)", "")
		s.Iceberg.Connection = p.ask("Connection (empty for DEFAULT)", "")
		if p.err != nil {
			return p.err
		}
	}
	if err := scaffold.Empty(c.dir(), s); err != nil {
		return err
	}
	return c.printf("Started a project in %s. Put SQLX files in %s, then run `tidemark compile`.\n",
		c.dir(), filepath.Join(c.dir(), "definitions"))
}

func initExample(c *command) error {
	if c.Flags().NArg() > 1 {
		return workspace.Misusef("init --example takes only a folder: the example needs no Google Cloud project")
	}
	if err := workspace.WriteExample(c.Context(), c.dir(), c.options.Now); err != nil {
		return err
	}
	return c.printf(exampleTour, diag.Printable(c.dir()), diag.Printable(shellWord(c.dir())), scaffold.EventsScript)
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./-]+$`)

// shellWord quotes text, if need be, for pasting into a POSIX shell.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
