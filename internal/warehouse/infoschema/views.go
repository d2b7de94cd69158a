// Package infoschema defines the views of INFORMATION_SCHEMA that the local warehouse has: their columns,
// and their rows as plain functions of metadata.
package infoschema

import (
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// LegacyTables is the name of the one view that stands outside INFORMATION_SCHEMA.
const LegacyTables = "__TABLES__"

// View is a view of metadata. It has rows either for each table or for each dataset.
type View struct {
	Schema      schema.Schema
	NameColumn  string // holds the name of the table that a row is about
	DatasetOnly bool   // it cannot be qualified by a region
	OfTable     func(Table) [][]value.Value
	OfDataset   func(*catalog.Dataset) []value.Value
}

// Table is what the views know of a table.
type Table struct {
	*catalog.Table
	Partitions []catalog.Partition
	Now        time.Time
}

// Find returns a view by its name, which is in upper case.
func Find(name string) (View, bool) {
	aboutTables := func(spec string, rows func(Table) [][]value.Value) View {
		return View{
			Schema: fields("table_catalog table_schema table_name " + spec), NameColumn: "table_name", OfTable: rows,
		}
	}
	switch name {
	case "TABLES":
		return aboutTables("table_type is_insertable_into is_typed creation_time:TIMESTAMP base_table_catalog "+
			"base_table_schema base_table_name "+
			"snapshot_time_ms:TIMESTAMP ddl default_collation_name", tables), true
	case "COLUMNS":
		return aboutTables("column_name ordinal_position:INT64 is_nullable data_type is_generated "+
			"generation_expression is_stored is_hidden is_updatable "+
			"is_system_defined is_partitioning_column clustering_ordinal_position:INT64 collation_name "+
			"column_default rounding_mode", columns), true
	case "COLUMN_FIELD_PATHS":
		return aboutTables("column_name field_path data_type description collation_name rounding_mode", fieldPaths),
			true
	case "TABLE_OPTIONS":
		return aboutTables("option_name option_type option_value", tableOptions), true
	case "VIEWS":
		return aboutTables("view_definition check_option use_standard_sql", views), true
	case "PARTITIONS":
		view := aboutTables("partition_id total_rows:INT64 total_logical_bytes:INT64 total_billable_bytes:INT64 "+
			"last_modified_time:TIMESTAMP storage_tier", partitions)
		view.DatasetOnly = true
		return view, true
	case "SCHEMATA":
		return View{
			Schema: fields("catalog_name schema_name schema_owner creation_time:TIMESTAMP " +
				"last_modified_time:TIMESTAMP location"), OfDataset: schemata,
		}, true
	case LegacyTables:
		return View{
			Schema: fields("project_id dataset_id table_id creation_time:INT64 last_modified_time:INT64 " +
				"row_count:INT64 size_bytes:INT64 type:INT64"),
			NameColumn: "table_id", DatasetOnly: true, OfTable: legacyTables,
		}, true
	}
	return View{}, false
}

// Describe returns the view that a name stands for, or nil. BigQuery's own may have more columns.
func Describe(name catalog.Name) *catalog.Table {
	object, inside := strings.CutPrefix(name.Object, "INFORMATION_SCHEMA.")
	if view, found := Find(object); found && inside != (object == LegacyTables) {
		return &catalog.Table{Name: name, Kind: catalog.System, Schema: view.Schema}
	}
	return nil
}

// fields reads a list of name:TYPE, in which STRING goes without saying.
func fields(spec string) schema.Schema {
	var list schema.Schema
	for word := range strings.FieldsSeq(spec) {
		name, kind, typed := strings.Cut(word, ":")
		if !typed {
			kind = string(schema.String)
		}
		list = append(list, schema.Field{Name: name, Type: schema.Kind(kind).Type()})
	}
	return list
}

// none is how these views spell the absence of a collation or default.
const none = value.String("NULL")

func (t Table) row(more ...value.Value) []value.Value {
	return append([]value.Value{
		value.String(t.Name.Project), value.String(t.Name.Dataset), value.String(t.Name.Object),
	}, more...)
}

func yesNo(b bool) value.Value {
	if b {
		return value.String("YES")
	}
	return value.String("NO")
}

func optional(text string) value.Value {
	if text == "" {
		return nil
	}
	return value.String(text)
}

func instant(t time.Time) value.Value {
	if t.IsZero() {
		return nil
	}
	return value.Timestamp(t.UnixMicro())
}

func tables(t Table) [][]value.Value {
	var origin catalog.Origin
	if t.Origin != nil {
		origin = *t.Origin
	}
	return [][]value.Value{t.row(value.String(t.Kind), yesNo(t.Kind.Writable()), yesNo(false), instant(t.Created),
		optional(origin.Table.Project), optional(origin.Table.Dataset), optional(origin.Table.Object),
		instant(origin.At), value.String(DDL(t.Table)), none)}
}

func columns(t Table) (rows [][]value.Value) {
	for i, f := range t.Schema {
		var clustering, defaultValue value.Value = nil, none
		at := slices.IndexFunc(t.Clustering, func(name string) bool { return strings.EqualFold(name, f.Name) })
		if at >= 0 {
			clustering = value.Int(at + 1)
		}
		if f.Default != "" {
			defaultValue = value.String(f.Default)
		}
		partitioning := t.Partitioning != nil && strings.EqualFold(t.Partitioning.Column, f.Name)
		rows = append(rows,
			t.row(value.String(f.Name), value.Int(i+1), yesNo(f.Mode() == "NULLABLE"), value.String(f.DeclaredType()),
				value.String("NEVER"), nil, nil, yesNo(false), nil, yesNo(false), yesNo(partitioning), clustering, none,
				defaultValue, nil))
	}
	if spec := t.Partitioning; spec != nil && t.Schema.Index(spec.Column) < 0 {
		rows = append(rows, t.row(value.String(spec.Column), nil, yesNo(true), value.String(spec.Kind),
			value.String("NEVER"), nil, nil, yesNo(true), nil, yesNo(true), yesNo(true), nil, none, none, nil))
	}
	return rows
}

func fieldPaths(t Table) (rows [][]value.Value) {
	var add func(column, path string, f schema.Field)
	add = func(column, path string, f schema.Field) {
		rows = append(rows, t.row(value.String(column), value.String(path), value.String(f.DeclaredType()),
			optional(f.Description), none, nil))
		for _, inner := range f.Item().Fields {
			add(column, path+"."+inner.Name, inner)
		}
	}
	for _, f := range t.Schema {
		add(f.Name, f.Name, f)
	}
	return rows
}

func tableOptions(t Table) (rows [][]value.Value) {
	for _, o := range optionsOf(t.Table) {
		rows = append(rows, t.row(value.String(o.name), value.String(o.typ), value.String(o.literal)))
	}
	return rows
}

func views(t Table) [][]value.Value {
	if t.Kind != catalog.View {
		return nil
	}
	return [][]value.Value{t.row(value.String(t.Query), nil, yesNo(true))}
}

func partitions(t Table) (rows [][]value.Value) {
	const longTerm = 90 * 24 * time.Hour
	list := t.Partitions
	if t.Partitioning == nil && !t.Kind.IsView() && len(list) == 0 { // it has its one row even when empty
		list = []catalog.Partition{{Rows: t.Rows, Bytes: t.Bytes, Modified: t.Modified}}
	}
	for _, p := range list {
		tier := "ACTIVE"
		if t.Now.Sub(p.Modified) >= longTerm {
			tier = "LONG_TERM"
		}
		rows = append(rows, t.row(optional(p.ID), value.Int(p.Rows), value.Int(p.Bytes), value.Int(p.Bytes),
			instant(p.Modified), value.String(tier)))
	}
	return rows
}

func legacyTables(t Table) [][]value.Value {
	kind := value.Int(1)
	if t.Kind.IsView() {
		kind = 2
	}
	return [][]value.Value{
		t.row(value.Int(t.Created.UnixMilli()), value.Int(t.Modified.UnixMilli()), value.Int(t.Rows),
			value.Int(t.Bytes), kind),
	}
}

func schemata(d *catalog.Dataset) []value.Value {
	return []value.Value{
		value.String(d.Name.Project), value.String(d.Name.Dataset), nil, instant(d.Created), instant(d.Created),
		value.String(d.Location),
	}
}
