package display

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/rows"
)

// Snapshots lists snapshots as a table, if there are any.
func Snapshots(out io.Writer, snapshots []*catalog.Table) error {
	if len(snapshots) == 0 {
		return nil
	}
	text, number := schema.String.Type(), schema.Int64.Type()
	table := rows.NewTable(out)
	err := table.Begin(schema.Schema{
		{Name: "table", Type: text}, {Name: "snapshot", Type: text},
		{Name: "taken (UTC)", Type: text}, {Name: "expires", Type: text},
		{Name: "rows", Type: number}, {Name: "columns", Type: number},
	})
	for _, s := range snapshots {
		expires := "never"
		if !s.Expires.IsZero() {
			expires = s.Expires.Format(time.DateOnly)
		}
		err = cmp.Or(err, table.Row([]value.Value{
			value.String(s.Origin.Table.Short()), value.String(s.Name.Object),
			value.String(s.Origin.At.UTC().Format(time.DateTime)), value.String(expires),
			value.Int(s.Rows), value.Int(len(s.Schema)),
		}))
	}
	return cmp.Or(err, table.End(warehouse.Stats{}))
}

// Restored says in a line that a snapshot was restored, and which other keeps what it replaced, if any does.
func Restored(snapshot *catalog.Table, kept catalog.Name) string {
	rows := english.LargeCount(snapshot.Rows, "row")
	text := fmt.Sprintf("%s: restored %s from %s", snapshot.Origin.Table, rows, snapshot.Name)
	if kept != (catalog.Name{}) {
		text += "; what it replaced is kept in " + kept.String()
	}
	return diag.Printable(text)
}
