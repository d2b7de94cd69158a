package cli

import (
	"context"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/ui/display"
	"tidemark/internal/workspace"
)

func (a *app) schemaRestoreCommand() *cobra.Command {
	c := a.command("restore [DIR]",
		"List the snapshots, or with --to go back to one, keeping what it replaces", warehouseFlags)
	f := c.Flags()
	table := f.String("actions", "", "only the snapshots of this table: name, dataset.name or project.dataset.name")
	to := f.String("to", "", "the snapshot to go back to: its name, or "+workspace.Latest)
	return c.does(func(ctx context.Context) error {
		p, err := workspace.Folder(c.dir(), c.options)
		if err != nil {
			return err
		}
		return p.Use(ctx, workspace.Access{Chosen: *to != ""}, func(w *workspace.Workspace) error {
			snapshots, err := w.Snapshots(ctx, *table, *to)
			if err != nil {
				return err
			}
			if *to == "" {
				c.PrintErrf("%s in %s, on the %s.\n",
					english.Count(len(snapshots.List), "snapshot"), diag.Printable(snapshots.Dataset.String()), w.Label)
				return display.Snapshots(c.OutOrStdout(), snapshots.List)
			}
			snapshot, err := snapshots.Choose(*to)
			if err != nil {
				return err
			}
			c.PrintErrf("Restoring on the %s.\n", w.Label)
			kept, warnings, err := w.Restore(ctx, snapshot)
			if err != nil {
				return err
			}
			c.diagnose(warnings...)
			return c.printf("%s\n", display.Restored(snapshot, kept))
		})
	})
}
