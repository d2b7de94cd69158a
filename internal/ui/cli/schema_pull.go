package cli

import (
	"context"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/project/schemafile"
	"tidemark/internal/workspace"
)

func (a *app) schemaPullCommand() *cobra.Command {
	c := a.command("pull [DIR]",
		"Save the schemas of the project's sources in "+schemafile.Name+", for check to use offline",
		projectFlags, warehouseFlags)
	return c.does(func(ctx context.Context) error {
		p, err := c.load()
		if err != nil {
			return err
		}
		return p.Use(ctx, workspace.Access{}, func(w *workspace.Workspace) error {
			pulled, err := w.PullSchemas(ctx)
			for _, name := range pulled.Missing {
				line := "Not found: " + diag.Printable(name.String())
				if pulled.Saved[name] != nil {
					line += ", whose saved schema is kept."
				}
				c.PrintErrln(line)
			}
			if err != nil {
				return err
			}
			c.PrintErrf("Saved %s from the %s in %s.\n",
				english.Count(pulled.Found, "schema"), w.Label, schemafile.Name)
			return nil
		})
	})
}
