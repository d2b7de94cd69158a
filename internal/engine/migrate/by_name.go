package migrate

import (
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/sql/build"
)

// Fit says how a query's rows get into a table, every value under its own name.
type Fit struct {
	// Steps change the table. They come before any write, outside its transaction, and are safe to repeat.
	Steps []plan.Step
	// Table is the table as the steps leave it.
	Table *catalog.Table
	// Query is the schema of the rows; nil if it is not known, and then they are taken to fit.
	Query    schema.Schema
	Warnings diag.List
}

// Columns lists the table's columns that the query fills.
func (f *Fit) Columns() (names []string) {
	for _, column := range f.Table.Schema {
		if f.Query == nil || f.Query.Index(column.Name) >= 0 {
			names = append(names, column.Name)
		}
	}
	return names
}

// Values returns an expression for each of Columns, given the alias of a row of the query.
func (f *Fit) Values(row string) []string {
	values := f.Columns()
	for i, name := range values {
		values[i] = f.value(row, name)
	}
	return values
}

func (f *Fit) value(row, column string) string {
	value := row + "." + sqltext.QuoteIdent(column)
	from, to := f.Query.Find(schema.Path{column}), f.Table.Schema.Find(schema.Path{column})
	// BigQuery converts a scalar itself.
	if from == nil || to.Type.Kind != schema.Struct && to.Type.Kind != schema.Array {
		return value
	}
	return schema.Convert(value, from.Type, to.Type)
}

// Insert writes the statement that appends the query's rows to the table.
func (f *Fit) Insert(query diag.Text) diag.Text {
	return build.Format("INSERT INTO %s (%s)\n%s", diag.Plain(f.Table.Name.SQL()), build.ColumnList(f.Columns(), "%s"),
		build.Over("SELECT "+strings.Join(f.Values(queryRow), ", ")+"\nFROM ", query, " AS "+queryRow))
}

const queryRow = "tidemark_row"

// Rows returns the query, wrapped if need be so that its records have the table's types,
// and the columns that needed it.
func (f *Fit) Rows(query diag.Text) (diag.Text, []string) {
	var names, replacements []string
	for _, column := range f.Columns() {
		name := sqltext.QuoteIdent(column)
		if value := f.value(queryRow, column); value != queryRow+"."+name {
			names, replacements = append(names, column), append(replacements, value+" AS "+name)
		}
	}
	if names == nil {
		return query, nil
	}
	return build.Over("SELECT * REPLACE ("+strings.Join(replacements, ", ")+")\nFROM ", query, " AS "+queryRow), names
}
