package dataform

import (
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

// transaction finds the span for one transaction, from the first statement that changes the table to the last.
func (r *rewriter) transaction() (sqltree.Span, bool) {
	decline := func(at sqltree.Span, reason string) (sqltree.Span, bool) {
		r.record(plan.AddTransaction, false, at, "%s", reason)
		return sqltree.Span{}, false
	}
	if obstacle, found := props.ScriptObstacle(r.analysis); found {
		return decline(obstacle.At, obstacle.Reason)
	}
	writes := r.writes()
	if len(writes) < 2 {
		return decline(sqltree.Span{}, "only one statement changes the table, and that is atomic")
	}
	inside := r.enclose(writes)
	if obstacle, found := props.EnclosureObstacle(r.analysis, inside); found {
		return decline(obstacle.At, obstacle.Reason)
	}
	r.record(plan.AddTransaction, true, writes[0], "the %d statements that change the table commit together",
		len(writes))
	return sqltree.SpanOf(inside), true
}

// barsTransaction says why no transaction may be put around the table's writes, or returns "".
func (r *rewriter) barsTransaction() string {
	writes := r.writes()
	switch table := r.Table; {
	case len(writes) == 0 || r.transactionAround(writes) != nil:
		return ""
	case table.Special != "":
		return "the table is " + string(table.Special)
	case model.KeepsChangeHistory(r.Action):
		return "the table has change history, and CHANGES cannot read across a transaction"
	case !table.Streaming.IsZero() && (r.Method != plan.Append || r.deletes()):
		return "the table has streamed rows, which a transaction may not change"
	}
	return props.OnlyOutsideTransaction(r.analysis, r.enclose(writes), r.Catalog.Definitions())
}

// writes lists the statements that change the table's rows.
func (r *rewriter) writes() (spans []sqltree.Span) {
	for _, part := range r.analysis.Parts {
		step, ok := part.Step.(*sqltree.SQL)
		if ok && (step.Effect == sqltree.Appends || step.Effect == sqltree.Mutates) && part.Target == r.Table.Name {
			spans = append(spans, step.Span())
		}
	}
	return spans
}

// enclose finds the steps that a transaction around some writes must hold.
func (r *rewriter) enclose(writes []sqltree.Span) []sqltree.Step {
	return props.Enclosure(r.analysis, sqltree.Span{Start: writes[0].Start, End: writes[len(writes)-1].End})
}
