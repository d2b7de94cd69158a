package cli

import (
	"github.com/spf13/cobra"

	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/run"
	"tidemark/internal/project"
	"tidemark/internal/project/graph"
	"tidemark/internal/ui/display"
)

func (a *app) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [DIR]",
		Short: "Show what run and archive would do, why, its SQL and its bytes; write nothing",
		Args:  cobra.MaximumNArgs(1),
	}
	flags := a.runFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print the plan as Dataform's JSON, without prices")
	tariff := onDemandTariff
	cmd.Flags().Var(parsed("dollars", storeIn(&tariff), parseTariff), "price-per-tib", "what a TiB billed costs (default 6.25)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, actions, archives, err := flags.selectWithArchives(cmd, projectDir(args))
		if err != nil {
			return err
		}
		return flags.warehouse.use(cmd, siteOf(p), access{}, func(c *connection) error {
			cmd.PrintErrf("Planning for the %s.\n", c.label)
			if *asJSON {
				if len(archives) > 0 {
					cmd.PrintErrln("Dataform's JSON has no place for archives, so they are left out.")
				}
				_, err := flags.printPlanJSON(cmd, c, p, actions)
				return err
			}
			report := flags.runner(c, p, commit.Preview).Run(cmd.Context(), append(actions, archives...))
			display.Plan(output(cmd.OutOrStdout()), report, c.remark, tariff)
			printDiagnostics(cmd.ErrOrStderr(), report.Diagnostics()...)
			return outcome(report)
		})
	}
	return cmd
}

func (r *runFlags) printPlanJSON(cmd *cobra.Command, c *connection, p *project.Project, actions []*graph.Action) (*run.Report, error) {
	report := r.runner(c, p, commit.PlanOnly).Run(cmd.Context(), actions)
	printDiagnostics(cmd.ErrOrStderr(), report.Diagnostics()...)
	if err := display.ExecutionGraphJSON(cmd.OutOrStdout(), &p.Dataform, r.selection.Selection, r.options, report); err != nil {
		return report, err
	}
	return report, outcome(report)
}
