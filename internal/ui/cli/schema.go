package cli

import (
	"context"

	"github.com/spf13/cobra"

	"tidemark/internal/project/graph"
	"tidemark/internal/workspace"
)

func (a *app) schemaCommand() *cobra.Command {
	c := a.command("schema", "Save sources' schemas, show drift, realign tables and restore snapshots")
	c.Args = cobra.NoArgs
	c.AddCommand(a.schemaPullCommand(), a.schemaDiffCommand(), a.schemaRealignCommand(), a.schemaRestoreCommand())
	return c.does(func(context.Context) error { return c.Help() })
}

// driftFlags are those of the commands that compare tables with what fills them.
func driftFlags(c *command) {
	projectFlags(c)
	queryFlags(c)
	wordsFlag(c.Flags(), &c.selection.Actions, "actions",
		"these tables and archives: name or dataset.name, with * for any text")
}

// selectKept returns the tables that driftFlags choose.
func (c *command) selectKept() (p *workspace.Project, tables []*graph.Action, err error) {
	if c.Flags().Changed("actions") && len(c.selection.Actions) == 0 {
		return nil, nil, workspace.Misusef("--actions was given an empty value")
	}
	if p, err = c.loadOrArchives(); err == nil {
		tables, err = p.KeptTables(c.selection.Actions)
	}
	return p, tables, err
}
