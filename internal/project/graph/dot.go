package graph

import (
	"fmt"
	"strings"
)

// DOT returns the actions and their dependencies in the language of Graphviz.
func DOT(actions []*Action) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	name := func(t Target) string { return escape(t.Dataset + "." + t.Name) }
	var nodes, edges strings.Builder
	for _, a := range actions {
		label := name(a.Target)
		if a.Table != nil {
			label += " [" + string(a.Kind) + "]"
		}
		fmt.Fprintf(&nodes, "  \"%s\" [label=\"%s\"];\n", name(a.Target), label)
		for _, t := range a.Dependencies {
			fmt.Fprintf(&edges, "  \"%s\" -> \"%s\";\n", name(t), name(a.Target))
		}
	}
	return "digraph {\n" + nodes.String() + edges.String() + "}\n"
}
