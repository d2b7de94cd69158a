package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"tidemark/internal/diag/english"
	"tidemark/internal/modeltest/replay"
	"tidemark/internal/ui/display"
	"tidemark/internal/workspace"
)

func replayFlags(c *command) *replay.Options {
	f, o := c.Flags(), &replay.Options{Days: 5, LateDays: 1, Seed: 1}
	f.BoolVar(&o.Save, "save", false, "with --replay, save each smallest failing history as a scenario")
	wordsFlag(f, &o.Histories, "histories", "with --replay, only these of "+strings.Join(replay.Histories(), ", "))
	wordsFlag(f, &o.Arrivals, "arrival", "with --replay, the TABLE.COLUMN that says when a source's rows arrive")
	f.Var(atLeast(1, &o.Days), "days", "with --replay, how many daily runs follow the first (default 5)")
	f.Var(atLeast(1, &o.LateDays), "late-days", "with --replay, how late the late rows are (default 1)")
	f.Var(atLeast(0, &o.Seed), "seed", "with --replay, the seed of generated rows (default 1)")
	return o
}

func (c *testCommand) checkReplayFlags(replaying bool, o replay.Options) error {
	for _, name := range []string{"save", "histories", "arrival", "days", "late-days", "seed"} {
		if c.Flags().Changed(name) && !replaying {
			return workspace.Misusef("--%s needs --replay", name)
		}
	}
	for _, name := range o.Histories {
		if !slices.Contains(replay.Histories(), name) {
			return workspace.Misusef("--histories takes %s, not %q", strings.Join(replay.Histories(), ", "), name)
		}
	}
	return nil
}

func (c *testCommand) replay(ctx context.Context, o replay.Options) error {
	c.options.Warehouse.DefaultToLocal()
	p, actions, err := c.selectActions()
	if err != nil {
		return err
	}
	models := replay.Models(p, actions)
	if len(models) == 0 && c.selection.Among == nil {
		return errors.New("there is no incremental model or window table to replay")
	}
	return p.Use(ctx, workspace.Access{}, func(w *workspace.Workspace) error {
		runner, err := replay.NewRunner(ctx, w, o)
		if err != nil {
			return err
		}
		c.PrintErrf("Replaying %s in memory, on rows from the %s.\n", english.Count(len(models), "model"), w.Label)
		runner.Tried = display.ReplayProgress(c.stderr(), time.Now().Add(15*time.Second))
		tests, err := runner.Tests(models)
		if err != nil {
			return err
		}
		return c.runSuite(tests)
	})
}
