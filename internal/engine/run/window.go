package run

import (
	"context"
	"errors"
	"slices"

	"tidemark/internal/bq/partition"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/window"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

// Backfill asks for a range of some window tables to be computed again, in batches that are committed one by one.
type Backfill struct {
	Tables map[graph.Target]bool
	// Range gives the range for a table's type of partition column.
	Range func(partition.Spec) (partition.Set, error)
}

// Batch is one of a backfill.
type Batch struct {
	Action     *graph.Action
	Number, Of int
	Resumed    bool
	Partitions string
	Stats      warehouse.Stats
}

// windowConfig reports whether the action is to be kept by strategy: window.
func (t *task) windowConfig() (window.Config, bool) {
	if t.Windows == nil || t.Options.Literal || t.Mode == PlanOnly || t.dataset.err != nil {
		return window.Config{}, false
	}
	config, ok := t.Windows.Configs[t.Action.Target]
	return config, ok
}

// keep brings a window table up to date.
func (t *task) keep(ctx context.Context, config window.Config) error {
	table, err := t.Windows.Open(ctx, t.books(), config)
	if unfit, ok := errors.AsType[*window.UnfitError](err); ok {
		return t.rebuildUnfit(ctx, config, unfit)
	}
	if err != nil {
		return err
	}
	survey, err := table.Survey()
	if err != nil {
		return err
	}
	defer func() { t.Warnings = append(t.Warnings, survey.Warnings...) }()
	t.Before, t.ledger = table.Stored, table.Ledger
	if t.Mode == Execute {
		if err := t.ledger.Create(ctx, t.books(), t.dataset.found.Location); err != nil {
			return err
		}
	}
	if t.Backfill != nil && t.Backfill.Tables[t.Action.Target] {
		return t.backfill(ctx, survey)
	}
	return t.recompute(ctx, survey, survey.Stale)
}

// rebuildUnfit runs a script that the strategy cannot follow as Dataform would, where that loses nothing.
func (t *task) rebuildUnfit(ctx context.Context, config window.Config, unfit *window.UnfitError) error {
	if err := t.plan(ctx); err != nil {
		return err
	}
	precious := t.Before != nil && (config.Settings.KeepHistory || config.Settings.Forward && !t.Options.FullRefresh)
	if t.Backfill != nil || precious && (!unfit.Invalid || t.Mode == Execute) {
		return unfit.Note("note", "It was not rebuilt, since that would replace rows which are to stay.")
	}
	if !unfit.Invalid { // or else the warehouse will say what is wrong
		unfit.Severity = diag.Warning
		t.Warnings = append(t.Warnings, unfit.Note("note", "It is rebuilt in full on every run."))
	}
	return t.steps(ctx)
}

func (t *task) backfill(ctx context.Context, survey *window.Survey) error {
	rows, err := t.Backfill.Range(survey.Partitioning)
	if err != nil {
		return err
	}
	batches, resumed := survey.Batches(rows)
	if len(batches) == 0 {
		return diag.New(t.Action.Range, "%s has nothing to backfill: that range is frozen, or has expired", t.Action.Target.Short())
	}
	whole := partition.UnionOf(slices.Values(batches))
	if t.Mode != Execute {
		return t.recompute(ctx, survey, whole)
	}
	for i, batch := range batches {
		if err := t.recompute(ctx, survey, batch); err != nil {
			return err
		}
		if t.Observer != nil {
			t.Observer.Committed(Batch{
				Action: t.Action, Number: i + 1, Of: len(batches), Resumed: resumed,
				Partitions: survey.Partitioning.Describe(batch), Stats: t.committed,
			})
		}
	}
	t.Plan.Work.Range = whole // the result speaks of all the batches
	return nil
}

// recompute replaces a range in one transaction, and seals it.
func (t *task) recompute(ctx context.Context, survey *window.Survey, rows partition.Set) error {
	err := t.replace(ctx, survey, rows)
	if window.TooWide(err) {
		var found warehouse.Result
		if err = t.send(ctx, survey.Explore(rows), warehouse.Job{Output: &found}); err == nil {
			survey.Found(found.Rows)
			err = t.replace(ctx, survey, rows)
		}
	}
	switch {
	case err != nil:
		return err
	case t.Mode == Preview && t.Plan.Method == plan.Recompute:
		t.Baseline = t.priceRebuild(ctx, survey)
	case t.Mode != Execute:
	case t.Plan.Method == plan.Keep:
		return survey.Unwritten(ctx)
	default:
		written, _ := (&Result{Action: t.Action, Stats: t.committed}).Written()
		run := window.Run{Bytes: t.committed.BytesProcessed, RebuildBytes: t.priceRebuild(ctx, survey).Stats.BytesProcessed}
		if err := survey.Seal(ctx, t.committed.Ended, written.Inserted, run); err != nil {
			return &noted{err, "note", "The rows were committed. What failed was noting that in the ledger, so the next run computes them again."}
		}
	}
	return nil
}

func (t *task) replace(ctx context.Context, survey *window.Survey, rows partition.Set) (err error) {
	state := plan.State{Dataset: t.dataset.found, Table: survey.Stored, Columns: survey.Columns, Ledger: t.ledger, Work: survey.Work(rows)}
	if t.Plan, err = plan.For(t.Action, state, t.Options); err != nil {
		return err
	}
	t.Warnings, t.StepsDone = append(t.Warnings, t.Plan.Warnings...), 0
	return t.steps(ctx)
}

func (t *task) priceRebuild(ctx context.Context, survey *window.Survey) *Baseline {
	sql := plan.InScope(t.Action, t.Options, survey.Query(partition.All()))
	stats, err := t.Warehouse.Run(ctx, warehouse.Job{SQL: sql.String(), Params: t.Params, DryRun: true})
	return &Baseline{stats, err}
}

// foresee tells the window tables that come later in a preview what this action would have done.
func (t *task) foresee() {
	if t.Windows == nil || t.Mode == Execute || t.Plan == nil || t.Action.Table == nil {
		return
	}
	switch t.Plan.Method {
	case plan.Recompute:
		t.Windows.Foresee(t.Action.Target, window.Forecast{Rows: t.Plan.Work.Range})
	case plan.Create, plan.Replace:
		t.Windows.Foresee(t.Action.Target, window.Forecast{Rows: partition.All()})
	case plan.Append, plan.Merge, plan.Overwrite:
		t.Windows.Foresee(t.Action.Target, window.Forecast{Unknown: true})
	}
}

// settled reports whether the action is an inline assertion that one of its dependencies has checked in its own transaction.
func settled(action *graph.Action, dependencies []*graph.Action, results map[*graph.Action]*Result) bool {
	return slices.ContainsFunc(dependencies, func(table *graph.Action) bool {
		p := results[table].Plan
		return p != nil && p.Work != nil && p.Work.Settles(action)
	})
}
