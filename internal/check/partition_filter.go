package check

import (
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
)

var partitionFilter = Rule{
	Name:     "partition-filter",
	Severity: diag.Warning,
	Summary:  "An updatePartitionFilter that does not mean what it says",
	Explain: `Dataform pastes updatePartitionFilter after the key condition as text, with the target's alias in front
and no parentheses. An OR in it escapes the key condition, so that rows match whatever their keys.
Use incrementalPredicates for such a filter.

Without a uniqueKey the filter is not used at all. It never filters the query.`,
	run: findPartitionFilters,
}

func findPartitionFilters(p *pass) {
	config := p.config()
	if config == nil || !hasFilter(config) {
		return
	}
	at := keyOf(p.action, "updatePartitionFilter", "incrementalPredicates")
	if len(config.UniqueKey) == 0 && config.Strategy != graph.StrategyInsertOverwrite {
		p.reportAt(at, "this filter has no effect without a uniqueKey").
			Note("fix", "remove it, or add the uniqueKey that was meant.")
	} else if main := p.main(); main != nil && merges(config) && mergeCondition(p.syntax(main)).Is("OrExpr") {
		p.reportAt(at, "the OR in this filter escapes the key condition, so rows match whatever their keys").
			Note("fix", "use incrementalPredicates, which are put in parentheses.")
	}
}
