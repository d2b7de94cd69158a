package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/run"
	"tidemark/internal/project"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
	"tidemark/internal/ui/display"
)

type runCommand struct {
	*runFlags

	dryRun, json, runTests, lineage bool
	retries                         int
	labels                          []settings.Var
	backfill                        *run.Backfill
	timeout                         time.Duration
	reportPath                      string

	// What the command has come to so far, for --report.
	warehouseKind string
	report        *run.Report
}

func (a *app) runCommand() *cobra.Command {
	c := &runCommand{}
	cmd := &cobra.Command{
		Use:   "run [DIR]",
		Short: "Run the project's actions",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if c.json && !c.dryRun {
				return usageErrorf("--json prints the plan, and needs --dry-run; for the outcome of a run in JSON, use --report FILE")
			}
			return c.withReport(func() error { return c.run(cmd, projectDir(args)) })
		},
	}
	c.runFlags = a.runFlags(cmd)
	f := cmd.Flags()
	f.BoolVar(&c.dryRun, "dry-run", false, "have the warehouse check and price each job; write nothing")
	f.BoolVar(&c.json, "json", false, "with --dry-run, only print the plan as Dataform's JSON")
	f.BoolVar(&c.runTests, "run-tests", false, "run the unit tests first, and stop if one fails")
	f.StringVar(&c.reportPath, "report", "", "write each action's outcome to this file as JSON, on failure too")
	f.Var(atLeast(0, &c.retries), "action-retry-limit", "how often to try a failed job again, if it is sure to have changed nothing")
	f.Var(varsValue{&c.labels}, "job-labels", "labels for every job")
	f.DurationVar(&c.timeout, "execution-timeout", 0, "the limit on the whole run, such as 30m")
	f.StringVar(&c.warehouse.jobPrefix, "job-prefix", "", "a prefix for the ids of BigQuery jobs; the local warehouse has none")
	f.Duration("jit-timeout", 0, "accepted for Dataform's sake: SQL is never compiled during a run")
	f.BoolVar(&c.lineage, "emit-lineage", false, "accepted for Dataform's sake: no lineage is emitted")
	return cmd
}

// withReport writes --report after do, however that ends. The file is
// created first, so that a bad path costs no run and a crash leaves no stale report.
func (c *runCommand) withReport(do func() error) error {
	if c.reportPath == "" {
		return do()
	}
	file, err := os.Create(c.reportPath)
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	failure := do()
	cause := failure
	if e, ok := errors.AsType[*exitError](failure); ok && e.err == nil {
		cause = errors.New("the project does not compile, or a unit test failed")
	}
	if err := errors.Join(display.ReportJSON(file, c.warehouseKind, c.dryRun, c.report, cause), file.Close()); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return failure
}

func (c *runCommand) run(cmd *cobra.Command, dir string) error {
	c.project.options.Testing = c.runTests
	p, actions, err := c.selectActions(cmd, dir)
	if err != nil {
		return err
	}
	if c.lineage {
		printDiagnostics(cmd.ErrOrStderr(), diag.Warn(diag.Range{}, "--emit-lineage is not supported, and is ignored"))
	}
	return c.warehouse.use(cmd, siteOf(p), access{writes: !c.dryRun, chosen: true}, func(conn *connection) (err error) {
		c.warehouseKind = conn.kind
		if c.json {
			c.report, err = c.printPlanJSON(cmd, conn, p, actions)
			return err
		}
		if c.runTests {
			if err := c.runUnitTests(cmd, conn, p); err != nil {
				cmd.PrintErrln("No action was run.")
				return err
			}
		}
		c.execute(cmd, conn, p, actions)
		return outcome(c.report)
	})
}

func (c *runCommand) execute(cmd *cobra.Command, conn *connection, p *project.Project, actions []*graph.Action) {
	ctx := cmd.Context()
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	mode, verb := commit.Execute, "Running"
	if c.dryRun {
		mode, verb = commit.DryRun, "Dry-running"
	}
	cmd.PrintErrf("%s %s on the %s.\n", verb, english.Count(len(actions), "action"), conn.label)

	runner := c.runner(conn, p, mode)
	runner.Retries, runner.Backoff, runner.Labels = c.retries, time.Second, map[string]string{}
	runner.Backfill = c.backfill
	for _, label := range c.labels {
		runner.Labels[label.Name] = label.Value
	}
	c.report = showRun(ctx, cmd, conn, runner, actions)
}

// showRun runs actions, with a line for each, then their diagnostics and a summary.
func showRun(ctx context.Context, cmd *cobra.Command, conn *connection, runner *run.Runner, actions []*graph.Action) *run.Report {
	stdout := output(cmd.OutOrStdout())
	view := display.StartRun(stdout, progressTerminal(cmd), actions, runner.Mode == commit.DryRun)
	runner.Watch(view)
	report := runner.Run(ctx, actions)
	view.Stop()

	if diagnostics := report.Diagnostics(); len(diagnostics) > 0 {
		cmd.PrintErrln()
		printDiagnostics(cmd.ErrOrStderr(), diagnostics...)
	}
	if conn.kind == localWarehouse && slices.ContainsFunc(report.Results, func(r *commit.Result) bool { return r.NotFound }) {
		cmd.PrintErrln("The local warehouse holds only what is put in it. `tidemark sample` copies sources from BigQuery, and `tidemark load` reads files.")
	}
	display.Summary(stdout, report, conn.remark)
	return report
}
