package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/partition"
	"tidemark/internal/diag"
	"tidemark/internal/engine/window"
)

func (a *app) adoptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt [DIR] --actions A --through X",
		Short: "Take existing window tables as built up to a date, without computing them",
		Args:  cobra.MaximumNArgs(1),
	}
	flags := a.actionFlags(cmd)
	var through string
	cmd.Flags().Var(parsed("value", storeIn(&through), partitionValue), "through", "the last date, time or integer that is built")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(needsFlag(cmd, "the tables", "actions", "tags"), needsFlag(cmd, "the last day that is built", "through")); err != nil {
			return err
		}
		p, actions, err := flags.selectActions(cmd, projectDir(args))
		if err != nil {
			return err
		}
		configs, err := flags.windowTables(actions)
		if err != nil {
			return err
		}
		return flags.warehouse.use(cmd, siteOf(p), access{writes: true}, func(c *connection) error {
			cmd.PrintErrf("Adopting on the %s.\n", c.label)
			return flags.eachWindow(cmd, c, configs, func(table *window.Table) error {
				last, err := table.Partitioning.Parse(through, zoneOf(p))
				if err != nil {
					return usage(err)
				}
				frozen, err := table.Adopt(cmd.Context(), partition.Of(partition.Range{Lo: partition.Min, Hi: last.Hi}))
				if err != nil {
					return err
				}
				fmt.Fprintf(cmd.OutOrStdout(), "%s is taken as built through %s. The next run computes what comes later; verify checks the rest.\n",
					diag.Printable(table.Action.Target.Short()), through)
				if !frozen.Empty() {
					fmt.Fprintf(cmd.OutOrStdout(), "Its sources no longer reach back far enough for %s, which is frozen.\n", table.Partitioning.Describe(frozen))
				}
				return nil
			})
		})
	}
	return cmd
}
