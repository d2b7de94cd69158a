package check

import (
	"slices"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

var unclosedTransaction = Rule{
	Name:     "unclosed-transaction",
	Severity: diag.Error,
	Summary:  "A transaction that is not committed, or not begun",
	Explain: `A script that ends inside a transaction is rolled back, and its job can still succeed: the run looks
fine and has written nothing. The same happens when an exception handler neither ends the transaction
nor raises the error again. A COMMIT with no transaction fails, as when BEGIN TRANSACTION stands under
when(incremental(), …) and COMMIT does not.

Each piece of an operations action is a job of its own, so a transaction cannot span a --- there.`,
	run: findUnclosedTransactions,
}

func findUnclosedTransactions(p *pass) {
	unclosed := func(begun *sqltree.Transaction) {
		if begun != nil {
			p.report(begun.Span(), "this transaction is never committed, so its changes are rolled back").
				Note("fix", "end the script with COMMIT TRANSACTION.")
		}
	}
	unclosed(p.transactions.end.begun)
	for step := range sqltree.Steps(p.Steps) {
		before, reached := p.transactions.before[step]
		switch s := step.(type) {
		case *sqltree.Jump:
			if s.Kind == sqltree.Return && before.begun != nil {
				p.report(s.Span(), "RETURN leaves the transaction open, so its changes are rolled back").
					Note("fix", "put COMMIT TRANSACTION or ROLLBACK TRANSACTION before it.")
			}
		case *sqltree.Transaction:
			if s.Action == sqltree.Begin && before.begun != nil {
				p.report(s.Span(), "a transaction is open already, and they cannot nest").
					Also(p.locate(before.begun.Span()), "it begins here")
			} else if s.Action != sqltree.Begin && reached && before.closed() {
				p.report(s.Span(), "there is no transaction to end").
					Note("fix", "put BEGIN TRANSACTION and this statement in one job, under the same condition.")
			}
		case *sqltree.Block:
			if s.HasHandler && commits(s.Body) && !settles(s.Handler) {
				p.report(p.token(s.Offset),
					"after an error, this block's handler leaves the transaction open and hides the failure").
					Note("fix", "end the handler with ROLLBACK TRANSACTION; RAISE;")
			}
		}
	}
}

// commits reports whether a COMMIT stands directly among some steps, so that an error before it skips it.
func commits(steps []sqltree.Step) bool {
	return slices.ContainsFunc(steps, func(step sqltree.Step) bool {
		t, ok := step.(*sqltree.Transaction)
		return ok && t.Action == sqltree.Commit
	})
}

// settles reports whether a handler may end the transaction or the job.
func settles(handler []sqltree.Step) bool {
	for step := range sqltree.Steps(handler) {
		switch step := step.(type) {
		case *sqltree.Transaction, *sqltree.Raise, *sqltree.Assert, *sqltree.CallProcedure, *sqltree.ExecuteImmediate:
			return true
		case *sqltree.SQL:
			code := sqltext.Code(step.Text)
			for i := 1; i < len(code); i++ {
				if code[i-1].Is("ERROR") && code[i].Is("(") {
					return true
				}
			}
		}
	}
	return false
}
