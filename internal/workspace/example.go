package workspace

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"tidemark/internal/project/scaffold"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/parameter"
)

// WriteExample makes dir a copy of the bookshop project, with 91 days of events in its local warehouse.
func WriteExample(ctx context.Context, dir string, now func() time.Time) error {
	if err := scaffold.Example(dir); err != nil {
		return err
	}
	options := Options{Now: now, Warehouse: WarehouseOptions{Kind: Local}}
	for _, text := range []string{"first:TIMESTAMP:2024-01-01", "last:TIMESTAMP:2024-03-31 23:55:00"} {
		given, err := parameter.Parse(text)
		if err != nil {
			return err
		}
		options.Warehouse.Params = append(options.Warehouse.Params, given)
	}
	p, err := Folder(dir, options)
	if err != nil {
		return err
	}
	sql, err := os.ReadFile(filepath.Join(dir, scaffold.EventsScript))
	if err != nil {
		return err
	}
	return p.Use(ctx, Access{Writes: true}, func(w *Workspace) error {
		_, err := w.Query(ctx, warehouse.Job{SQL: string(sql)})
		return err
	})
}
