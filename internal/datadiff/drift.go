package datadiff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag/english"
	"tidemark/internal/warehouse"
)

// Drift is how a table that was built in steps differs from its full refresh.
type Drift struct {
	Lost    int      // rows that the table lacks
	Doubled int      // further copies of rows that the refresh has too
	Stray   int      // rows that the refresh does not have
	Lines   []string // the first few of them, spelled out; empty if there is no drift
}

// Between compares a table with its full refresh. Since the two add and collect in different
// orders, FLOAT64 values count to twelve digits, and the order within an array does not count.
func Between(table, refreshed warehouse.Result) Drift {
	if len(table.Rows) == 0 && len(refreshed.Rows) == 0 {
		return Drift{}
	}
	if lines := compareColumns(refreshed.Columns, table.Columns); lines != nil {
		return Drift{Lost: len(refreshed.Rows), Stray: len(table.Rows), Lines: lines}
	}
	names := refreshed.Columns.Names()
	want, got := looseRows(refreshed, names), looseRows(table, names)
	lost, extra := unmatched(want, got, false)

	var d Drift
	var stray []numbered
	for _, e := range extra {
		if _, wanted := slices.BinarySearchFunc(want, e.row, slices.Compare); !wanted {
			stray = append(stray, e)
		} else if d.Doubled++; d.Doubled <= shownRows {
			d.Lines = append(d.Lines, "doubled: "+sketch(names, e.row))
		}
	}
	d.Lost, d.Stray = len(lost), len(stray)
	for _, l := range lost[:min(len(lost), shownRows)] {
		line := "lost: " + sketch(names, l.row)
		if len(stray) > 0 {
			nearest := mostAlike(l.row, stray)
			if cells := otherCells(names, l.row, stray[nearest].row); 2*len(cells) <= len(names) {
				line = "wrong: " + sketch(names, stray[nearest].row) + " should have " + strings.Join(cells, ", ")
				stray = slices.Delete(stray, nearest, nearest+1)
			}
		}
		d.Lines = append(d.Lines, line)
	}
	for _, s := range stray[:min(len(stray), shownRows)] {
		d.Lines = append(d.Lines, "extra: "+sketch(names, s.row))
	}
	d.Lines = d.Lines[:min(len(d.Lines), shownRows)]
	return d
}

// Found reports whether there is any drift.
func (d Drift) Found() bool { return len(d.Lines) > 0 }

// String counts the rows, as in "2 rows missing, 1 row doubled".
func (d Drift) String() string {
	var parts []string
	for i, n := range []int{d.Lost, d.Doubled, d.Stray} {
		if n > 0 {
			parts = append(parts, english.Count(n, "row")+[]string{" missing", " doubled", " extra"}[i])
		}
	}
	return strings.Join(parts, ", ")
}

// Keep returns the columns of a result that keep accepts.
func Keep(result warehouse.Result, keep func(name string) bool) warehouse.Result {
	kept := warehouse.Result{Rows: make([][]value.Value, len(result.Rows))}
	for c, column := range result.Columns {
		if keep(column.Name) {
			kept.Columns = append(kept.Columns, column)
			for i, row := range result.Rows {
				kept.Rows[i] = append(kept.Rows[i], row[c])
			}
		}
	}
	return kept
}

func otherCells(names []string, want, got row) (cells []string) {
	for _, c := range differing(want, got) {
		cells = append(cells, names[c]+": "+want[c])
	}
	return cells
}

// sketch spells as much of a row as fits on a line.
func sketch(names []string, r row) string {
	const width = 140
	return displaywidth.TruncateString(spell(names, r), width, "…}")
}

// looseRows returns the canonical rows, sorted.
func looseRows(result warehouse.Result, names []string) []row {
	loose, whole := warehouse.Result{Columns: result.Columns}, schema.StructOf(result.Columns...)
	for _, values := range result.Rows {
		loose.Rows = append(loose.Rows, loosen(value.Struct(values), whole).(value.Struct))
	}
	rows := canonicalRows(loose, names)
	slices.SortFunc(rows, slices.Compare)
	return rows
}

func loosen(v value.Value, t schema.Type) value.Value {
	switch v := v.(type) {
	case value.Float:
		rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.12g", float64(v)), 64) // it reads what it printed
		return value.Float(rounded)
	case value.Array:
		items := make(value.Array, len(v))
		for i, item := range v {
			items[i] = loosen(item, *t.Elem)
		}
		slices.SortFunc(items, value.Compare)
		return items
	case value.Struct:
		fields := make(value.Struct, len(v))
		for i, field := range v {
			fields[i] = loosen(field, t.Fields[i].Type)
		}
		return fields
	}
	return v
}
