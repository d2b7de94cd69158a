package commit

import (
	"context"

	"tidemark/internal/bq/partition"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/plan"
	"tidemark/internal/warehouse"
)

// rehearse dry-runs the steps, and for a preview what they would cost with --literal.
func (t *task) rehearse(ctx context.Context, p *plan.Plan) error {
	if t.Mode == PlanOnly {
		return nil
	}
	for i, step := range p.Steps {
		script, _ := step.(plan.Script)
		trial := script.Trial
		if trial.SQL.IsBlank() {
			continue
		}
		_, err := t.books().Run(ctx, warehouse.Job{SQL: trial.SQL.String(), Params: t.Site.Params, DryRun: true})
		switch err = plan.InScript(err, trial.SQL); {
		case err == nil:
			t.result.Stats.Partial = t.result.Stats.Partial || trial.Partial
			t.result.Estimated = t.result.Estimated || trial.Estimated
		case t.excuses(err, i > 0):
			t.result.Stats.Partial, t.result.Reason = true, err.Error()
			return nil
		case t.Follows:
			return plan.Noted(err, "note",
				"Nothing was built, so this was checked against the tables as they stand now.")
		default:
			return err
		}
	}
	if t.Mode == Preview && !p.Baseline.SQL.IsBlank() {
		t.result.Baseline = t.priceBaseline(ctx, p)
	}
	return nil
}

func (t *task) priceBaseline(ctx context.Context, p *plan.Plan) *Baseline {
	stats, err := t.Warehouse.Run(ctx, warehouse.Job{SQL: p.Baseline.SQL.String(), Params: t.Site.Params, DryRun: true})
	stats.Partial = stats.Partial || p.Baseline.Partial
	return &Baseline{stats, err}
}

// excuses reports whether a run that writes nothing passes over err, because
// what is missing may be made by something that a real run does first.
func (t *task) excuses(err error, afterOwnStep bool) bool {
	lacksInput := t.Mode.Previews() && (t.Follows || afterOwnStep)
	lacksDataset := t.Action.Operation != nil && t.Dataset == nil
	return warehouse.Is(err, warehouse.NotFound) && (lacksInput || lacksDataset)
}

// foresee tells the actions that come later in a rehearsal what this one would have done.
func (t *task) foresee() {
	p := t.result.Plan
	if t.Mode == Execute || p == nil || t.Action.Table == nil {
		return
	}
	switch p.Method {
	case plan.Recompute:
		t.Site.Foresee(t.Name(), inputs.Forecast{Rows: p.Scope.Range})
	case plan.Create, plan.Replace:
		t.Site.Foresee(t.Name(), inputs.Forecast{Rows: partition.All()})
	case plan.Append, plan.Merge, plan.Overwrite:
		t.Site.Foresee(t.Name(), inputs.Forecast{Unknown: true})
	}
}
