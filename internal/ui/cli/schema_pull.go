package cli

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/check"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/schemafile"
)

func (a *app) schemaPullCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pull [DIR]",
		Short: "Save the schemas of the project's sources in " + schemafile.Name + ", for check to use offline",
		Args:  cobra.MaximumNArgs(1),
	}
	projectFlags, warehouseFlags := a.projectFlags(cmd), a.warehouseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := projectFlags.load(cmd, projectDir(args))
		if err != nil {
			return err
		}
		saved, err := savedSchemas(p.Dir)
		if err != nil {
			return err
		}
		return warehouseFlags.use(cmd, siteOf(p), access{}, func(c *connection) error {
			sources := newSources(cmd.Context(), nil)
			sources.warehouse = c
			// The check finds the tables that are named without ref, and those behind views.
			options := warehouseFlags.checkOptions(siteOf(p), sources)
			for _, declared := range p.Graph.OfKind(graph.KindDeclaration) {
				sources.lookup(plan.Name(declared.Target).OrIn(options.Project))
			}
			if _, err := check.Project(cmd.Context(), p.Graph, options); err != nil || sources.err != nil {
				return cmp.Or(err, sources.err)
			}
			return savePulled(cmd, p.Dir, c, sources.seen, saved)
		})
	}
	return cmd
}

// savePulled writes the file. A table that the warehouse lacks keeps the schema that was saved for it.
func savePulled(cmd *cobra.Command, dir string, c *connection, seen, saved schemafile.Tables) error {
	tables, found := schemafile.Tables{}, 0
	for _, name := range slices.SortedFunc(maps.Keys(seen), catalog.Name.Compare) {
		switch {
		case seen[name] != nil:
			tables[name], found = seen[name], found+1
		case saved[name] != nil:
			tables[name] = saved[name]
			cmd.PrintErrf("Not found: %s, whose saved schema is kept.\n", diag.Printable(name.String()))
		default:
			cmd.PrintErrf("Not found: %s\n", diag.Printable(name.String()))
		}
	}
	if found == 0 {
		return fmt.Errorf("no source of the project is in the %s, so nothing was saved", c.label)
	}
	text, err := tables.Format()
	if err != nil {
		return err
	}
	if err := replaceFile(filepath.Join(dir, schemafile.Name), text, 0o644); err != nil {
		return err
	}
	cmd.PrintErrf("Saved %s from the %s in %s.\n", english.Count(found, "schema"), c.label, schemafile.Name)
	return nil
}
