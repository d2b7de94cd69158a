package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/run"
	"tidemark/internal/modeltest/sandbox"
	"tidemark/internal/modeltest/suite"
	"tidemark/internal/project"
	"tidemark/internal/ui/display"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local"
)

// testOutput says how tests are run and shown.
type testOutput struct {
	json        bool
	junit       string
	concurrency int
}

// runAll runs tests and shows their results. It fails if any does.
func (o testOutput) runAll(cmd *cobra.Command, tests []suite.Test) (err error) {
	stdout := output(cmd.OutOrStdout())
	results := suite.Run(cmd.Context(), tests, cmp.Or(o.concurrency, 2*runtime.GOMAXPROCS(0)), func(result suite.Result) {
		if result.Failure != nil {
			printDiagnostics(cmd.ErrOrStderr(), result.Failure)
		}
		if !o.json {
			display.Test(stdout, result)
		}
	})
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	if o.json {
		err = display.TestsJSON(stdout, results)
	} else {
		display.TestTotals(stdout, results)
	}
	if o.junit != "" {
		var text strings.Builder
		err = errors.Join(err, display.TestsJUnit(&text, results), os.WriteFile(o.junit, []byte(text.String()), 0o644))
	}
	failed := slices.DeleteFunc(results, suite.Result.Passed)
	if err != nil || len(failed) == 0 {
		return err
	}
	return exit(failureStatus(!slices.ContainsFunc(failed, func(r suite.Result) bool { return !r.Unsupported })))
}

// sandboxes makes warehouses in memory on which the project runs as it would under `run`.
func sandboxes(p *project.Project, compile *projectFlags, flags *warehouseFlags, conn *connection) *sandbox.Maker {
	defaultProject := cmp.Or(flags.project, p.Dataform.DefaultProject, local.DefaultProject)
	return &sandbox.Maker{
		Options: local.Options{Project: defaultProject, Dataset: flags.dataset, Location: p.Dataform.DefaultLocation, Now: flags.now},
		Compile: func(ctx context.Context, now func() time.Time) (*project.Project, error) {
			options := compile.options
			options.Now = now
			return compileQuietly(ctx, p.Dir, options)
		},
		Runner: func(ctx context.Context, w warehouse.Warehouse, p *project.Project, now func() time.Time) (*run.Runner, error) {
			clocked := *flags
			clocked.now = now
			r := runFlags{project: compile, warehouse: &clocked, deferral: &deferFlag{}}
			if err := r.configure(p); err != nil {
				return nil, err
			}
			inBox := &connection{Warehouse: w, kind: localWarehouse, params: conn.params, project: defaultProject, dataset: flags.dataset}
			return r.runner(inBox, p, commit.Execute), nil
		},
	}
}
