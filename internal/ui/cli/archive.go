package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/run"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
	"tidemark/internal/ui/display"
)

func (a *app) archiveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "archive [DIR]",
		Short: "Bring the archives of " + settings.TidemarkFile + " up to date",
		Args:  cobra.MaximumNArgs(1),
	}
	c := &runCommand{runFlags: &runFlags{warehouse: a.warehouseFlags(cmd).withQueries(cmd)}}
	var names []string
	f := cmd.Flags()
	wordsFlag(f, &names, "actions", "only these archives: name or dataset.name, with * for any text")
	f.BoolVar(&c.dryRun, "dry-run", false, "print the steps, their SQL and their bytes; write nothing")
	f.StringVar(&c.reportPath, "report", "", "write each archive's outcome to this file as JSON, on failure too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return c.withReport(func() error { return c.archive(cmd, projectDir(args), names) })
	}
	return cmd
}

func (c *runCommand) archive(cmd *cobra.Command, dir string, names []string) error {
	if cmd.Flags().Changed("actions") && len(names) == 0 {
		return usageErrorf("--actions was given an empty value; leave it out to select every archive")
	}
	s, err := archiveSite(dir)
	if err != nil {
		return err
	}
	actions, err := graph.New(s.archives(c.warehouse)).Select(graph.Selection{Actions: names})
	if err != nil {
		return err
	}
	c.warehouse.location = cmp.Or(c.warehouse.location, regionOf(actions))
	return c.warehouse.use(cmd, s, access{writes: !c.dryRun, chosen: true}, func(conn *connection) error {
		c.warehouseKind = conn.kind
		runner := &run.Runner{
			Writer: conn.writer(commit.Execute, c.warehouse.now), Options: plan.Options{StateDataset: s.tidemark.StateDataset},
			Location: cmp.Or(c.warehouse.location, s.dataform.DefaultLocation), Concurrency: defaultConcurrency,
		}
		stdout := output(cmd.OutOrStdout())
		if c.dryRun {
			cmd.PrintErrf("Planning for the %s.\n", conn.label)
			runner.Mode = commit.Preview
			c.report = runner.Run(cmd.Context(), actions)
			display.Plan(stdout, c.report, conn.remark, onDemandTariff)
			printDiagnostics(cmd.ErrOrStderr(), c.report.Diagnostics()...)
			return outcome(c.report)
		}
		cmd.PrintErrf("Updating %s on the %s.\n", english.Count(len(actions), "archive"), conn.label)
		c.report = showRun(cmd.Context(), cmd, conn, runner, actions)
		return outcome(c.report)
	})
}

// archiveSite reads the settings of a folder that must have archives, and need not be a Dataform project.
func archiveSite(dir string) (site, error) {
	s, err := siteAt(dir)
	if err == nil && len(s.tidemark.Archives) == 0 {
		err = diag.New(diag.Range{}, "%s has no %s with archives", dir, settings.TidemarkFile).
			Note("fix", "to keep the jobs of a project, write there:\narchives:\n  DATASET.TABLE:\n    jobs: {projects: [PROJECT], region: us}")
	}
	return s, err
}
