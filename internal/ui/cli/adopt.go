package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/partition"
	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/strategy/window"
	"tidemark/internal/project/graph"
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
			runner := flags.runner(c, p, commit.Execute)
			adoption := window.Adoption{Built: func(spec partition.Spec) (partition.Set, error) {
				last, err := spec.Parse(through, zoneOf(p))
				if err != nil {
					return partition.Set{}, usage(err)
				}
				return partition.Of(partition.Range{Lo: partition.Min, Hi: last.Hi}), nil
			}}
			return eachTable(cmd, runner, configs, func(action *graph.Action) error {
				table := runner.Apply(cmd.Context(), action, adoption)
				if table.Cause != nil {
					return table.Cause
				}
				frozen := table.Plan.Scope.Range
				fmt.Fprintf(cmd.OutOrStdout(), "%s is taken as built through %s. The next run computes what comes later; verify checks the rest.\n",
					diag.Printable(table.Action.Target.Short()), through)
				if !frozen.Empty() {
					fmt.Fprintf(cmd.OutOrStdout(), "Its sources no longer reach back far enough for %s, which is frozen.\n", table.Plan.Scope.Partitioning.Describe(frozen))
				}
				return nil
			})
		})
	}
	return cmd
}
