package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/engine/window"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
)

// errShown is a failure that has been reported already.
var errShown = errors.New("it failed")

// eachWindow opens tables in order, and calls do for each. One that fails is reported, and holds no other back.
func (r *runFlags) eachWindow(cmd *cobra.Command, c *connection, configs []window.Config, do func(*window.Table) error) (failure error) {
	site := r.windowSite(c)
	for _, config := range configs {
		site.Expect([]*graph.Action{config.Action})
	}
	for _, config := range configs {
		table, err := site.Open(cmd.Context(), c, config)
		if err == nil {
			err = do(table)
		}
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

func (r *runFlags) windowSite(c *connection) *window.Site {
	return &window.Site{Configs: r.windows, Project: c.project, Dataset: c.dataset, Params: c.params, Options: r.options, Now: r.warehouse.now}
}

// windowTables returns those of some actions that have strategy: window. None is an error.
func (r *runFlags) windowTables(actions []*graph.Action) (configs []window.Config, err error) {
	for _, action := range actions {
		if config, ok := r.windows[action.Target]; ok {
			configs = append(configs, config)
		}
	}
	if len(configs) == 0 {
		return nil, usage(diag.New(diag.Range{}, "no selected table has strategy: window").
			Note("fix", "for a partitioned table, write in %s:\ntables:\n  NAME: {strategy: window}", settings.TidemarkFile))
	}
	return configs, nil
}
