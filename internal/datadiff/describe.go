package datadiff

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/diag/english"
	"tidemark/internal/warehouse"
)

// shownRows is how many differing rows are spelled out. All are compared.
const shownRows = 10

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
		differences = append(differences,
			fmt.Sprintf("expected %s, got %d", english.Count(len(want.Rows), "row"), len(got.Rows)))
	}
	total := max(len(missing), len(extra))
	for i := range min(total, shownRows) {
		if i >= len(missing) {
			differences = append(differences, "unexpected row: "+spell(names, extra[0].row))
			extra = extra[1:]
			continue
		}
		if len(extra) == 0 {
			differences = append(differences,
				fmt.Sprintf("row %d is missing: %s", missing[i].index, spell(names, missing[i].row)))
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

func compareCells(names []string, want numbered, got row) (differences []string) {
	for _, c := range differing(want.row, got) {
		differences = append(differences,
			fmt.Sprintf("row %d, column %s: expected %s, got %s", want.index, names[c], want.row[c], got[c]))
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
