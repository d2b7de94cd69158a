package report

import (
	"context"
	"sync"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/warehouse"
)

// remembering describes each table once. Several parts of the report ask, and on BigQuery each time is a round trip.
type remembering struct {
	warehouse.Warehouse

	tables sync.Map // of catalog.Name to *catalog.Table
}

func (w *remembering) Table(ctx context.Context, name catalog.Name) (*catalog.Table, error) {
	if table, known := w.tables.Load(name); known {
		return table.(*catalog.Table), nil
	}
	table, err := w.Warehouse.Table(ctx, name)
	if err == nil {
		w.tables.Store(name, table)
	}
	return table, err
}
