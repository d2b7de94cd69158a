package local_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local"
)

var (
	poolLine = regexp.MustCompile(`^\$([a-z]+) (\S+): (.*)`)
	poolUse  = regexp.MustCompile(`\$([a-z]+)2?`)
	choices  = regexp.MustCompile(`\{[^{}]*\}`)
)

// TestShortcutsAgreeWithGo runs testdata/shortcuts.txt, which explains itself.
func TestShortcutsAgreeWithGo(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/shortcuts.txt")
	if err != nil {
		t.Fatal(err)
	}
	w := open(t, local.Options{Path: local.InMemory})
	pools := map[string][]string{}
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if m := poolLine.FindStringSubmatch(line); m != nil {
			for item := range strings.SplitSeq(m[3]+" | NULL", " | ") {
				pools[m[1]] = append(pools[m[1]], "CAST("+item+" AS "+m[2]+")")
			}
		} else if line != "" && line[0] != '#' {
			for _, expr := range eachChoice(line) {
				if err := compareShortcut(t, w, expr, pools); err != nil {
					t.Errorf("%s: %v", expr, err)
				}
			}
		}
	}
}

func eachChoice(line string) (expanded []string) {
	at := choices.FindStringIndex(line)
	if at == nil {
		return []string{line}
	}
	for choice := range strings.SplitSeq(line[at[0]+1:at[1]-1], "|") {
		expanded = append(expanded, eachChoice(line[:at[0]]+choice+line[at[1]:])...)
	}
	return expanded
}

// sampleRows returns combinations of values from the pools: all of them, or a fixed sample if they are many.
func sampleRows(variables []string, pools map[string][]string) [][]string {
	const most = 60
	rows := [][]string{nil}
	for _, variable := range variables {
		var longer [][]string
		for _, row := range rows {
			for _, item := range pools[strings.Trim(variable, "$2")] {
				longer = append(longer, append(slices.Clone(row), item))
			}
		}
		rows = longer
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows[:min(len(rows), most)]
}

func compareShortcut(t *testing.T, w warehouse.Warehouse, expr string, pools map[string][]string) error {
	variables := slices.Compact(slices.Sorted(slices.Values(poolUse.FindAllString(expr, -1))))
	fill := func(items []string) string {
		return poolUse.ReplaceAllStringFunc(expr, func(variable string) string {
			return items[slices.Index(variables, variable)]
		})
	}
	var columns, records, onConstants []string
	for i := range variables {
		columns = append(columns, fmt.Sprintf("r[OFFSET(%d)]", i))
	}
	for _, row := range sampleRows(variables, pools) {
		records, onConstants = append(records, "STRUCT("+strings.Join(row, ", ")+")"), append(onConstants, fill(row))
	}
	// FORMAT shows what a result set cannot hold, such as a NULL array and the NULLs in one.
	const shown = "FORMAT('%T', "
	var got, want warehouse.Result
	for sql, result := range map[string]*warehouse.Result{
		"SELECT " + shown + fill(columns) + ") FROM UNNEST([" + strings.Join(records, ", ") +
			"]) AS r WITH OFFSET AS n ORDER BY n": &got,
		"SELECT * FROM UNNEST([" + shown + strings.Join(onConstants, "), "+shown) +
			")]) WITH OFFSET AS n ORDER BY n": &want,
	} {
		if _, err := w.Run(t.Context(), warehouse.Job{SQL: sql, Output: result}); err != nil {
			return err
		}
	}
	for i, call := range onConstants {
		if got.Rows[i][0] != want.Rows[i][0] {
			t.Errorf("%s: the shortcut gives %s, and Go %s",
				call, value.Text(got.Rows[i][0]), value.Text(want.Rows[i][0]))
		}
	}
	return nil
}
