package cli

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/project/format"
	"tidemark/internal/project/source"
)

type formatCommand struct {
	check, ignoreJS bool
	patterns        []string
}

func (a *app) formatCommand() *cobra.Command {
	c := &formatCommand{}
	cmd := &cobra.Command{
		Use:   "format [DIR]",
		Short: "Indent and space the project's SQLX and JavaScript",
		Args:  cobra.MaximumNArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return c.run(cmd, projectDir(args)) },
	}
	cmd.Flags().BoolVar(&c.check, "check", false, "change nothing; list the files that need formatting, and fail if there are any")
	cmd.Flags().BoolVar(&c.ignoreJS, "ignore-js-files", false, "leave .js files alone")
	wordsFlag(cmd.Flags(), &c.patterns, "actions", "only the files that match these patterns, such as 'definitions/**/*.sqlx'")
	return cmd
}

func (c *formatCommand) run(cmd *cobra.Command, folder string) error {
	dir, err := source.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := format.Files(dir, c.patterns)
	if _, malformed := errors.AsType[format.PatternError](err); malformed {
		return usage(err)
	}
	if err != nil {
		return err
	}
	if c.ignoreJS {
		names = slices.DeleteFunc(names, func(name string) bool { return path.Ext(name) == ".js" })
	}

	changed, failed := 0, 0
	for _, name := range names {
		differs, err := c.formatFile(dir, name)
		if err != nil {
			failed++
			conclude(cmd, err)
		} else if differs {
			changed++
			fmt.Fprintln(cmd.OutOrStdout(), diag.Printable(name))
		}
	}
	total := english.Count(len(names), "file")
	switch {
	case c.check && changed > 0:
		cmd.PrintErrf("%d of %s would change. Run `tidemark format` to apply that.\n", changed, total)
	case c.check:
		cmd.PrintErrf("Checked %s.\n", total)
	default:
		cmd.PrintErrf("Formatted %d of %s.\n", changed, total)
	}
	if failed > 0 {
		cmd.PrintErrf("%s could not be formatted.\n", english.Count(failed, "file"))
	}
	return failIf(failed > 0 || c.check && changed > 0)
}

func (c *formatCommand) formatFile(dir *source.Dir, name string) (differs bool, err error) {
	file, err := dir.Read(name)
	if err != nil {
		return false, err
	}
	formatted, err := format.File(file)
	if err != nil || formatted == file.Text {
		return false, err
	}
	if c.check {
		return true, nil
	}
	path := filepath.Join(dir.Path, name)
	info, err := os.Stat(path)
	if err != nil {
		return false, err
	}
	return true, replaceFile(path, formatted, info.Mode().Perm())
}
