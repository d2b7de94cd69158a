package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/project/source"
	"tidemark/internal/ui/display"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/rows"
	"tidemark/internal/workspace"
)

type queryCommand struct {
	*command

	format           string
	dryRun, verbatim bool
}

func (a *app) queryCommand() *cobra.Command {
	c := &queryCommand{format: "table", command: a.command("query [SQL | -]",
		"Run a GoogleSQL script, and print its last result", queryFlags)}
	f := c.Flags()
	f.Var(choice(&c.format, "table", "json", "csv"), "format", "how to print the rows (default table)")
	f.BoolVar(&c.dryRun, "dry-run", false, "check and price the script; write nothing")
	f.BoolVar(&c.verbatim, "verbatim", false,
		"in CSV, put no apostrophe before text that a spreadsheet would take for a formula")
	return c.does(func(ctx context.Context) error {
		sql, err := readScript(f.Args(), c.InOrStdin())
		if err != nil {
			return err
		}
		here, err := workspace.Folder(".", c.options)
		if err != nil {
			return err
		}
		need := workspace.Access{Writes: !c.dryRun && !workspace.OnlyReads(sql.String())}
		return here.Use(ctx, need, func(w *workspace.Workspace) error { return c.query(w, sql) })
	})
}

// readScript returns the script that is the argument, or else on standard input.
func readScript(args []string, input io.Reader) (diag.Text, error) {
	name := "<stdin>"
	if len(args) == 1 && args[0] != "-" {
		name, input = "<query>", strings.NewReader(args[0])
	} else if f, ok := input.(*os.File); ok && len(args) == 0 && isTerminal(f) {
		return diag.Text{}, workspace.Misusef("give the SQL as an argument, or - to type it in")
	}
	text, err := source.ReadAll(input)
	if err != nil {
		return diag.Text{}, fmt.Errorf("cannot read the script: %w", err)
	}
	if strings.TrimSpace(text) == "" {
		return diag.Text{}, workspace.Misusef("the script is empty")
	}
	return source.Text(source.Content(diag.NewFile(name, text))), nil
}

func (c *queryCommand) query(w *workspace.Workspace, sql diag.Text) error {
	stdout, csv, out := c.OutOrStdout(), c.csv(), &countedRows{}
	csv.Verbatim = c.verbatim
	switch c.format {
	case "json":
		out.Writer = rows.NewJSON(stdout)
	case "csv":
		out.Writer = csv
	default:
		out.Writer = rows.NewTable(stdout)
	}

	began := time.Now()
	stats, err := w.Query(c.Context(), warehouse.Job{SQL: sql.String(), DryRun: c.dryRun, Output: out})
	if _, refused := errors.AsType[*warehouse.Error](err); refused {
		status := failureStatus(warehouse.Is(err, warehouse.Unsupported))
		return &exitError{status, warehouse.Diagnose(err, sql, diag.Range{})}
	}
	if err == nil {
		err = out.End(stats)
	}
	if err != nil {
		return err
	}
	if csv.Defused > 0 {
		c.diagnose(diag.Warn(diag.Range{}, "an apostrophe was put before %s that a spreadsheet would run as a formula",
			english.Count(csv.Defused, "text")).Note("fix", "--verbatim writes every text as it is."))
	}
	display.Query(c.stderr(), display.QueryOutcome{
		HasResult: out.begun, Rows: out.count, DryRun: c.dryRun,
		Stats: stats, Duration: time.Since(began), Warehouse: w.Label, Remark: w.Remark,
	})
	return nil
}

// countedRows counts the rows on their way to a writer.
type countedRows struct {
	rows.Writer

	begun bool
	count int64
}

func (c *countedRows) Begin(columns schema.Schema) error {
	c.begun = true
	return c.Writer.Begin(columns)
}

func (c *countedRows) Row(row []value.Value) error {
	c.count++
	return c.Writer.Row(row)
}
