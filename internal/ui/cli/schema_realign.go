package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/repair"
	"tidemark/internal/engine/run"
	"tidemark/internal/project/graph"
	"tidemark/internal/ui/display"
)

func (a *app) schemaRealignCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "realign [DIR] --actions NAME",
		Short: "Rewrite a table into its source's column order, for those who insert by position",
		Args:  cobra.MaximumNArgs(1),
	}
	flags := a.driftFlags(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would be rewritten; write nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(flags.names) == 0 {
			return usageErrorf("say which tables to rewrite, with --actions; tidemark schema diff shows those that differ")
		}
		s, actions, err := flags.kept(cmd, projectDir(args))
		if err != nil {
			return err
		}
		for _, action := range actions {
			if w := flags.tables[action.Target].Window; w != nil && (w.Forward || w.KeepHistory) {
				return diag.New(flags.tables[action.Target].At, "%s cannot be realigned: it holds rows that its query may no longer give", action.Target).
					Note("why", "To the next run a rewritten window table is one that something else wrote to, so it would compute them again.").
					Note("fix", "give the job that needs the order a view, or name the columns in its INSERT.")
			}
		}
		return flags.warehouse.use(cmd, s, access{chosen: true}, func(c *connection) error {
			cmd.PrintErrf("Realigning %s on the %s.\n", english.Count(len(actions), "table"), c.label)
			for _, action := range actions {
				if err := realign(cmd, s.runner(c, flags.warehouse.now), action, *dryRun); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return cmd
}

func realign(cmd *cobra.Command, runner *run.Runner, action *graph.Action, dryRun bool) error {
	compared, err := repair.Compare(cmd.Context(), runner.Site.Reader(runner.Warehouse), action)
	if err != nil {
		return err
	}
	table := compared.Table
	if table == nil {
		return fmt.Errorf("%s has not been built, so there is nothing to realign", action.Target)
	}
	aligned, warnings, err := compared.Aligned()
	if err != nil {
		return err
	}
	printDiagnostics(cmd.ErrOrStderr(), warnings...)
	what := fmt.Sprintf("%s (%s) in the order of %s", english.LargeCount(table.Rows, "row"), display.Bytes(table.Bytes), compared.Sides[0].Name)
	switch {
	case len(schema.Diff(table.Schema, aligned)) == 0:
		what = "already in the order of " + compared.Sides[0].Name
	case dryRun:
		what = "would rewrite " + what
	default:
		if result := runner.Apply(cmd.Context(), action, repair.Realignment{Table: table, Aligned: aligned}); result.Cause != nil {
			return result.Cause
		}
		snapshot := plan.SnapshotName(table, runner.Options.StateDatasetOrDefault())
		what = fmt.Sprintf("rewrote %s; the old table is kept in %s", what, snapshot)
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), diag.Printable(table.Name.String()+": "+what))
	return err
}
