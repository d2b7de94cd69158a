package cli

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/project/graph"
)

type compileCommand struct {
	project   *projectFlags
	selection *selectionFlags

	json, dot, quiet, verbose, watch bool
}

func (a *app) compileCommand() *cobra.Command {
	c := &compileCommand{}
	cmd := &cobra.Command{
		Use:   "compile [DIR]",
		Short: "Compile the project and list its actions",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if c.json && c.dot {
				return usageErrorf("give either --json or --dot")
			}
			if c.quiet && c.verbose {
				return usageErrorf("give either --quiet or --verbose")
			}
			dir := projectDir(args)
			if c.watch {
				return watch(cmd, dir, func() { conclude(cmd, c.run(cmd, dir)) })
			}
			return c.run(cmd, dir)
		},
	}
	c.project, c.selection = a.projectFlags(cmd), newSelectionFlags(cmd, "output-")
	f := cmd.Flags()
	f.BoolVar(&c.json, "json", false, "print the graph as Dataform's JSON")
	f.BoolVar(&c.dot, "dot", false, "print the graph for Graphviz")
	f.BoolVar(&c.quiet, "quiet", false, "print only the counts and the errors")
	f.BoolVarP(&c.verbose, "verbose", "v", false, "also print each action's file and dependencies, and the time taken")
	f.BoolVar(&c.watch, "watch", false, "compile again whenever a file changes")
	return cmd
}

func (c *compileCommand) run(cmd *cobra.Command, dir string) error {
	start := time.Now()
	p, err := c.project.compile(cmd, dir)
	if err != nil {
		return err
	}
	elapsed := time.Since(start)

	// A broken project is shown whole, since the selection may name what is broken.
	shown := slices.DeleteFunc(slices.Clone(p.Graph.Actions), func(a *graph.Action) bool { return !a.Runnable() })
	failed := p.Diagnostics.HasErrors()
	if !failed {
		if shown, err = c.selection.apply(p.Graph); err != nil {
			return err
		}
	}

	out := bufio.NewWriter(cmd.OutOrStdout())
	switch {
	case c.json:
		selected := make(map[*graph.Action]bool, len(shown))
		for _, a := range shown {
			selected[a] = true
		}
		err = p.WriteJSON(out, func(a *graph.Action) bool { return selected[a] || !a.Runnable() })
	case c.dot:
		_, err = out.WriteString(graph.DOT(shown))
	case !failed:
		c.list(out, shown)
	}
	if err == nil {
		err = out.Flush()
	}
	if err != nil {
		return err
	}
	if c.verbose {
		cmd.PrintErrf("Compilation took %v.\n", elapsed.Round(100*time.Microsecond))
	}
	if c.quiet {
		return showDiagnostics(cmd, p.Diagnostics.Errors())
	}
	return showDiagnostics(cmd, p.Diagnostics)
}

// list prints a line for each action, in an order they could run in, and then the counts.
func (c *compileCommand) list(w io.Writer, actions []*graph.Action) {
	counts := map[graph.Kind]int{}
	for _, a := range actions {
		counts[a.Kind]++
		if c.quiet {
			continue
		}
		line := fmt.Sprintf("%-11s  %s", a.Kind, a.Target)
		if a.Disabled {
			line += "  (disabled)"
		}
		fmt.Fprintln(w, diag.Printable(line))
		if c.verbose {
			fmt.Fprintf(w, "%13s  in %s\n", "", diag.Printable(a.File))
			for _, t := range a.Dependencies {
				fmt.Fprintf(w, "%13s  after %s\n", "", diag.Printable(t.String()))
			}
		}
	}
	var parts []string
	for _, k := range []struct {
		kind graph.Kind
		noun string
	}{
		{graph.KindTable, "table"}, {graph.KindIncremental, "incremental table"}, {graph.KindView, "view"},
		{graph.KindOperations, "operation"}, {graph.KindAssertion, "assertion"},
	} {
		if counts[k.kind] > 0 {
			parts = append(parts, english.Count(counts[k.kind], k.noun))
		}
	}
	if len(parts) == 0 {
		fmt.Fprintln(w, "Compiled 0 actions.")
		return
	}
	fmt.Fprintf(w, "Compiled %s: %s.\n", english.Count(len(actions), "action"), strings.Join(parts, ", "))
}
