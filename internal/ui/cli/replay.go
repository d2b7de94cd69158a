package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/check"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/modeltest/replay"
	"tidemark/internal/modeltest/scenario"
	"tidemark/internal/modeltest/suite"
	"tidemark/internal/project"
	"tidemark/internal/project/graph"
	"tidemark/internal/ui/display"
)

// replayFlags are --replay and the flags that go with it.
type replayFlags struct {
	replay.Options

	on, save bool
}

func newReplayFlags(cmd *cobra.Command) *replayFlags {
	r := &replayFlags{Options: replay.Options{Days: 5, LateDays: 1, Seed: 1}}
	f := cmd.Flags()
	f.BoolVar(&r.on, "replay", false, "feed each incremental model and window table its sources in several histories, and compare it with a full refresh")
	f.BoolVar(&r.save, "save", false, "with --replay, save each smallest failing history as a scenario")
	wordsFlag(f, &r.Histories, "histories", "with --replay, only these of "+strings.Join(replay.Histories(), ", "))
	wordsFlag(f, &r.Arrivals, "arrival", "with --replay, the TABLE.COLUMN that says when a source's rows arrive")
	f.Var(atLeast(1, &r.Days), "days", "with --replay, how many daily runs follow the first (default 5)")
	f.Var(atLeast(1, &r.LateDays), "late-days", "with --replay, how late the late rows are (default 1)")
	f.Var(atLeast(0, &r.Seed), "seed", "with --replay, the seed of generated rows (default 1)")
	return r
}

func (r *replayFlags) checkUsage(cmd *cobra.Command) error {
	for _, name := range []string{"save", "histories", "arrival", "days", "late-days", "seed"} {
		if cmd.Flags().Changed(name) && !r.on {
			return usageErrorf("--%s needs --replay", name)
		}
	}
	for _, name := range r.Histories {
		if !slices.Contains(replay.Histories(), name) {
			return usageErrorf("--histories takes %s, not %q", strings.Join(replay.Histories(), ", "), name)
		}
	}
	return nil
}

func (c *testCommand) runReplays(cmd *cobra.Command, p *project.Project) (err error) {
	if c.selection.Among, err = c.changes.actions(cmd, p); err != nil {
		return err
	}
	models, err := c.selection.apply(p.Graph)
	if err != nil {
		return err
	}
	settings := runFlags{project: c.project, warehouse: c.warehouse}
	if err := settings.configure(p); err != nil {
		return err
	}
	models = slices.DeleteFunc(models, func(a *graph.Action) bool {
		return a.Disabled || a.Kind != graph.KindIncremental && !settings.hasWindow(a)
	})
	if len(models) == 0 && c.selection.Among == nil {
		return errors.New("there is no incremental model or window table to replay")
	}
	saved, err := savedSchemas(p.Dir)
	if err != nil {
		return err
	}
	if c.warehouse.kind == "" && c.warehouse.endpoint == "" {
		c.warehouse.kind = localWarehouse // a test bills nothing unless it is told to
	}
	return c.warehouse.use(cmd, siteOf(p), access{}, func(conn *connection) error {
		cmd.PrintErrf("Replaying %s in memory, on rows from the %s.\n", english.Count(len(models), "model"), conn.label)
		known := newSources(cmd.Context(), nil)
		known.warehouse = conn
		runner := &replay.Runner{
			Options: c.replay.Options, Sandboxes: sandboxes(p, c.project, c.warehouse, conn),
			Warehouse: conn, Configs: settings.configs,
			Sources: func(actions []*graph.Action) ([]*catalog.Table, error) {
				options := c.warehouse.checkOptions(siteOf(p), known)
				options.Lookup = func(name catalog.Name) *catalog.Table { return cmp.Or(known.lookup(name), saved[name]) }
				tables, missing, err := check.Inputs(cmd.Context(), p.Graph, actions, options)
				if err = cmp.Or(err, known.err); err == nil && len(missing) > 0 {
					err = diag.New(diag.Range{}, "%s is neither in the warehouse nor among the saved schemas", missing[0]).
						Note("fix", "copy some of its rows with `tidemark sample`, or save its schema with `tidemark schema pull`.")
				}
				return tables, err
			},
		}
		runner.Tried = display.ReplayProgress(output(cmd.ErrOrStderr()), time.Now().Add(15*time.Second))
		if c.replay.save {
			runner.Save = func(name, text string) (string, error) { return scenario.Save(p.Dir, name, text) }
		}
		if err := runner.CheckArrivals(models, p.Graph); err != nil {
			return usage(err)
		}
		var tests []suite.Test
		for _, model := range models {
			tests = append(tests, runner.Test(p.Graph, model))
		}
		return c.runAll(cmd, tests)
	})
}
