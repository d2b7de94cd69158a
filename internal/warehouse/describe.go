package warehouse

import (
	"context"
	"strings"

	"tidemark/internal/bq/catalog"
)

// Describe is Warehouse.Table for any name that a query can read. Only a query tells the columns of a wildcard
// or a view of metadata.
func Describe(ctx context.Context, w Warehouse, name catalog.Name) (*catalog.Table, error) {
	kind := catalog.Wildcard
	if strings.HasPrefix(name.Object, "INFORMATION_SCHEMA.") || name.Object == "__TABLES__" {
		kind = catalog.System
	} else if !strings.HasSuffix(name.Object, "*") {
		return w.Table(ctx, name)
	}
	result, err := Query(ctx, w, Job{SQL: "SELECT * FROM " + name.SQL() + " LIMIT 0", DryRun: kind == catalog.System})
	if err != nil {
		return nil, err
	}
	return &catalog.Table{Name: name, Kind: kind, Schema: result.Columns}, nil
}
