package window

import (
	"context"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/value"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/sql/build"
)

// exploration asks which partitions a query has rows in, after it had them in more than its sources suggested.
type exploration struct{ *Decision }

// Emit implements strategy.Decision.
func (e exploration) Emit() (*plan.Plan, error) {
	keys := build.Over("SELECT DISTINCT "+e.Model.Partitioning.KeySQL()+" FROM ", e.Model.Query(e.rows), "")
	heading := plan.Heading{Purpose: "find the partitions that have rows", SQL: build.Script(e.pre(), keys)}
	p := e.outline()
	p.Steps = []plan.Step{plan.Script{Heading: heading, Atomic: true, Answers: true}}
	return p, nil
}

// Review implements strategy.Decision. The next plan is cut to fit.
func (e exploration) Review(_ context.Context, _ *inputs.Reader, outcome strategy.Outcome) (strategy.Review, error) {
	if outcome.Err != nil {
		return strategy.Review{}, outcome.Err
	}
	next, spec := *e.Decision, e.Model.Partitioning
	next.found = partition.UnionOver(outcome.Steps[0].Rows, func(row []value.Value) partition.Set {
		return spec.Values(spec.KeyIn(row[0]))
	})
	next.found.Null = true // so that there is no second exploration
	next.planProofs()
	return strategy.Review{Next: &next}, nil
}
