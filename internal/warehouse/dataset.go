package warehouse

import (
	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
)

// CreateDataset writes the statement that creates a dataset. With no location, the warehouse chooses.
// It takes the right to create datasets even if this one exists.
func CreateDataset(name catalog.Name, location string) string {
	sql := "CREATE SCHEMA IF NOT EXISTS " + name.SQL()
	if location != "" {
		sql += " OPTIONS (location = " + sqltext.QuoteString(location) + ")"
	}
	return sql
}
