// Package tableio makes tables from their descriptions, and moves plain rows in and out of them.
package tableio

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/rows"
)

// Exec runs a script and returns its last result.
func Exec(ctx context.Context, w warehouse.Warehouse, sql string) (warehouse.Result, error) {
	return warehouse.Query(ctx, w, warehouse.Job{SQL: sql})
}

// Create makes an empty table with the columns and partitioning of like, and its dataset if that is missing.
func Create(ctx context.Context, w warehouse.Warehouse, name catalog.Name, like *catalog.Table) error {
	_, err := Exec(ctx, w, warehouse.CreateDataset(name.Parent(), "")+";\nCREATE TABLE "+name.SQL()+" "+Layout(like))
	return err
}

// Layout writes what follows the name in the CREATE TABLE of a table like this one.
func Layout(table *catalog.Table) string {
	sql := "(" + table.Schema.ColumnList() + ")"
	if table.Partitioning != nil {
		sql += " PARTITION BY " + table.Partitioning.String()
		if table.RequirePartitionFilter {
			sql += " OPTIONS (require_partition_filter = TRUE)"
		}
	}
	return sql
}

// Read returns all the rows of a table.
func Read(ctx context.Context, w warehouse.Warehouse, name catalog.Name) (warehouse.Result, error) {
	table, err := w.Table(ctx, name)
	if err != nil {
		return warehouse.Result{}, err
	}
	return Exec(ctx, w, "SELECT * FROM "+name.SQL()+" WHERE "+Everything(table))
}

// Everything is a condition that every row meets, and that satisfies a table which requires a partition filter.
func Everything(table *catalog.Table) string {
	spec := table.Partitioning
	if spec == nil || !table.RequirePartitionFilter {
		return "TRUE"
	}
	least := "'0001-01-01'"
	if spec.Kind == schema.Int64 {
		least = value.Text(value.Int(partition.Min))
	}
	return fmt.Sprintf("(%s IS NULL OR %[1]s >= %s)", sqltext.Ident(spec.Column), least)
}

// Append adds rows to a table. They go by way of a file, which for more than a few is much faster than SQL.
func Append(ctx context.Context, w warehouse.Warehouse, name catalog.Name, add warehouse.Result) error {
	if len(add.Rows) == 0 {
		return nil
	}
	var text strings.Builder
	lines := rows.NewLines(&text)
	err := lines.Begin(add.Columns)
	for _, row := range add.Rows {
		err = errors.Join(err, lines.Row(row))
	}
	if err := errors.Join(err, lines.Flush()); err != nil {
		return err
	}
	return LoadText(ctx, w, name, text.String())
}

// TextError is a fault in the text given to LoadText.
type TextError struct {
	Line    int // from 1; 0 if it is about the whole text
	Message string
}

func (e *TextError) Error() string { return e.Message }

// LoadText appends CSV or JSON Lines to a table.
func LoadText(ctx context.Context, w warehouse.Warehouse, name catalog.Name, text string) error {
	file, err := os.CreateTemp("", "tidemark-rows-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	_, err = w.Load(ctx, warehouse.Load{Table: name, Path: file.Name()})
	if !warehouse.Is(err, warehouse.Invalid) || !strings.HasPrefix(err.Error(), file.Name()) {
		return err
	}
	// The file's name would mean nothing to the user.
	place, message, _ := strings.Cut(strings.TrimPrefix(err.Error(), file.Name()), ": ")
	line, _ := strconv.Atoi(strings.TrimPrefix(place, ":"))
	return &TextError{line, message}
}
