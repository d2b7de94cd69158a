package dataform

import (
	"cmp"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/sqltree"
)

// transaction finds the span for one transaction, from the first statement that changes the table to the last.
func (r *rewriter) transaction() (sqltree.Span, bool) {
	decline := func(at sqltree.Span, reason string) (sqltree.Span, bool) {
		r.record(plan.AddTransaction, false, at, "%s", reason)
		return sqltree.Span{}, false
	}
	all := sqltree.Steps(r.analysis.Steps)
	for step := range all {
		if _, ok := step.(*sqltree.Transaction); ok {
			return decline(step.Span(), "the model has a transaction of its own")
		}
	}
	for step := range all {
		if what := detour(step); what != "" {
			return decline(step.Span(), "the script is not straight-line: it has "+what)
		}
	}
	writes := r.writes()
	if len(writes) < 2 {
		return decline(sqltree.Span{}, "only one statement changes the table, and that is atomic")
	}
	inside, span := r.enclose(writes)
	if at, what := r.firstUnfit(inside, nil); what != "" {
		return decline(at, what)
	}
	r.record(plan.AddTransaction, true, writes[0], "the %d statements that change the table commit together", len(writes))
	if r.Ledger != nil {
		r.record(plan.Guard, true, sqltree.Span{}, "that transaction commits only if no other run has written since this one began")
	}
	return span, true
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
func (r *rewriter) enclose(writes []sqltree.Span) ([]sqltree.Step, sqltree.Span) {
	needed := sqltree.Span{Start: writes[0].Start, End: writes[len(writes)-1].End}
	for _, part := range r.analysis.Parts { // COMMIT would reset @@row_count
		if at := part.Step.Span(); at.End > needed.End && seesLastJob(r.text(at)) {
			needed.End = at.End
		}
	}
	inside := covering(r.analysis.Steps, needed)
	return inside, sqltree.Span{Start: inside[0].Span().Start, End: inside[len(inside)-1].Span().End}
}

// firstUnfit says why some steps cannot be put in a transaction, if they cannot. It passes over those that are exempt.
func (r *rewriter) firstUnfit(inside []sqltree.Step, exempt []sqltree.Span) (sqltree.Span, string) {
	if first := inside[0].Span(); seesLastJob(r.text(first)) {
		return first, "BEGIN TRANSACTION would change the system variable that this statement reads"
	}
	for step := range sqltree.Steps(inside) {
		if what := cmp.Or(detour(step), r.unfitForTransaction(step)); what != "" && !slices.Contains(exempt, step.Span()) {
			return step.Span(), what + " would fall inside it"
		}
	}
	return sqltree.Span{}, ""
}

// detour names a step that could pass over the COMMIT, or hide statements.
func detour(step sqltree.Step) string {
	switch step := step.(type) {
	case *sqltree.Jump:
		return strings.ToUpper(sqltext.Code(step.Text)[0].Text)
	case *sqltree.CallProcedure:
		return "CALL"
	case *sqltree.ExecuteImmediate:
		return "EXECUTE IMMEDIATE"
	case *sqltree.Block:
		if step.HasHandler {
			return "an exception handler"
		}
	}
	return ""
}

// unfitForTransaction names a step that a transaction would refuse, or change the meaning of.
func (r *rewriter) unfitForTransaction(step sqltree.Step) string {
	code := sqltext.Code(step.Source().Text)
	switch step := step.(type) {
	case *sqltree.Loop, *sqltree.For:
		return "a loop"
	case *sqltree.Transaction:
		return "another transaction"
	case *sqltree.SQL:
		dropsTemporary := code[0].Is("DROP") && slices.ContainsFunc(r.analysis.Parts, func(p *sqltree.Part) bool {
			return p.Step == step && p.Target.Object != "" && p.Target == catalog.Name{Object: p.Target.Object}
		})
		if step.Effect == sqltree.Defines && !model.CreatesTemporary(step.Text) && !dropsTemporary {
			return "permanent DDL"
		}
	}
	for _, t := range code {
		switch name := strings.ToUpper(build.Identifier(t)); {
		case t.Is("SYSTEM_TIME"):
			return "time travel, which does not see uncommitted changes,"
		case strings.Contains(name, "INFORMATION_SCHEMA"), strings.HasSuffix(name, "__TABLES__"):
			return "a read of metadata, which does not see uncommitted changes,"
		}
	}
	return ""
}

// covering returns the shortest run of steps, all in one list, that holds a span.
func covering(steps []sqltree.Step, span sqltree.Span) []sqltree.Step {
	steps = slices.DeleteFunc(slices.Clone(steps), func(s sqltree.Step) bool { return s.Span().End <= span.Start || s.Span().Start >= span.End })
	switch steps[0].(type) {
	case *sqltree.Block, *sqltree.If:
		for _, body := range sqltree.Bodies(steps[0]) {
			if len(body) > 0 && body[0].Span().Start <= span.Start && span.End <= body[len(body)-1].Span().End {
				return covering(body, span)
			}
		}
	}
	return steps
}
