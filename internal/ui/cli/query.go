package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/project/source"
	"tidemark/internal/ui/display"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/rows"
)

type queryCommand struct {
	warehouse *warehouseFlags

	format           string
	dryRun, verbatim bool
}

func (a *app) queryCommand() *cobra.Command {
	c := &queryCommand{format: "table"}
	cmd := &cobra.Command{
		Use:   "query [SQL | -]",
		Short: "Run a GoogleSQL script, and print its last result",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			sql, err := readScript(cmd, args)
			if err != nil {
				return err
			}
			here, err := currentSite()
			if err != nil {
				return err
			}
			return c.warehouse.use(cmd, here, access{writes: !c.dryRun && !onlyReads(sql)}, func(conn *connection) error {
				return c.run(cmd, conn, sql)
			})
		},
	}
	c.warehouse = a.warehouseFlags(cmd).withQueries(cmd)
	f := cmd.Flags()
	f.Var(choice(&c.format, "table", "json", "csv"), "format", "how to print the rows (default table)")
	f.BoolVar(&c.dryRun, "dry-run", false, "check and price the script; write nothing")
	f.BoolVar(&c.verbatim, "verbatim", false, "in CSV, put no apostrophe before text that a spreadsheet would take for a formula")
	return cmd
}

// readScript returns the script that is the argument, or else on standard input.
func readScript(cmd *cobra.Command, args []string) (diag.Text, error) {
	name, input := "<stdin>", cmd.InOrStdin()
	if len(args) == 1 && args[0] != "-" {
		name, input = "<query>", strings.NewReader(args[0])
	} else if f, ok := input.(*os.File); ok && len(args) == 0 && isTerminal(f) {
		return diag.Text{}, usageErrorf("give the SQL as an argument, or - to type it in")
	}
	text, err := source.ReadAll(input)
	if err != nil {
		return diag.Text{}, fmt.Errorf("cannot read the script: %w", err)
	}
	if strings.TrimSpace(text) == "" {
		return diag.Text{}, usageErrorf("the script is empty")
	}
	return source.Text(source.Content(diag.NewFile(name, text))), nil
}

// onlyReads reports whether a script is plainly one query, for which no warehouse file need be made.
func onlyReads(sql diag.Text) bool {
	started, ended := false, false
	for t := range sqltext.Tokens(sql.String()) {
		switch {
		case t.Kind == sqltext.Space, t.Kind == sqltext.Comment:
		case ended, !started && !t.Is("SELECT") && !t.Is("WITH") && !t.Is("FROM") && !t.Is("("):
			return false
		default:
			started, ended = true, t.Is(";")
		}
	}
	return true
}

func (c *queryCommand) run(cmd *cobra.Command, conn *connection, sql diag.Text) error {
	stdout := cmd.OutOrStdout()
	csv := rows.NewCSV(stdout)
	csv.Verbatim, csv.Terminal = c.verbatim, isTerminal(stdout)
	out := &countedRows{}
	switch c.format {
	case "json":
		out.Writer = rows.NewJSON(stdout)
	case "csv":
		out.Writer = csv
	default:
		out.Writer = rows.NewTable(stdout)
	}

	began := time.Now()
	stats, err := conn.Run(cmd.Context(), warehouse.Job{SQL: sql.String(), Params: conn.params, DryRun: c.dryRun, Output: out})
	if _, refused := errors.AsType[*warehouse.Error](err); refused {
		return &exitError{failureStatus(warehouse.Is(err, warehouse.Unsupported)), warehouse.Diagnose(err, sql, diag.Range{})}
	}
	if err == nil {
		err = out.End(stats)
	}
	if err != nil {
		return err
	}
	if csv.Defused > 0 {
		printDiagnostics(cmd.ErrOrStderr(), diag.Warn(diag.Range{}, "an apostrophe was put before %s that a spreadsheet would run as a formula",
			english.Count(csv.Defused, "text")).Note("fix", "--verbatim writes every text as it is."))
	}
	display.Query(output(cmd.ErrOrStderr()), display.QueryOutcome{
		HasResult: out.begun, Rows: out.count, DryRun: c.dryRun,
		Stats: stats, Duration: time.Since(began), Warehouse: conn.label, Remark: conn.remark,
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
