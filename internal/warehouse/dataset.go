package warehouse

import (
	"context"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
)

// CreateDataset writes the statement that creates a dataset. With no location, the warehouse chooses.
func CreateDataset(name catalog.Name, location string) string {
	sql := "CREATE SCHEMA IF NOT EXISTS " + name.SQL()
	if location != "" {
		sql += " OPTIONS (location = " + sqltext.QuoteString(location) + ")"
	}
	return sql
}

// EnsureDataset describes a dataset, which it creates if need be. It looks first,
// since even CREATE SCHEMA IF NOT EXISTS takes the right to create datasets.
func EnsureDataset(ctx context.Context, w Warehouse, name catalog.Name, location string) (*catalog.Dataset, error) {
	dataset, err := w.Dataset(ctx, name)
	if !Is(err, NotFound) {
		return dataset, err
	}
	if _, err := w.Run(ctx, Job{SQL: CreateDataset(name, location)}); err != nil {
		return nil, err
	}
	return w.Dataset(ctx, name)
}
