package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/run"
	"tidemark/internal/engine/strategy/archive"
	"tidemark/internal/engine/strategy/window"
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
			runner := flags.runner(c, p, commit.Preview)
			statuses, archivesErr := archiveStatuses(cmd, runner, archives)
			surveys, err := surveys(cmd, runner, configs)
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
func surveys(cmd *cobra.Command, runner *run.Runner, tables []*graph.Action) (surveys []*window.Decision, err error) {
	err = eachTable(cmd, runner, tables, func(action *graph.Action) error {
		table, err := runner.ObserveWindow(cmd.Context(), action)
		if err != nil {
			return err
		}
		survey, err := runner.DecideWindow(table)
		if err == nil {
			surveys = append(surveys, survey)
			printDiagnostics(cmd.ErrOrStderr(), survey.Warnings...)
		}
		return err
	})
	return surveys, err
}

// archiveStatuses looks at archives. One that fails is reported, and holds no other back.
func archiveStatuses(cmd *cobra.Command, runner *run.Runner, archives []*graph.Action) (statuses []*archive.Status, failure error) {
	for _, action := range archives {
		status, err := runner.ArchiveStatus(cmd.Context(), action)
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
