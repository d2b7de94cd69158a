package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"tidemark/internal/diag/english"
	"tidemark/internal/engine/drift"
	"tidemark/internal/ui/display"
)

func (a *app) schemaDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [DIR]",
		Short: "Show how incremental tables, window tables and archives differ from what fills them",
		Args:  cobra.MaximumNArgs(1),
	}
	flags, format := a.driftFlags(cmd), "text"
	cmd.Flags().Var(choice(&format, "text", "json"), "format", "how to print the differences")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, actions, err := flags.kept(cmd, projectDir(args))
		if err != nil {
			return err
		}
		return flags.warehouse.use(cmd, s, access{}, func(c *connection) (err error) {
			cmd.PrintErrf("Comparing %s on the %s.\n", english.Count(len(actions), "table"), c.label)
			comparisons, unknown := make([]*drift.Comparison, len(actions)), false
			for i, action := range actions {
				if comparisons[i], err = drift.Compare(cmd.Context(), c, action, c.params); err != nil {
					return err
				}
				unknown = unknown || slices.ContainsFunc(comparisons[i].Sides, func(s drift.Side) bool { return s.Err != nil })
			}
			if format == "json" {
				err = display.DriftJSON(cmd.OutOrStdout(), comparisons)
			} else {
				display.Drift(output(cmd.OutOrStdout()), comparisons)
			}
			return cmp.Or(err, failIf(unknown))
		})
	}
	return cmd
}
