package inputs

import (
	"context"
	"errors"
	"fmt"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/warehouse"
)

// Reader looks at a warehouse. It sends only SQL of its own making, so whoever has just a Reader cannot write.
type Reader struct {
	site      *Site
	warehouse warehouse.Warehouse
}

// Reader returns one that asks a warehouse.
func (s *Site) Reader(w warehouse.Warehouse) *Reader { return &Reader{s, w} }

// Params are the query parameters that the user has given.
func (r *Reader) Params() []warehouse.Param { return r.site.Params }

// Qualified fills in the project that a name leaves out.
func (r *Reader) Qualified(name catalog.Name) catalog.Name { return name.OrIn(r.site.Project) }

// Catalog returns a new one, or nil if nothing can be analyzed.
func (r *Reader) Catalog(ctx context.Context) Catalog {
	if r.site.OpenCatalog == nil {
		return nil
	}
	return r.site.OpenCatalog(ctx, r.warehouse)
}

// Table describes a table or view, or fails with NotFound.
func (r *Reader) Table(ctx context.Context, name catalog.Name) (*catalog.Table, error) {
	return r.warehouse.Table(ctx, name)
}

// Find is Table, but returns nil for one that does not exist.
func (r *Reader) Find(ctx context.Context, name catalog.Name) (*catalog.Table, error) {
	table, err := r.Table(ctx, name)
	if warehouse.Is(err, warehouse.NotFound) {
		return nil, nil
	}
	return table, err
}

// Columns finds those that a query has after some pre-operations, without running these or reading a row.
func (r *Reader) Columns(ctx context.Context, pre, query diag.Text) (schema.Schema, error) {
	probe := model.Probe(pre, query)
	result, err := warehouse.Query(ctx, r.warehouse, warehouse.Job{SQL: probe.String(), Params: r.site.Params})
	return result.Columns, plan.InScript(err, probe)
}

// MayRead reports whether the account may run a query after some pre-operations. It is free.
func (r *Reader) MayRead(ctx context.Context, pre, query diag.Text) bool {
	job := warehouse.Job{SQL: model.Probe(pre, query).String(), Params: r.site.Params, DryRun: true}
	_, err := r.warehouse.Run(ctx, job)
	return !warehouse.Is(err, warehouse.AccessDenied) // any other failure is the real job's to report
}

// Written returns when the rows of a table with no partitions last changed, in milliseconds, or 0 if that is
// not known. Unlike the table's own time, it does not move with its description.
func (r *Reader) Written(ctx context.Context, table *catalog.Table) (int64, error) {
	parts, err := r.site.inventory.partitions(ctx, r.warehouse, table)
	if _, unlisted := errors.AsType[*UnlistedError](err); unlisted {
		return 0, nil
	}
	return parts[""].Modified(), err
}

// Options returns the SQL of each option that a table has, by its name.
func (r *Reader) Options(ctx context.Context, table catalog.Name) (map[string]string, error) {
	sql := "SELECT option_name, option_value FROM " + table.Parent().SQL() +
		".INFORMATION_SCHEMA.TABLE_OPTIONS WHERE table_name = " + sqltext.QuoteString(table.Object)
	result, err := warehouse.Query(ctx, r.warehouse, warehouse.Job{SQL: sql})
	options := map[string]string{}
	for _, row := range result.Rows {
		options[value.Text(row[0])] = value.Text(row[1])
	}
	return options, err
}

// Partitions lists those of a table that have rows and have not expired.
func (r *Reader) Partitions(ctx context.Context, table *catalog.Table) (Stamps, error) {
	parts, err := r.site.inventory.partitions(ctx, r.warehouse, table)
	return parts.Outside(*table.Partitioning, Expired(table, r.site.Now())), err
}

// State is what can be seen of a source's rows without reading them.
type State struct {
	Parts    Stamps
	Buffered []PartID // those that may have rows which their stamps do not count
	Forecast Forecast
}

// Divided reports whether a table has parts that change on their own.
func Divided(table *catalog.Table) bool {
	return table.Kind == catalog.Wildcard || table.Partitioning != nil && !Invisible(table)
}

// Invisible reports whether a table's rows can change with no trace in its metadata.
func Invisible(table *catalog.Table) bool {
	return table.Kind == catalog.External || table.Kind == catalog.System || table.Special == catalog.Iceberg
}

// State looks at a table or wildcard.
func (r *Reader) State(ctx context.Context, table *catalog.Table) (state State, err error) {
	forecast, _ := r.site.forecasts.Load(table.Name)
	state.Forecast, _ = forecast.(Forecast)
	switch {
	case table.Kind == catalog.Wildcard:
		state.Parts, state.Buffered, err = shards(ctx, r.warehouse, table.Name)
		return state, err
	case Divided(table):
		state.Parts, err = r.Partitions(ctx, table)
	default:
		state.Parts = Stamps{"": StampOf(table)}
	}
	state.Buffered = buffered(table, state.Parts, r.site.Now())
	return state, err
}

// Earliest reads the least value of a table's partition column within a range. It returns nil if there is no row.
func (r *Reader) Earliest(ctx context.Context, table *catalog.Table, within partition.Range) (*int64, error) {
	spec := table.Partitioning
	column := sqltext.Ident(spec.Column)
	sql := fmt.Sprintf("SELECT %s FROM %s WHERE %s",
		spec.PointSQL("MIN("+column+")"), table.Name.SQL(), spec.Condition(column, partition.Of(within)))
	result, err := warehouse.Query(ctx, r.warehouse, warehouse.Job{SQL: sql})
	if err != nil {
		return nil, err
	}
	if point, ok := result.Rows[0][0].(value.Int); ok {
		return new(int64(point)), nil
	}
	return nil, nil
}
