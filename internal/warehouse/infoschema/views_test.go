package infoschema

import (
	"testing"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

var sales = &catalog.Table{
	Name: catalog.Name{Project: "p", Dataset: "d", Object: "sales"}, Kind: catalog.BaseTable,
	Schema:          schema.Schema{{Name: "day", Type: schema.Date.Type()}, {Name: "from", Type: schema.String.Type()}},
	Partitioning:    &partition.Spec{Column: "day", Kind: schema.Date, Unit: partition.Day},
	Clustering:      []string{"from"},
	PartitionExpiry: 48 * time.Hour, Labels: map[string]string{"b": "2", "a": "1"},
	Created: time.Unix(0, 0), Modified: time.Unix(0, 0),
}

func TestDDL(t *testing.T) {
	const want = "CREATE TABLE `p.d.sales`\n(\n  day DATE,\n  `from` STRING\n)\n" +
		"PARTITION BY day\nCLUSTER BY `from`\n" +
		"OPTIONS(\n  partition_expiration_days=2.0,\n  labels=[STRUCT(\"a\", \"1\"), STRUCT(\"b\", \"2\")]\n);"
	if got := DDL(sales); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// A view's columns and its rows are written apart, and only their positions join them.
func TestRowsFitTheirViews(t *testing.T) {
	view := &catalog.Table{Name: sales.Name, Kind: catalog.View, Schema: sales.Schema, Query: "SELECT 1"}
	for _, name := range []string{
		"TABLES", "COLUMNS", "COLUMN_FIELD_PATHS", "TABLE_OPTIONS", "VIEWS", "PARTITIONS", LegacyTables,
	} {
		found, _ := Find(name)
		rows := found.OfTable(Table{Table: sales, Partitions: []catalog.Partition{{Rows: 1}}})
		if rows = append(rows, found.OfTable(Table{Table: view})...); len(rows) == 0 {
			t.Errorf("%s has no rows", name)
		}
		for _, row := range rows {
			if len(row) != len(found.Schema) {
				t.Fatalf("%s has %d columns, and a row of %d", name, len(found.Schema), len(row))
			}
			for i, column := range found.Schema {
				if row[i] != nil && kindOf(row[i]) != column.Type.Kind {
					t.Errorf("%s.%s is a %s, and holds a %T", name, column.Name, column.Type, row[i])
				}
			}
		}
	}
}

func kindOf(v value.Value) schema.Kind {
	switch v.(type) {
	case value.Int:
		return schema.Int64
	case value.Timestamp:
		return schema.Timestamp
	}
	return schema.String
}
