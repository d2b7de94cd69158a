package plan

import (
	"slices"

	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

// guard returns a script that got no transaction around all of its writes, with the ledger's turn
// claimed in the one that adds the new rows.
func (r *rewriter) guard() (diag.Text, bool) {
	if begin := r.openTransaction(); begin != nil {
		r.record(Guard, true, begin.Span(), "the model's own transaction takes the table's turn")
		return splice(r.sql, begin.Span().End, begin.Span().End, format(";\n%s", r.claim())), true
	}
	own := slices.DeleteFunc(r.writes(), func(at sqltree.Span) bool { return !r.main.Holds(at) })
	if len(own) == 0 {
		return r.sql, false
	}
	inside, span := r.enclose(own)
	// The write itself has no uncommitted change before it to miss, so whatever it reads is fit.
	if at, what := r.firstUnfit(inside, own); what != "" {
		r.declineGuard(at, what)
		return r.sql, false
	}
	r.record(Guard, true, sqltree.Span{}, "the new rows commit only if no other run has written since this one began")
	sql := r.transaction(span)
	if hasHandler(r.analysis.Steps) { // or the user's handler would find the transaction open
		sql = format("BEGIN\n%s;\nEXCEPTION WHEN ERROR THEN\nROLLBACK TRANSACTION;\nRAISE;\nEND", sql)
	}
	return splice(r.sql, span.Start, span.End, sql), true
}

func (r *rewriter) declineGuard(at sqltree.Span, why string) {
	r.record(Guard, false, at, "%s", why)
	r.Warnings = append(r.Warnings, diag.Warn(r.sql.Locate(at.Start, at.End), "%s is not guarded against two runs at once", r.target).
		Note("why", "The guard needs a transaction, and %s.", why))
}

// openTransaction returns the BEGIN of the user's transaction, if the new rows are written in one.
func (r *rewriter) openTransaction() (begin *sqltree.Transaction) {
	for step := range sqltree.Steps(r.analysis.Steps) {
		switch t, ok := step.(*sqltree.Transaction); {
		case !ok || t.Span().Start >= r.main.Start:
		case t.Action == sqltree.Begin:
			begin = t
		case t.Action == sqltree.Commit: // a ROLLBACK before the write can only be on a path that avoids it
			begin = nil
		}
	}
	return begin
}

func hasHandler(steps []sqltree.Step) bool {
	for step := range sqltree.Steps(steps) {
		if block, ok := step.(*sqltree.Block); ok && block.HasHandler {
			return true
		}
	}
	return false
}

// claim is blank if the table has no ledger.
func (p *planner) claim() diag.Text {
	if p.state.Ledger == nil {
		return diag.Text{}
	}
	return diag.Plain(p.state.Ledger.Claim())
}
