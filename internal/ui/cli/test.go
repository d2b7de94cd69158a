package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/modeltest/sandbox"
	"tidemark/internal/modeltest/scenario"
	"tidemark/internal/modeltest/suite"
	"tidemark/internal/modeltest/unit"
	"tidemark/internal/project"
	"tidemark/internal/project/graph"
)

type testCommand struct {
	testOutput

	project   *projectFlags
	warehouse *warehouseFlags
	selection *selectionFlags
	changes   *changesFlag
	replay    *replayFlags
	names     []string
	update    bool
}

func (a *app) testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [DIR]",
		Short: "Run the project's unit tests and scenarios, or replay its incremental models, in memory",
		Args:  cobra.MaximumNArgs(1),
	}
	c := &testCommand{
		project: a.projectFlags(cmd), warehouse: a.warehouseFlags(cmd).withQueries(cmd),
		selection: newSelectionFlags(cmd, ""), replay: newReplayFlags(cmd),
	}
	c.changes, c.project.options.Testing = newChangesFlag(cmd, c.project), true
	f := cmd.Flags()
	wordsFlag(f, &c.names, "tests", "only the unit tests and scenarios of these names, with * for any text")
	f.BoolVar(&c.update, "update", false, "rewrite the scenarios' expectations that fail")
	f.BoolVar(&c.json, "json", false, "print the results as Dataform's JSON")
	f.StringVar(&c.junit, "junit", "", "also write the results to this file, as JUnit's XML")
	f.Var(atLeast(1, &c.concurrency), "concurrency", "how many tests may run at once (default: twice the processors)")
	cmd.MarkFlagsMutuallyExclusive("replay", "update")
	cmd.MarkFlagsMutuallyExclusive("replay", "tests")
	cmd.RunE = c.run
	return cmd
}

func (c *testCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.replay.checkUsage(cmd); err != nil {
		return err
	}
	if c.junit != "" { // a bad path then costs no run, and a compile error leaves no stale results
		if err := os.WriteFile(c.junit, nil, 0o644); err != nil {
			return fmt.Errorf("cannot write the results: %w", err)
		}
	}
	p, err := c.project.load(cmd, projectDir(args))
	if err != nil {
		return err
	}
	if c.replay.on {
		return c.runReplays(cmd, p)
	}
	units, scenarios, err := c.selectTests(cmd, p)
	if err != nil {
		return err
	}
	saved, err := savedSchemas(p.Dir)
	if err != nil {
		return err
	}
	if c.warehouse.kind == "" && c.warehouse.db == "" && c.warehouse.endpoint == "" {
		c.warehouse.db = inMemory
	}
	return c.warehouse.use(cmd, siteOf(p), access{}, func(conn *connection) error {
		boxes := sandboxes(p, c.project, c.warehouse, conn)
		tests := unitTests(cmd, conn, boxes, units)
		player := scenario.Runner{Sandboxes: boxes, Schemas: saved}
		if c.update {
			player.Save = func(name, text string) error { return replaceFile(filepath.Join(p.Dir, name), text, 0o644) }
		}
		for _, s := range scenarios {
			tests = append(tests, player.Test(s))
		}
		if len(scenarios) > 0 {
			cmd.PrintErrf("Playing %s in memory.\n", english.Count(len(scenarios), "scenario"))
		}
		return c.runAll(cmd, tests)
	})
}

// selectTests returns the tests that are about the selected actions, or that have themselves changed.
func (c *testCommand) selectTests(cmd *cobra.Command, p *project.Project) ([]*graph.Action, []*scenario.Scenario, error) {
	units := p.Graph.OfKind(graph.KindTest)
	scenarios, err := scenario.Load(p.Dir)
	if err != nil {
		return nil, nil, err
	}
	if len(units)+len(scenarios) == 0 {
		return nil, nil, diag.New(diag.Range{}, "the project has no unit tests, and no scenarios in %s", project.TestsFolder).
			Note("fix", `write a SQLX file with config { type: "test", dataset: "MODEL" }, or try --replay, which needs none.`)
	}
	var names, files []string
	for _, u := range units {
		names = append(names, u.Target.Name)
	}
	for _, s := range scenarios {
		names, files = append(names, s.Name), append(files, s.Files()...)
	}
	named, err := matchNames(c.names, names)
	if err != nil {
		return nil, nil, err
	}
	changed, changedFiles, err := c.changes.find(cmd, p, files)
	if err != nil {
		return nil, nil, err
	}
	c.selection.Among = changed
	actions, err := c.selection.apply(p.Graph)
	if err != nil {
		return nil, nil, err
	}
	units = slices.DeleteFunc(units, func(u *graph.Action) bool {
		tagged := slices.ContainsFunc(u.Tags, func(tag string) bool { return slices.Contains(c.selection.Tags, tag) })
		selected := changed[u.Target] || tagged && changed == nil || slices.Contains(actions, p.Graph.Lookup(u.Test.Subject))
		return !named[u.Target.Name] || !selected
	})
	scenarios = slices.DeleteFunc(scenarios, func(s *scenario.Scenario) bool {
		edited := slices.ContainsFunc(s.Files(), func(name string) bool { return changedFiles[name] })
		selected := c.selection.IsEmpty() || edited || s.Runs(p.Graph, actions)
		return !named[s.Name] || !selected
	})
	if len(units)+len(scenarios) == 0 && changed == nil {
		return nil, nil, errors.New("no test is about the selected actions")
	}
	return units, scenarios, nil
}

// matchNames returns the names that match any pattern, or all if there is none. A pattern must match something.
func matchNames(patterns, names []string) (map[string]bool, error) {
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	matched := map[string]bool{}
	for _, pattern := range patterns {
		matches, found := graph.Matcher(pattern), false
		for _, name := range names {
			if matches(name) {
				matched[name], found = true, true
			}
		}
		if !found {
			return nil, diag.New(diag.Range{}, "no test is named %q", pattern).Suggest(pattern, names)
		}
	}
	return matched, nil
}

func unitTests(cmd *cobra.Command, conn *connection, boxes *sandbox.Maker, actions []*graph.Action) (tests []suite.Test) {
	for _, action := range actions {
		tests = append(tests, unit.Runner{Warehouse: conn, Sandboxes: boxes, Params: conn.params}.Test(action))
	}
	if len(tests) > 0 {
		cmd.PrintErrf("Running %s on the %s.\n", english.Count(len(tests), "unit test"), conn.label)
	}
	return tests
}

// runUnitTests is --run-tests.
func (c *runCommand) runUnitTests(cmd *cobra.Command, conn *connection, p *project.Project) error {
	tests := unitTests(cmd, conn, sandboxes(p, c.project, c.warehouse, conn), p.Graph.OfKind(graph.KindTest))
	if len(tests) == 0 {
		return nil
	}
	return testOutput{concurrency: c.concurrency}.runAll(cmd, tests)
}
