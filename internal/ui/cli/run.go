package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"tidemark/internal/diag/english"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/run"
	"tidemark/internal/modeltest"
	"tidemark/internal/project/graph"
	"tidemark/internal/ui/display"
	"tidemark/internal/workspace"
)

// runCommand is a command that runs or plans actions.
type runCommand struct {
	*command

	run        workspace.RunOptions
	dryRun     bool
	reportPath string

	// What the command has come to so far, for --report.
	warehouseKind string
	report        *run.Report
}

func (a *app) runCommand() *cobra.Command {
	c := &runCommand{command: a.command("run [DIR]", "Run the project's actions", actionFlags)}
	c.planFlags()
	c.outcomeFlags("action", "have the warehouse check and price each job; write nothing")
	f, runTests := c.Flags(), &c.options.Compile.Testing
	asJSON := f.Bool("json", false, "with --dry-run, only print the plan as Dataform's JSON")
	f.BoolVar(runTests, "run-tests", false, "run the unit tests first, and stop if one fails")
	f.Var(atLeast(0, &c.run.Retries), "action-retry-limit",
		"how often to try a failed job again, if it is sure to have changed nothing")
	f.Var(varsValue{&c.run.Labels}, "job-labels", "labels for every job")
	f.DurationVar(&c.run.Timeout, "execution-timeout", 0, "the limit on the whole run, such as 30m")
	f.StringVar(&c.options.Warehouse.JobPrefix, "job-prefix", "",
		"a prefix for the ids of BigQuery jobs; the local warehouse has none")
	f.Duration("jit-timeout", 0, "accepted for Dataform's sake: SQL is never compiled during a run")
	lineage := f.Bool("emit-lineage", false, "accepted for Dataform's sake: no lineage is emitted")

	runAll := c.reported(func(ctx context.Context) error {
		p, actions, err := c.selectActions()
		if err != nil {
			return err
		}
		if *lineage {
			c.warn("--emit-lineage is not supported, and is ignored")
		}
		return c.use(p, func(w *workspace.Workspace) error {
			if *asJSON {
				return c.showPlanJSON(w, actions)
			}
			if *runTests {
				if err := c.runUnitTests(w); err != nil {
					c.PrintErrln("No action was run.")
					return err
				}
			}
			return c.execute(ctx, w, actions)
		})
	})
	return c.does(func(ctx context.Context) error {
		if *asJSON && !c.dryRun {
			return workspace.Misusef("--json prints the plan, and needs --dry-run; " +
				"for the outcome of a run in JSON, use --report FILE")
		}
		return runAll(ctx)
	})
}

func (c *runCommand) outcomeFlags(noun, dryRunHelp string) {
	c.Flags().BoolVar(&c.dryRun, "dry-run", false, dryRunHelp)
	c.Flags().StringVar(&c.reportPath, "report", "",
		"write each "+noun+"'s outcome to this file as JSON, on failure too")
}

// reported has --report written after do, however that ends. The file is
// created first, so that a bad path costs no run and a crash leaves no stale report.
func (c *runCommand) reported(do func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if c.reportPath == "" {
			return do(ctx)
		}
		file, err := os.Create(c.reportPath)
		if err != nil {
			return fmt.Errorf("cannot write the report: %w", err)
		}
		failure := do(ctx)
		cause := failure
		if e, ok := errors.AsType[*exitError](failure); ok && e.err == nil {
			cause = errors.New("the project does not compile, or a unit test failed")
		}
		err = errors.Join(display.ReportJSON(file, c.warehouseKind, c.dryRun, c.report, cause), file.Close())
		if err != nil {
			return fmt.Errorf("cannot write the report: %w", err)
		}
		return failure
	}
}

func (c *runCommand) use(p *workspace.Project, do func(*workspace.Workspace) error) error {
	return p.Use(c.Context(), workspace.Access{Writes: !c.dryRun, Chosen: true}, func(w *workspace.Workspace) error {
		c.warehouseKind = w.Kind
		return do(w)
	})
}

func (c *runCommand) runUnitTests(w *workspace.Workspace) error {
	tests := modeltest.Tests{Units: w.Graph.OfKind(graph.KindTest)}
	if len(tests.Units) == 0 {
		return nil
	}
	t := testCommand{command: c.command, concurrency: cmp.Or(c.run.Concurrency, workspace.DefaultConcurrency)}
	return t.runTests(w, tests, nil)
}

func (c *runCommand) execute(ctx context.Context, w *workspace.Workspace, actions []*graph.Action) error {
	verb := "Running"
	if c.dryRun {
		c.run.Mode, verb = commit.DryRun, "Dry-running"
	}
	c.PrintErrf("%s %s on the %s.\n", verb, english.Count(len(actions), "action"), w.Label)
	view := c.startView(actions)
	return c.showOutcome(w, view, w.Run(ctx, actions, c.run))
}

// startView has the next run show a line for each action.
func (c *runCommand) startView(actions []*graph.Action) *display.Run {
	view := display.StartRun(c.stdout(), c.progressTerminal(), actions, c.dryRun)
	c.run.Observer = view
	return view
}

// showOutcome ends a view with the run's diagnostics and a summary.
func (c *runCommand) showOutcome(w *workspace.Workspace, view *display.Run, report *run.Report) error {
	view.Stop()
	c.report = report
	if diagnostics := report.Diagnostics(); len(diagnostics) > 0 {
		c.PrintErrln()
		c.diagnose(diagnostics...)
	}
	lacksTable := slices.ContainsFunc(report.Results, func(r *commit.Result) bool { return r.NotFound })
	if lacksTable && w.Kind == workspace.Local {
		c.PrintErrln("The local warehouse holds only what is put in it. " +
			"`tidemark sample` copies sources from BigQuery, and `tidemark load` reads files.")
	}
	display.Summary(c.stdout(), report, w.Remark)
	return outcome(report)
}
