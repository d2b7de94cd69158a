package aggregate

import (
	"strings"
	"testing"

	"tidemark/internal/golden"
	"tidemark/internal/warehouse/local/function"
)

func TestManualListsTheFunctions(t *testing.T) {
	const manual = "../../../../docs/functions.md"
	const heading = "| Family | Functions |\n|---|---|\n"
	table := heading
	for _, f := range append(function.Families(), Families()...) {
		var names []string
		for _, name := range f.Names {
			if name[0] != '$' {
				names = append(names, "`"+strings.ToUpper(name)+"`")
			}
		}
		table += "| " + f.Title + " | " + strings.Join(names, ", ") + " |\n"
	}
	before, listing, found := strings.Cut(golden.Read(t, manual), heading)
	if !found {
		t.Fatalf("%s has no table of functions", manual)
	}
	_, after, _ := strings.Cut(listing, "\n\n")
	golden.Check(t, manual, before+table+"\n"+after)
}
