package check

import (
	"context"
	"maps"
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
)

// Inputs describes the tables that some actions of a graph read and do not build, with ref or without. A view is given
// as a table of its rows. It also returns those that are referred to, and that the options' Lookup does not know.
func Inputs(
	ctx context.Context, g *graph.Graph, actions []*graph.Action, options Options,
) ([]*catalog.Table, []catalog.Name, error) {
	nameOf := func(t graph.Target) catalog.Name { return plan.Name(t).OrIn(options.Project) }
	built, found := map[catalog.Name]bool{}, map[catalog.Name]*catalog.Table{}
	for _, a := range actions {
		built[nameOf(a.Target)] = true
	}
	lookup := options.Lookup
	options.Lookup = func(name catalog.Name) *catalog.Table {
		if built[name] {
			return nil
		}
		table := lookup(name)
		if table == nil {
			return nil
		}
		if table.Kind.IsView() {
			table = &catalog.Table{Name: name, Kind: catalog.BaseTable, Schema: table.Schema}
		}
		found[name] = table
		return table
	}

	var missing []catalog.Name
	for _, a := range actions {
		for _, t := range a.Dependencies {
			parent, name := g.Lookup(t), nameOf(t)
			isTable := parent.Kind == graph.KindDeclaration || parent.Table != nil
			if isTable && !built[name] && options.Lookup(name) == nil && !slices.Contains(missing, name) {
				missing = append(missing, name)
			}
		}
	}
	_, err := Project(ctx, graph.New(actions), options)
	return slices.SortedFunc(maps.Values(found), func(a, b *catalog.Table) int { return a.Name.Compare(b.Name) }),
		missing, err
}
