package display

import (
	"fmt"

	"tidemark/internal/bq/partition"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/engine/strategy/window"
)

// Verdict writes what a comparison of a table with its full query found.
func Verdict(out Output, table *window.Observation, compared partition.Set, differences []window.Difference) {
	const listed = 10
	name, spec := diag.Printable(table.Action.Target.Short()), table.Model.Partitioning
	if len(differences) == 0 {
		where := "in every partition"
		if !compared.Covers(partition.Of(spec.Domain())) {
			where = "where it was compared: " + spec.Describe(compared)
		}
		fmt.Fprintf(out, "%s %s equals its query %s\n", out.paint(green, "✓"), name, where)
		return
	}
	count := english.LargeCount(int64(len(differences)), "partition")
	fmt.Fprintf(out, "%s %s differs from its query in %s\n", out.paint(red, "✗"), name, count)
	for _, d := range differences[:min(len(differences), listed)] {
		text := fmt.Sprintf("%s stored, %s computed", english.LargeCount(d.Stored, "row"), english.Number(d.Computed))
		if d.Stored == d.Computed {
			text = "other values in its " + english.LargeCount(d.Stored, "row")
		}
		fmt.Fprintf(out, "    %s  %s\n", spec.Date(d.Key), text)
	}
	if len(differences) > listed {
		rest := partition.UnionOver(differences[listed:], func(d window.Difference) partition.Set {
			return spec.Values(d.Key)
		})
		fmt.Fprintf(out, "    and %s\n", spec.Describe(rest))
	}
	if u := table.Model.Unstable; u != nil {
		why := diag.Printable(located(u.Reason, u.At))
		fmt.Fprintln(out, out.paint(faint, "    note: "+why+"; --except leaves out the columns that this changes"))
	}
}
