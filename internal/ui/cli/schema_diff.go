package cli

import (
	"cmp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/diag/english"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/repair"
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
			comparisons, unknown := make([]*repair.Comparison, len(actions)), false
			for i, action := range actions {
				if comparisons[i], err = repair.Compare(cmd.Context(), c.writer(commit.Preview, time.Now).Site.Reader(c), action); err != nil {
					return err
				}
				unknown = unknown || slices.ContainsFunc(comparisons[i].Sides, func(s repair.Side) bool { return s.Err != nil })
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
