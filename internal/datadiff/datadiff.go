// Package datadiff says how two sets of rows differ.
package datadiff

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag/english"
	"tidemark/internal/warehouse"
)

// shownRows is how many differing rows are spelled out. All are compared.
const shownRows = 10

// row holds the canonical text of each cell, in the order of the expected columns.
type row []string

// Describe says how got differs from want. Columns are matched by name, in any order and letter case.
func Describe(want, got warehouse.Result, ordered bool) []string {
	if len(want.Rows) == 0 && len(got.Rows) == 0 {
		return nil // an empty result is commonly written as SELECT 1 LIMIT 0
	}
	if len(want.Rows) > 0 {
		if differences := compareColumns(want.Columns, got.Columns); differences != nil {
			return differences
		}
	} else {
		want.Columns = got.Columns
	}
	names := want.Columns.Names()
	missing, extra := unmatched(canonicalRows(want, names), canonicalRows(got, names), ordered)

	var differences []string
	if len(want.Rows) != len(got.Rows) {
		differences = append(differences, fmt.Sprintf("expected %s, got %d", english.Count(len(want.Rows), "row"), len(got.Rows)))
	}
	total := max(len(missing), len(extra))
	for i := range min(total, shownRows) {
		if i >= len(missing) {
			differences = append(differences, "unexpected row: "+spell(names, extra[0].row))
			extra = extra[1:]
			continue
		}
		if len(extra) == 0 {
			differences = append(differences, fmt.Sprintf("row %d is missing: %s", missing[i].index, spell(names, missing[i].row)))
			continue
		}
		nearest := 0
		if !ordered {
			nearest = mostAlike(missing[i].row, extra)
		}
		differences = append(differences, compareCells(names, missing[i], extra[nearest].row)...)
		extra = slices.Delete(extra, nearest, nearest+1)
	}
	if total > shownRows {
		differences = append(differences, fmt.Sprintf("and %d more", total-shownRows))
	}
	return differences
}

func compareColumns(want, got schema.Schema) (differences []string) {
	for _, column := range want {
		if got.Index(column.Name) < 0 {
			differences = append(differences, fmt.Sprintf("column %s is expected, but the query lacks it", column.Name))
		}
	}
	for _, column := range got {
		if want.Index(column.Name) < 0 {
			differences = append(differences, fmt.Sprintf("column %s is in the query, but is not expected", column.Name))
		}
	}
	if differences == nil && len(want) != len(got) {
		return []string{fmt.Sprintf("expected %d columns, got %d: a name is used twice", len(want), len(got))}
	}
	return differences
}

// numbered is a row with its place in its result, from 0.
type numbered struct {
	index int
	row   row
}

// unmatched returns the rows of each side that have no equal on the other: at the same place if ordered, else anywhere.
func unmatched(want, got []row, ordered bool) (missing, extra []numbered) {
	key := func(index int, r row) string {
		if !ordered {
			index = 0
		}
		return fmt.Sprintf("%d\n%s", index, strings.Join(r, "\n")) // a canonical cell holds no newline
	}
	without := func(rows, others []row) (left []numbered) {
		counts := make(map[string]int, len(others))
		for i, r := range others {
			counts[key(i, r)]++
		}
		for i, r := range rows {
			k := key(i, r)
			counts[k]--
			if counts[k] < 0 {
				left = append(left, numbered{i, r})
			}
		}
		return left
	}
	return without(want, got), without(got, want)
}

func mostAlike(want row, candidates []numbered) int {
	best, bestScore := 0, -1
	for i, candidate := range candidates {
		score := 0
		for c, cell := range want {
			if cell == candidate.row[c] {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

func compareCells(names []string, want numbered, got row) (differences []string) {
	for c, name := range names {
		if want.row[c] != got[c] {
			differences = append(differences, fmt.Sprintf("row %d, column %s: expected %s, got %s", want.index, name, want.row[c], got[c]))
		}
	}
	return differences
}

func spell(names []string, r row) string {
	cells := make([]string, len(names))
	for i, name := range names {
		cells[i] = name + ": " + r[i]
	}
	return "{" + strings.Join(cells, ", ") + "}"
}

func canonicalRows(result warehouse.Result, names []string) []row {
	rows := make([]row, len(result.Rows))
	for i := range rows {
		rows[i] = make(row, len(names))
	}
	for c, name := range names {
		at := result.Columns.Index(name)
		for i, values := range result.Rows {
			rows[i][c] = canonical(values[at], result.Columns[at].Type)
		}
	}
	return rows
}

// canonical writes a value so that values which count as equal read the same. As in Dataform, a number
// equals the same number of another type, NULL has no type, and the fields of a STRUCT go by name.
func canonical(v value.Value, t schema.Type) string {
	switch v := v.(type) {
	case nil:
		if t.Kind == schema.Array {
			return "[]"
		}
		return "NULL"
	case value.Float:
		if v == 0 {
			return "0" // not -0
		}
		return value.Text(v)
	case value.Bool, value.Int, value.Decimal:
		return value.Text(v)
	case value.Array:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = canonical(item, *t.Elem)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case value.Struct:
		fields := make([]string, len(v))
		for i, field := range v {
			name := fmt.Sprintf("_field_%d", i+1)
			if t.Fields[i].Name != "" {
				name = sqltext.Ident(strings.ToLower(t.Fields[i].Name))
			}
			fields[i] = name + ": " + canonical(field, t.Fields[i].Type)
		}
		slices.Sort(fields)
		return "{" + strings.Join(fields, ", ") + "}"
	}
	return value.Literal(v, t)
}
