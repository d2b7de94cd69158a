package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"tidemark/internal/diag/english"
	"tidemark/internal/modeltest"
	"tidemark/internal/modeltest/suite"
	"tidemark/internal/project/schemafile"
	"tidemark/internal/ui/display"
	"tidemark/internal/workspace"
)

type testCommand struct {
	*command

	json, update bool
	junit        string
	concurrency  int
}

func (a *app) testCommand() *cobra.Command {
	c := &testCommand{command: a.command("test [DIR]",
		"Run the project's unit tests and scenarios, or replay its incremental models, in memory",
		projectFlags, queryFlags, selectionFlags, changesFlag)}
	c.options.Compile.Testing = true
	f, replays := c.Flags(), replayFlags(c.command)
	replaying := f.Bool("replay", false, "feed each incremental model and window table its sources "+
		"in several histories, and compare it with a full refresh")
	var names []string
	wordsFlag(f, &names, "tests", "only the unit tests and scenarios of these names, with * for any text")
	f.BoolVar(&c.update, "update", false, "rewrite the scenarios' expectations that fail")
	f.BoolVar(&c.json, "json", false, "print the results as Dataform's JSON")
	f.StringVar(&c.junit, "junit", "", "also write the results to this file, as JUnit's XML")
	f.Var(atLeast(1, &c.concurrency), "concurrency", "how many tests may run at once (default: twice the processors)")
	c.MarkFlagsMutuallyExclusive("replay", "update")
	c.MarkFlagsMutuallyExclusive("replay", "tests")
	return c.does(func(ctx context.Context) error {
		if err := c.checkReplayFlags(*replaying, *replays); err != nil {
			return err
		}
		if c.junit != "" { // a bad path then costs no run, and a compile error leaves no stale results
			if err := os.WriteFile(c.junit, nil, 0o644); err != nil {
				return fmt.Errorf("cannot write the results: %w", err)
			}
		}
		if *replaying {
			return c.replay(ctx, *replays)
		}
		return c.test(ctx, names)
	})
}

func (c *testCommand) test(ctx context.Context, names []string) error {
	c.options.Warehouse.DefaultToMemory()
	p, err := c.load()
	if err != nil {
		return err
	}
	tests, err := modeltest.Find(p, names)
	if err != nil {
		return err
	}
	edited, err := c.narrow(p, tests.Files()...)
	if err != nil {
		return err
	}
	if err := tests.Narrow(p, c.selection.Selection, edited); err != nil {
		return err
	}
	saved, err := schemafile.Load(p.Dir)
	if err != nil {
		return err
	}
	return p.Use(ctx, workspace.Access{}, func(w *workspace.Workspace) error { return c.runTests(w, tests, saved) })
}

func (c *testCommand) runTests(w *workspace.Workspace, tests modeltest.Tests, saved schemafile.Tables) error {
	if n := len(tests.Units); n > 0 {
		c.PrintErrf("Running %s on the %s.\n", english.Count(n, "unit test"), w.Label)
	}
	if n := len(tests.Scenarios); n > 0 {
		c.PrintErrf("Playing %s in memory.\n", english.Count(n, "scenario"))
	}
	return c.runSuite(tests.Prepare(w, saved, c.update))
}

// runSuite runs tests and shows their results. It fails if any does.
func (c *testCommand) runSuite(tests []suite.Test) (err error) {
	results := suite.Run(c.Context(), tests, cmp.Or(c.concurrency, 2*runtime.GOMAXPROCS(0)), func(result suite.Result) {
		if result.Failure != nil {
			c.diagnose(result.Failure)
		}
		if !c.json {
			display.Test(c.stdout(), result)
		}
	})
	if err := c.Context().Err(); err != nil {
		return err
	}
	if c.json {
		err = display.TestsJSON(c.stdout(), results)
	} else {
		display.TestTotals(c.stdout(), results)
	}
	if c.junit != "" {
		var text bytes.Buffer
		err = errors.Join(err, display.TestsJUnit(&text, results), os.WriteFile(c.junit, text.Bytes(), 0o644))
	}
	failed := slices.DeleteFunc(results, suite.Result.Passed)
	if err != nil || len(failed) == 0 {
		return err
	}
	return exit(failureStatus(!slices.ContainsFunc(failed, func(r suite.Result) bool { return !r.Unsupported })))
}
