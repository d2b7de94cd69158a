package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
)

func (a *app) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "schema", Short: "Save sources' schemas, show drift, realign tables and restore snapshots", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(a.schemaPullCommand(), a.schemaDiffCommand(), a.schemaRealignCommand(), a.schemaRestoreCommand())
	return cmd
}

// driftFlags are the flags of the commands that compare tables with what fills them.
type driftFlags struct {
	project   *projectFlags
	warehouse *warehouseFlags
	names     []string
	tables    map[graph.Target]settings.Table // set by kept
}

func (a *app) driftFlags(cmd *cobra.Command) *driftFlags {
	d := &driftFlags{project: a.projectFlags(cmd), warehouse: a.warehouseFlags(cmd).withQueries(cmd)}
	wordsFlag(cmd.Flags(), &d.names, "actions", "these tables and archives: name or dataset.name, with * for any text")
	return d
}

// kept returns the selected tables that outlive a run. A folder with archives need not be a Dataform project.
func (d *driftFlags) kept(cmd *cobra.Command, dir string) (site, []*graph.Action, error) {
	if cmd.Flags().Changed("actions") && len(d.names) == 0 {
		return site{}, nil, usageErrorf("--actions was given an empty value")
	}
	p, err := d.project.loadOrArchives(cmd, dir)
	if err != nil {
		return site{}, nil, err
	}
	if d.tables, err = p.TableSettings(); err != nil {
		return site{}, nil, err
	}
	s := siteOf(p)
	actions := slices.DeleteFunc(slices.Clone(p.Graph.Actions), func(a *graph.Action) bool {
		return a.Kind != graph.KindIncremental && (a.Kind != graph.KindTable || d.tables[a.Target].Window == nil)
	})
	actions, err = graph.New(append(actions, s.archives(d.warehouse)...)).Select(graph.Selection{Actions: d.names})
	return s, slices.DeleteFunc(actions, func(a *graph.Action) bool { return a.Disabled }), err
}
