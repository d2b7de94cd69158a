package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/check"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/schemafile"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/infoschema"
)

// Sources finds the schemas of source tables for the analysis: among those it starts with, or else in the warehouse.
// It is not safe for concurrent use.
type Sources struct {
	Options check.Options // which look tables up here
	Err     error         // the first failure of the warehouse

	ctx  context.Context // the analysis calls back without one
	w    *Workspace
	seen schemafile.Tables // nil for what was not found
}

// Sources returns one that knows some schemas already.
func (w *Workspace) Sources(ctx context.Context, known schemafile.Tables) *Sources {
	s := &Sources{ctx: ctx, w: w, seen: schemafile.Tables{}}
	maps.Copy(s.seen, known)
	s.Options = check.Options{
		Lookup:  func(name catalog.Name) *catalog.Table { return cmp.Or(infoschema.Describe(name), s.lookup(name)) },
		Project: w.DefaultProject(), Dataset: w.options.Warehouse.Dataset,
		Parameters: map[string]schema.Type{}, Now: w.Now(), Ignores: w.Tidemark.Ignores,
	}
	return s
}

func (s *Sources) lookup(name catalog.Name) *catalog.Table {
	table, seen := s.seen[name]
	if seen || s.w.Warehouse == nil || s.Err != nil || strings.HasPrefix(name.Object, "INFORMATION_SCHEMA.") {
		return table
	}
	var err error
	if strings.HasSuffix(name.Object, "*") { // of what has no metadata, only a wildcard is a source
		table, err = warehouse.Describe(s.ctx, s.w.Warehouse, name)
	} else {
		table, err = s.w.Warehouse.Table(s.ctx, name)
	}
	absent := warehouse.Is(err, warehouse.NotFound, warehouse.Invalid, warehouse.InvalidQuery, warehouse.Unsupported)
	if err != nil && !absent {
		s.Err = fmt.Errorf("cannot read the schema of %s: %w", name, err)
	}
	s.seen[name] = table
	return table
}

// Inputs describes the tables that some actions read and do not build, views of metadata aside,
// and names those that neither the warehouse nor the fallback has.
func (s *Sources) Inputs(
	actions []*graph.Action, fallback schemafile.Tables,
) ([]*catalog.Table, []catalog.Name, error) {
	options := s.Options
	options.Lookup = func(name catalog.Name) *catalog.Table { return cmp.Or(s.lookup(name), fallback[name]) }
	tables, missing, err := check.Inputs(s.ctx, s.w.Graph, actions, options)
	return tables, missing, cmp.Or(err, s.Err)
}

// Pulled is what PullSchemas found.
type Pulled struct {
	Found   int
	Missing []catalog.Name    // in order
	Saved   schemafile.Tables // a missing table keeps the schema that was saved for it
}

// PullSchemas saves the schemas of the project's sources in its folder. To find none is an error.
func (w *Workspace) PullSchemas(ctx context.Context) (Pulled, error) {
	before, err := schemafile.Load(w.Dir)
	if err != nil {
		return Pulled{}, err
	}
	s := w.Sources(ctx, nil)
	for _, declared := range w.Graph.OfKind(graph.KindDeclaration) {
		s.lookup(plan.Name(declared.Target).OrIn(s.Options.Project))
	}
	// The check finds the tables that are named without ref, and those behind views.
	if _, err := check.Project(ctx, w.Graph, s.Options); err != nil || s.Err != nil {
		return Pulled{}, cmp.Or(err, s.Err)
	}
	p := Pulled{Saved: schemafile.Tables{}}
	for _, name := range slices.SortedFunc(maps.Keys(s.seen), catalog.Name.Compare) {
		if s.seen[name] == nil {
			p.Missing = append(p.Missing, name)
		}
		if table := cmp.Or(s.seen[name], before[name]); table != nil {
			p.Saved[name] = table
		}
	}
	if p.Found = len(s.seen) - len(p.Missing); p.Found == 0 {
		return p, fmt.Errorf("no source of the project is in the %s, so nothing was saved", w.Label)
	}
	return p, p.Saved.Save(w.Dir)
}
