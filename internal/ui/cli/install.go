package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/project"
)

func (a *app) installCommand() *cobra.Command {
	c := a.command("install [DIR]", "Fetch the packages that package.json lists, with npm")
	return c.does(func(ctx context.Context) error {
		packages, err := project.Packages(c.dir())
		if err != nil {
			return err
		}
		if len(packages) == 0 {
			return c.printf("Nothing to install: the project needs no package but Dataform's core, " +
				"which Tidemark replaces.\n")
		}
		if err := project.Install(ctx, c.dir(), packages, c.ErrOrStderr()); err != nil {
			return err
		}
		return c.printf("Installed %s.\n", diag.Printable(strings.Join(packages, ", ")))
	})
}
