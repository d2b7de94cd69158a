package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/engine/run"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
)

// errShown is a failure that has been reported already.
var errShown = errors.New("it failed")

// eachTable calls do for each of some tables. One that fails is reported, and holds no other back.
func eachTable(cmd *cobra.Command, runner *run.Runner, tables []*graph.Action, do func(*graph.Action) error) (failure error) {
	runner.Expect(tables)
	for _, table := range tables {
		err := do(table)
		d, placed := errors.AsType[*diag.Diagnostic](err)
		switch {
		case err == nil:
			continue
		case placed:
			printDiagnostics(cmd.ErrOrStderr(), d)
		case !errors.Is(err, errShown):
			return err
		}
		failure = exit(exitFailed)
	}
	return failure
}

func (r *runFlags) hasWindow(action *graph.Action) bool {
	return (&run.Runner{Configs: r.configs}).HasWindow(action)
}

// windowTables returns those of some actions that have strategy: window. None is an error.
func (r *runFlags) windowTables(actions []*graph.Action) ([]*graph.Action, error) {
	return someTables(actions, r.hasWindow)
}

func someTables(actions []*graph.Action, wanted func(*graph.Action) bool) ([]*graph.Action, error) {
	configs := slices.DeleteFunc(slices.Clone(actions), func(action *graph.Action) bool { return !wanted(action) })
	if len(configs) == 0 {
		return nil, usage(diag.New(diag.Range{}, "no selected table has strategy: window").
			Note("fix", "for a partitioned table, write in %s:\ntables:\n  NAME: {strategy: window}", settings.TidemarkFile))
	}
	return configs, nil
}
