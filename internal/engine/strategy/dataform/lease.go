package dataform

import (
	"fmt"
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/sql/build"
)

// leased keeps other runners out while a script runs, if the table has a ledger.
func (p *planner) leased(step plan.Script) plan.Script {
	if p.Ledger != nil {
		const reason = "the script holds a lease, so other runs wait until it has ended"
		p.Rewrites = append(p.Rewrites, plan.Rewrite{Kind: plan.Guard, Made: true, Reason: reason})
	}
	return step.Under(p.Ledger)
}

// addLeased adds a script whose statements commit one by one. If it may delete rows and then
// fail, a snapshot is taken before it, and dropped only once it has succeeded.
func (p *planner) addLeased(step plan.Script, deletes bool) {
	if !deletes || p.Ledger == nil {
		p.add(p.leased(step))
		return
	}
	// With the turn in its name, a later run that succeeds does not drop what a failure has left.
	p.fallback = p.SnapshotName()
	p.fallback.Object += fmt.Sprint("_turn_", p.Ledger.Turn)
	keep := plan.Snapshot(p.Table, p.fallback, p.Dataset.Location)
	keep.Purpose = "keep the table in a snapshot, since no transaction would bring deleted rows back"
	keep.Notable, keep.Independent = false, true
	drop := plan.Script{Atomic: true, Independent: true, Heading: plan.Heading{
		Purpose: "drop that snapshot", SQL: build.Script(plan.Drop(catalog.Snapshot, p.fallback)),
	}}
	p.add(keep, p.leased(step), drop)
}

// reviewFallback adds the snapshot to a failure of the script, or warns that there was none.
func (p *planner) reviewFallback(outcome strategy.Outcome) (diag.List, error) {
	at := slices.IndexFunc(p.Steps, func(step plan.Step) bool {
		script, ok := step.(plan.Script)
		return ok && script.Independent
	})
	switch {
	case at < 0 || len(outcome.Steps) <= at+1:
		return nil, outcome.Err
	case outcome.Steps[at].Err != nil:
		warning := diag.Warn(p.Action.Range, "%s ran with no snapshot: %v", p.target.Short(), outcome.Steps[at].Err).
			Note("why", "Its script cannot be put in a transaction, so rows that it deletes before a failure are lost.").
			Note("fix", "let this account create and delete snapshots in %s.", p.fallback.Parent())
		return diag.List{warning}, outcome.Err
	case outcome.Steps[at+1].Err != nil:
		return nil, plan.Noted(outcome.Err, "fix", "the table as it was before is kept in a snapshot: "+
			"tidemark schema restore --to "+p.fallback.Object+" brings it back.")
	}
	return nil, outcome.Err
}
