package cli

import (
	"github.com/spf13/cobra"

	"tidemark/internal/diag/english"
	"tidemark/internal/engine/commit"
	"tidemark/internal/project/graph"
	"tidemark/internal/ui/display"
	"tidemark/internal/warehouse"
)

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [DIR]",
		Short: "Compare each partition of window tables with the full query",
		Long: "Compare each partition of window tables with the full query, by checksums taken in the warehouse.\n" +
			"With --actions or --tags, other partitioned tables are compared too, incremental ones included.",
		Args: cobra.MaximumNArgs(1),
	}
	flags, span := a.actionFlags(cmd), newRangeFlags(cmd)
	var except []string
	wordsFlag(cmd.Flags(), &except, "except", "columns not to compare, such as a time of loading")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := span.check(); err != nil {
			return err
		}
		p, actions, err := flags.selectActions(cmd, projectDir(args))
		if err != nil {
			return err
		}
		configs, err := someTables(actions, func(action *graph.Action) bool {
			return flags.hasWindow(action) || !flags.selection.IsEmpty() && action.Table != nil && action.Table.PartitionBy != ""
		})
		if err != nil {
			return err
		}
		return flags.warehouse.use(cmd, siteOf(p), access{}, func(c *connection) error {
			cmd.PrintErrf("Verifying %s on the %s.\n", english.Count(len(configs), "table"), c.label)
			runner := flags.runner(c, p, commit.Preview)
			return eachTable(cmd, runner, configs, func(action *graph.Action) error {
				table, err := runner.ObserveWindow(cmd.Context(), action)
				if err != nil {
					return err
				}
				rows, err := span.of(table.Model.Partitioning, zoneOf(p))
				if err != nil {
					return usage(err)
				}
				sql, compared, err := table.Comparison(rows, except)
				if err != nil {
					return err
				}
				result, err := warehouse.Query(cmd.Context(), c, warehouse.Job{SQL: sql.String(), Params: c.params})
				if err != nil {
					return warehouse.Diagnose(err, sql, table.Action.Range)
				}
				display.Verdict(output(cmd.OutOrStdout()), table, compared, table.Differences(result.Rows))
				if len(result.Rows) > 0 {
					return errShown
				}
				return nil
			})
		})
	}
	return cmd
}
