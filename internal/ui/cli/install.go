package cli

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/project"
)

func (a *app) installCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "install [DIR]",
		Short: "Fetch the packages that package.json lists, with npm",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			packages, err := project.Packages(projectDir(args))
			if err != nil {
				return err
			}
			if len(packages) == 0 {
				fmt.Fprintln(cmd.OutOrStdout(), "Nothing to install: the project needs no package but Dataform's core, which Tidemark replaces.")
				return nil
			}
			names := diag.Printable(strings.Join(packages, ", "))
			npm := exec.CommandContext(cmd.Context(), "npm", "install", "--ignore-scripts")
			npm.Dir, npm.Stdout, npm.Stderr = projectDir(args), cmd.ErrOrStderr(), cmd.ErrOrStderr()
			if err := npm.Run(); errors.Is(err, exec.ErrNotFound) {
				return fmt.Errorf("npm is needed to fetch %s; install Node.js, or copy the packages into node_modules", names)
			} else if err != nil {
				return fmt.Errorf("npm install failed: %w", err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Installed %s.\n", names)
			return nil
		},
	}
}
