package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/check"
	"tidemark/internal/project/schemafile"
	"tidemark/internal/project/source"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/infoschema"
	"tidemark/internal/warehouse/local"
)

// sources finds the schemas of source tables: in what was saved, or else in the warehouse.
type sources struct {
	ctx       context.Context // the analysis calls back without one
	warehouse warehouse.Warehouse
	seen      schemafile.Tables // nil for what was not found
	err       error             // the first failure of the warehouse
}

func newSources(ctx context.Context, saved schemafile.Tables) *sources {
	s := &sources{ctx: ctx, seen: schemafile.Tables{}}
	maps.Copy(s.seen, saved)
	return s
}

func (s *sources) lookup(name catalog.Name) *catalog.Table {
	table, seen := s.seen[name]
	if seen || s.warehouse == nil || s.err != nil || strings.HasPrefix(name.Object, "INFORMATION_SCHEMA.") {
		return table
	}
	table, err := s.describe(name)
	if err != nil && !warehouse.Is(err, warehouse.NotFound, warehouse.Invalid, warehouse.InvalidQuery, warehouse.Unsupported) {
		s.err = fmt.Errorf("cannot read the schema of %s: %w", name, err)
	}
	s.seen[name] = table
	return table
}

// describe asks for a table's metadata. Of what has none, only a wildcard is a source.
func (s *sources) describe(name catalog.Name) (*catalog.Table, error) {
	if strings.HasSuffix(name.Object, "*") {
		return warehouse.Describe(s.ctx, s.warehouse, name)
	}
	return s.warehouse.Table(s.ctx, name)
}

func savedSchemas(folder string) (schemafile.Tables, error) {
	dir, err := source.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if !dir.Has(schemafile.Name) {
		return nil, nil
	}
	file, err := dir.Read(schemafile.Name)
	if err != nil {
		return nil, err
	}
	return schemafile.Parse(file)
}

func (w *warehouseFlags) checkOptions(s site, sources *sources) check.Options {
	lookup := func(name catalog.Name) *catalog.Table { return cmp.Or(infoschema.Describe(name), sources.lookup(name)) }
	return check.Options{
		Lookup: lookup, Project: cmp.Or(w.project, s.dataform.DefaultProject, local.DefaultProject), Dataset: w.dataset,
		Parameters: map[string]schema.Type{}, Now: w.now(), Ignores: s.tidemark.Ignores,
	}
}
