package display

import (
	"fmt"
	"io"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/project/graph"
)

// Actions writes a line for each action of a project, and if verbose its file and dependencies.
func Actions(w io.Writer, actions []*graph.Action, verbose bool) {
	for _, a := range actions {
		line := fmt.Sprintf("%-11s  %s", a.Kind, a.Target)
		if a.Disabled {
			line += "  (disabled)"
		}
		fmt.Fprintln(w, diag.Printable(line))
		if verbose {
			fmt.Fprintf(w, "%13s  in %s\n", "", diag.Printable(a.File))
			for _, t := range a.Dependencies {
				fmt.Fprintf(w, "%13s  after %s\n", "", diag.Printable(t.String()))
			}
		}
	}
}

// ActionCounts writes how many actions of each kind a project has.
func ActionCounts(w io.Writer, actions []*graph.Action) {
	counts := map[graph.Kind]int{}
	for _, a := range actions {
		counts[a.Kind]++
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
