package check

import (
	"maps"
	"slices"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
)

var overwriteDuplicates = Rule{
	Name:     "overwrite-duplicates",
	Severity: diag.Warning,
	Summary:  "An insert_overwrite that keeps rows which it also inserts",
	Explain: `insert_overwrite deletes the partitions that have new rows, and inserts all the new rows. Two kinds of old
row escape the deletion, and are doubled on each run: those that fail updatePartitionFilter or
incrementalPredicates, and those in the NULL partition. A uniqueKey does not help, as it is ignored.

A filter is reported if the query is seen to yield rows outside it. A partition whose new rows have all
vanished is never cleared either, which no check can foresee.`,
	run: findOverwriteDuplicates,
}

func findOverwriteDuplicates(p *pass) {
	if config := p.config(); config == nil || config.Strategy != graph.StrategyInsertOverwrite {
		return
	}
	for _, w := range p.writes() {
		if !p.generated(w.part) {
			continue
		}
		windows := p.windows(w.syntax.Child("MergeWhenClauseList").At(0).At(0), w.part)
		for _, name := range slices.Sorted(maps.Keys(windows)) {
			rows := p.written(w, name)
			if _, ok := rows.exceeds(windows[name], true, p.grains(w.part, name, rows)); ok {
				p.reportAt(keyOf(p.action, "updatePartitionFilter", "incrementalPredicates"),
					"the query yields rows outside this filter, which are inserted but never deleted").
					Note("fix", "remove the filter, or give the query the same limit on %s.", name)
			}
		}
		column := partitionColumn(p.action.Table.PartitionBy)
		stages, _ := lineage(w.source, column, p.temporaries(w.part))
		if at, why := firstNull(stages); at != nil {
			p.report(at.Span(), "%s can be NULL, and insert_overwrite never clears the NULL partition", column).
				Note("why", "%s.", why).Note("fix", "replace the NULL with COALESCE, or filter such rows out.")
		}
	}
}
