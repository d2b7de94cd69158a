package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/engine/archive"
	"tidemark/internal/engine/window"
	"tidemark/internal/project/graph"
	"tidemark/internal/ui/display"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [DIR]",
		Short: "Show which partitions of window tables are built, stale or missing, and how far archives have come",
		Args:  cobra.MaximumNArgs(1),
	}
	flags, format := a.actionFlags(cmd), "text"
	cmd.Flags().Var(choice(&format, "text", "json"), "format", "the form of the output")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, actions, archives, err := flags.selectWithArchives(cmd, projectDir(args))
		if err != nil {
			return err
		}
		configs, err := flags.windowTables(actions)
		if err != nil && len(archives) == 0 {
			return err
		}
		return flags.warehouse.use(cmd, siteOf(p), access{}, func(c *connection) error {
			cmd.PrintErrf("Looking at the %s.\n", c.label)
			statuses, archivesErr := flags.archiveStatuses(cmd, c, archives)
			surveys, err := flags.surveys(cmd, c, configs)
			err = cmp.Or(err, archivesErr)
			if format == "json" {
				return cmp.Or(display.StatusJSON(cmd.OutOrStdout(), surveys, statuses), err)
			}
			display.ArchiveStatus(output(cmd.OutOrStdout()), statuses, zoneOf(p))
			display.Status(output(cmd.OutOrStdout()), surveys)
			return err
		})
	}
	return cmd
}

// surveys looks at window tables. What is stale in one makes stale what is computed from it.
func (r *runFlags) surveys(cmd *cobra.Command, c *connection, configs []window.Config) (surveys []*window.Survey, err error) {
	err = r.eachWindow(cmd, c, configs, func(table *window.Table) error {
		survey, err := table.Survey()
		if err == nil {
			surveys = append(surveys, survey)
			survey.Foretell()
			printDiagnostics(cmd.ErrOrStderr(), survey.Warnings...)
		}
		return err
	})
	return surveys, err
}

// archiveStatuses looks at archives. One that fails is reported, and holds no other back.
func (r *runFlags) archiveStatuses(cmd *cobra.Command, c *connection, archives []*graph.Action) (statuses []*archive.Status, failure error) {
	for _, action := range archives {
		status, err := archive.Survey(cmd.Context(), c, action, r.options.StateDatasetOrDefault(), r.warehouse.now())
		if err != nil {
			printDiagnostics(cmd.ErrOrStderr(), diag.New(action.Range, "%s: %v", action.Target, err))
			failure = exit(exitFailed)
			continue
		}
		statuses = append(statuses, status)
		printDiagnostics(cmd.ErrOrStderr(), status.Warnings...)
	}
	return statuses, failure
}
