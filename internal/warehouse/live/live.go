// Package live lets a script be analyzed against what a warehouse holds.
package live

import (
	"context"
	"errors"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/analysis"
	"tidemark/internal/warehouse"
)

// Catalog is what a warehouse holds at the time when each name is first used.
type Catalog struct {
	*analysis.Catalog
	// Texts holds the definition of each view and function that has been looked up.
	Texts map[catalog.Name]string
	// Err is set if a look-up failed that might succeed another time.
	Err error
	// Missing is set if a table has been looked up that does not exist.
	Missing bool
}

// New returns a catalog that asks a warehouse.
func New(ctx context.Context, w warehouse.Warehouse) *Catalog {
	l := &Catalog{Texts: map[catalog.Name]string{}}
	l.Catalog = analysis.NewCatalog(func(name catalog.Name) *catalog.Table {
		table, err := Describe(ctx, w, name)
		l.Missing = l.Missing || warehouse.Is(err, warehouse.NotFound)
		l.note(err)
		if err == nil && table.Kind.IsView() {
			l.Texts[name] = table.Query
		}
		return table
	})
	l.FindRoutinesBy(func(name catalog.Name) *catalog.Routine {
		routine, err := w.Function(ctx, name)
		l.note(err)
		if err == nil {
			l.Texts[name] = routine.SQL
		}
		return routine
	})
	return l
}

func (l *Catalog) note(err error) {
	lasting := warehouse.Is(err, warehouse.NotFound, warehouse.AccessDenied, warehouse.Invalid, warehouse.InvalidQuery, warehouse.Unsupported)
	if !lasting {
		l.Err = errors.Join(l.Err, err)
	}
}

// Describe is Warehouse.Table for any name that a query can read. Only a query tells the columns of a wildcard or a view of metadata.
func Describe(ctx context.Context, w warehouse.Warehouse, name catalog.Name) (*catalog.Table, error) {
	kind := catalog.Wildcard
	if strings.HasPrefix(name.Object, "INFORMATION_SCHEMA.") || name.Object == "__TABLES__" {
		kind = catalog.System
	} else if !strings.HasSuffix(name.Object, "*") {
		return w.Table(ctx, name)
	}
	result, err := warehouse.Query(ctx, w, warehouse.Job{SQL: "SELECT * FROM " + name.SQL() + " LIMIT 0", DryRun: kind == catalog.System})
	if err != nil {
		return nil, err
	}
	return &catalog.Table{Name: name, Kind: kind, Schema: result.Columns}, nil
}

// ParameterTypes returns query parameters in the form that analysis.Env takes.
func ParameterTypes(params []warehouse.Param) map[string]schema.Type {
	types := map[string]schema.Type{}
	for _, p := range params {
		types["@"+strings.ToLower(p.Name)] = p.Type
	}
	return types
}
