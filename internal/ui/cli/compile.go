package cli

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/project/graph"
	"tidemark/internal/project/source"
	"tidemark/internal/ui/display"
	"tidemark/internal/workspace"
)

type compileCommand struct {
	*command

	json, dot, quiet, verbose bool
}

func (a *app) compileCommand() *cobra.Command {
	c := &compileCommand{command: a.command("compile [DIR]", "Compile the project and list its actions", projectFlags)}
	c.prefix = "output-"
	selectionFlags(c.command)
	f := c.Flags()
	f.BoolVar(&c.json, "json", false, "print the graph as Dataform's JSON")
	f.BoolVar(&c.dot, "dot", false, "print the graph for Graphviz")
	f.BoolVar(&c.quiet, "quiet", false, "print only the counts and the errors")
	f.BoolVarP(&c.verbose, "verbose", "v", false, "also print each action's file and dependencies, and the time taken")
	watch := f.Bool("watch", false, "compile again whenever a file changes")
	return c.does(func(ctx context.Context) error {
		switch {
		case c.json && c.dot:
			return workspace.Misusef("give either --json or --dot")
		case c.quiet && c.verbose:
			return workspace.Misusef("give either --quiet or --verbose")
		case !*watch:
			return c.compile(ctx)
		}
		source.Watch(ctx, c.dir(), func() {
			conclude(c.Command, c.compile(ctx))
			c.PrintErrln("Watching for changes. Press Ctrl-C to stop.")
		})
		return nil
	})
}

func (c *compileCommand) compile(ctx context.Context) error {
	start := time.Now()
	p, err := workspace.Compile(ctx, c.dir(), c.options)
	if err != nil {
		return err
	}
	elapsed := time.Since(start)

	// A broken project is shown whole, since the selection may name what is broken.
	shown := slices.DeleteFunc(slices.Clone(p.Graph.Actions), func(a *graph.Action) bool { return !a.Runnable() })
	if !p.Diagnostics.HasErrors() {
		if shown, err = c.selectInGraph(p); err != nil {
			return err
		}
	}
	out := bufio.NewWriter(c.OutOrStdout())
	if err := cmp.Or(c.show(out, p, shown), out.Flush()); err != nil {
		return err
	}
	if c.verbose {
		c.PrintErrf("Compilation took %v.\n", elapsed.Round(100*time.Microsecond))
	}
	if c.quiet {
		return c.showCompileErrors(p.Diagnostics.Errors())
	}
	return c.showCompileErrors(p.Diagnostics)
}

func (c *compileCommand) show(out io.Writer, p *workspace.Project, actions []*graph.Action) (err error) {
	switch {
	case c.json:
		selected := make(map[*graph.Action]bool, len(actions))
		for _, a := range actions {
			selected[a] = true
		}
		err = p.WriteJSON(out, func(a *graph.Action) bool { return selected[a] || !a.Runnable() })
	case c.dot:
		_, err = io.WriteString(out, graph.DOT(actions))
	case !p.Diagnostics.HasErrors():
		if !c.quiet {
			display.Actions(out, actions, c.verbose)
		}
		display.ActionCounts(out, actions)
	}
	return err
}
