package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/partition"
	"tidemark/internal/diag"
	"tidemark/internal/engine/run"
	"tidemark/internal/project"
	"tidemark/internal/project/graph"
)

func (a *app) backfillCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backfill [DIR] --actions A --from X --to Y",
		Short: "Compute a range of window tables again, batch by batch",
		Long: "Compute a range of window tables again, from --from up to but not including --to. Each batch is committed by itself,\n" +
			"and after a kill the same command goes on where it stopped. A table's batch in tidemark.yaml sets their size.",
		Args: cobra.MaximumNArgs(1),
	}
	c, span := &runCommand{runFlags: a.actionFlags(cmd)}, newRangeFlags(cmd)
	f := cmd.Flags()
	f.BoolVar(&c.dryRun, "dry-run", false, "have the warehouse check and price the range; write nothing")
	f.StringVar(&c.reportPath, "report", "", "write each action's outcome to this file as JSON, on failure too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(needsFlag(cmd, "the tables", "actions", "tags"), needsFlag(cmd, "the range", "from", "to")); err != nil {
			return err
		}
		return c.withReport(func() error {
			if err := span.check(); err != nil {
				return err
			}
			p, actions, err := c.selectActions(cmd, projectDir(args))
			if err != nil {
				return err
			}
			if c.backfill, err = c.backfillOf(p, span); err != nil {
				return err
			}
			return c.warehouse.use(cmd, siteOf(p), access{writes: !c.dryRun, chosen: true}, func(conn *connection) error {
				c.warehouseKind = conn.kind
				c.execute(cmd, conn, p, actions)
				return outcome(c.report)
			})
		})
	}
	return cmd
}

// backfillOf gives the range to the tables that are named. Those that --include-deps or --include-dependents add run as usual.
func (c *runCommand) backfillOf(p *project.Project, span *rangeFlags) (*run.Backfill, error) {
	named, err := p.Graph.Select(graph.Selection{Actions: c.selection.Actions, Tags: c.selection.Tags})
	if err != nil {
		return nil, err
	}
	b := &run.Backfill{
		Tables: map[graph.Target]bool{},
		Range:  func(spec partition.Spec) (partition.Set, error) { return span.of(spec, zoneOf(p)) },
	}
	for _, action := range named {
		if !c.hasWindow(action) && action.Assertion == nil {
			return nil, usage(diag.New(action.Range, "%s does not have strategy: window, so it has no ranges to backfill", action.Target.Short()).
				Note("fix", "to redo a hand-written incremental from an earlier date, use run --set NAME=VALUE."))
		}
		b.Tables[action.Target] = true
	}
	return b, nil
}
