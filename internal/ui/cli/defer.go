package cli

import (
	"context"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/readonly"
)

// deferFlag is --defer.
type deferFlag struct {
	on         bool
	project    *projectFlags
	production []catalog.Name // the tables that are only to be read
}

func newDeferFlag(cmd *cobra.Command, project *projectFlags) *deferFlag {
	d := &deferFlag{project: project}
	cmd.Flags().BoolVar(&d.on, "defer", false, "read what is not selected from its production name, and write under --schema-suffix")
	return d
}

// apply compiles the project again, with the actions that are not selected under their production names.
func (d *deferFlag) apply(cmd *cobra.Command, p *project.Project, selected []*graph.Action) (*project.Project, []*graph.Action, error) {
	if !d.on {
		return p, selected, nil
	}
	options := d.project.options
	options.Deferred = map[graph.Target]bool{}
	for _, a := range p.Graph.Actions {
		options.Deferred[a.Canonical] = a.Runnable()
	}
	for _, a := range selected {
		options.Deferred[a.Canonical] = false
	}
	deferred, err := compileQuietly(cmd.Context(), p.Dir, options)
	if err != nil {
		return nil, nil, err
	}
	if err := d.noteProduction(cmd.Context(), p.Dir, selected); err != nil {
		return nil, nil, err
	}
	actions := make([]*graph.Action, len(selected))
	for i, a := range selected {
		if actions[i] = deferred.Graph.Lookup(a.Target); actions[i] == nil {
			return nil, nil, usageErrorf("--defer cannot follow %s, whose name changes from one compilation to the next", a.Target)
		}
	}
	return deferred, actions, nil
}

// noteProduction finds the names that production has, and makes sure that no selected action is to take one.
func (d *deferFlag) noteProduction(ctx context.Context, dir string, selected []*graph.Action) error {
	options := d.project.options
	options.Overrides.DatasetSuffix, options.Overrides.ProjectSuffix, options.Overrides.NamePrefix = "", "", ""
	production, err := compileQuietly(ctx, dir, options)
	if err != nil {
		return err
	}
	for _, a := range selected {
		if production.Graph.Lookup(a.Target) != nil {
			return usageErrorf("--defer would write %s, which is a production name: give a --schema-suffix, --database-suffix or --table-prefix of your own", a.Target)
		}
	}
	for _, a := range production.Graph.Actions {
		if a.Runnable() {
			d.production = append(d.production, plan.Name(a.Target))
		}
	}
	return nil
}

// guard returns a warehouse that refuses to change production. An operation may well write to what it refers to.
func (d *deferFlag) guard(w warehouse.Warehouse) warehouse.Warehouse {
	if d == nil || !d.on {
		return w
	}
	return readonly.Protect(w, d.production)
}
