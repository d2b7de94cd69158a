// Package dataform is the strategy that runs an action as Dataform means it: operations as written, tables and
// views replaced, and incremental tables added to, with the rewrites that make that cheap and safe.
package dataform

import (
	"context"

	"tidemark/internal/bq/schema"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/migrate"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/build"
	"tidemark/internal/warehouse"
)

// Strategy takes any action of a Dataform project.
type Strategy struct{}

// Takes implements strategy.Strategy.
func (Strategy) Takes(r strategy.Request) (strategy.LedgerUse, bool) {
	switch {
	case r.Action.Disabled || r.Options.Literal:
	case r.Action.Kind == graph.KindIncremental:
		return strategy.TurnOnly, true
	case r.Action.Kind == graph.KindTable: // it has one only if it was kept in some other way before
		return strategy.AnyLedger, true
	}
	return strategy.NoLedger, r.Action.Archive == nil
}

// Observation is all that a plan is made from.
type Observation struct {
	strategy.Subject

	// Columns are those of an incremental run's query; nil if they are not known.
	Columns schema.Schema
	// Catalog may be nil, and then nothing is rewritten.
	Catalog inputs.Catalog
}

// Decide implements strategy.Strategy.
func (Strategy) Decide(ctx context.Context, in *inputs.Reader, s strategy.Subject) (strategy.Decision, error) {
	o := Observation{Subject: s, Catalog: in.Catalog(ctx)}
	if wanted, required := wantsColumns(s); wanted {
		inc := s.Action.Table.Incremental
		columns, err := in.Columns(ctx, model.PreOperations(inc.Pre, s.Options.Set), model.NewRows(inc))
		excused := s.Tentative && warehouse.Is(err, warehouse.NotFound)
		if err != nil && required && !excused {
			return nil, plan.Noted(err, "why", "onSchemaChange needs the query's columns before anything is written. "+
				"They are found with the variables, temporary tables and temporary functions of the pre-operations, "+
				"but none of their other effects.")
		}
		o.Columns = columns
	}
	return o.decide()
}

// wantsColumns reports whether a plan is the better for the query's columns, and whether it cannot be made without.
func wantsColumns(s strategy.Subject) (wanted, required bool) {
	if s.Action.Disabled || s.Action.Table == nil || !isIncremental(s) {
		return false, false
	}
	inc := s.Action.Table.Incremental
	required = migrate.Policy(inc) != graph.SchemaIgnore
	_, blind := model.FirstSchemaChange(build.Script(inc.Pre...))
	return required || !s.Options.Literal && !blind, required
}

// isIncremental reports whether the run adds to the table, and so uses the texts compiled with incremental() true.
func isIncremental(s strategy.Subject) bool {
	inc := s.Action.Table.Incremental
	return inc != nil && s.Table != nil && s.Table.Kind.Writable() && (!s.Options.FullRefresh || inc.Protected)
}

// Plan plans an action. An error is a *diag.Diagnostic that says why it cannot run.
func Plan(o Observation) (*plan.Plan, error) {
	p, err := o.decide()
	if err != nil {
		return nil, err
	}
	return p.Emit()
}

// Emit implements strategy.Decision.
func (p *planner) Emit() (*plan.Plan, error) { return &p.Plan, nil }

// Review implements strategy.Decision.
func (p *planner) Review(_ context.Context, _ *inputs.Reader, outcome strategy.Outcome) (strategy.Review, error) {
	review, err := p.reviewFallback(outcome)
	// A plain table needs no ledger, and that of an incremental one has no record.
	review.Record, review.Forget = new(""), p.Action.Kind == graph.KindTable
	return review, err
}
