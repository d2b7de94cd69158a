package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/run"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/project"
	"tidemark/internal/project/graph"
)

// defaultConcurrency stays well under BigQuery's limits on concurrent jobs.
const defaultConcurrency = 16

// runFlags are the flags that `run` and `plan` share.
type runFlags struct {
	project     *projectFlags
	selection   *selectionFlags
	warehouse   *warehouseFlags
	changes     *changesFlag
	deferral    *deferFlag
	options     plan.Options
	configs     map[graph.Target]strategy.Config
	concurrency int
}

// actionFlags adds the flags that choose a project, some of its actions, and a warehouse.
func (a *app) actionFlags(cmd *cobra.Command) *runFlags {
	r := &runFlags{
		project: a.projectFlags(cmd), selection: newSelectionFlags(cmd, ""), warehouse: a.warehouseFlags(cmd).withQueries(cmd),
		concurrency: defaultConcurrency,
	}
	r.changes, r.deferral = newChangesFlag(cmd, r.project), newDeferFlag(cmd, r.project)
	return r
}

func (a *app) runFlags(cmd *cobra.Command) *runFlags {
	r := a.actionFlags(cmd)
	f := cmd.Flags()
	f.BoolVar(&r.options.FullRefresh, "full-refresh", false, "rebuild incremental tables from their whole query")
	f.BoolVar(&r.options.Literal, "literal", false, "send the statements that Dataform means to, with no rewrite or safeguard")
	f.Var(parsed("NAME=EXPR", appendTo(&r.options.Set), model.ParseAssignment), "set",
		"replace the default of a variable that pre-operations DECLARE; may be repeated")
	f.Var(atLeast(1, &r.concurrency), "concurrency", "how many actions may run at once (default 16)")
	return r
}

// selectActions compiles the project and returns the actions to run.
func (r *runFlags) selectActions(cmd *cobra.Command, dir string) (*project.Project, []*graph.Action, error) {
	p, err := r.project.load(cmd, dir)
	if err != nil {
		return nil, nil, err
	}
	return r.selectIn(cmd, p)
}

// selectIn returns the actions to run, and the project as --defer leaves it.
func (r *runFlags) selectIn(cmd *cobra.Command, p *project.Project) (_ *project.Project, _ []*graph.Action, err error) {
	if r.selection.Among, err = r.changes.actions(cmd, p); err != nil {
		return nil, nil, err
	}
	actions, err := r.selection.apply(p.Graph)
	if err != nil {
		return nil, nil, err
	}
	if p, actions, err = r.deferral.apply(cmd, p, actions); err != nil {
		return nil, nil, err
	}
	if err := r.configure(p); err != nil {
		return nil, nil, err
	}
	return p, actions, checkAssignments(r.options.Set, actions)
}

// configure adds what tidemark.yaml says to the options. Tests that run models call it too.
func (r *runFlags) configure(p *project.Project) error {
	tables, err := p.TableSettings()
	r.options.StateDataset = p.Tidemark.StateDataset
	r.configs = strategy.Configs(p.Graph, tables)
	return err
}

// checkAssignments refuses a --set that would have no effect.
func checkAssignments(set []plan.Assignment, actions []*graph.Action) error {
	if len(set) == 0 {
		return nil
	}
	var declared []string
	for _, action := range actions {
		declared = append(declared, model.Variables(action)...)
	}
	for _, a := range set {
		if !slices.ContainsFunc(declared, func(name string) bool { return strings.EqualFold(name, a.Name) }) {
			return usage(diag.New(diag.Range{}, "--set %s: no selected action declares that variable in its pre-operations", a.Name).
				Suggest(a.Name, declared))
		}
	}
	return nil
}

func (r *runFlags) runner(c *connection, p *project.Project, mode commit.Mode) *run.Runner {
	writer := c.writer(mode, r.warehouse.now)
	writer.Warehouse = r.deferral.guard(c)
	return &run.Runner{
		Writer: writer, Options: r.options, Configs: r.configs, Location: p.Dataform.DefaultLocation, Concurrency: r.concurrency,
	}
}
