package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"tidemark/internal/engine/archive"
	"tidemark/internal/engine/ledger"
	"tidemark/internal/engine/plan"
	"tidemark/internal/warehouse"
)

// archive is an attempt at bringing an archive up to date.
func (t *task) archive(ctx context.Context) error {
	update, err := t.planArchive(ctx)
	if err != nil {
		return err
	}
	t.Warnings = update.Warnings
	if len(update.Upserts) == 0 {
		return update.Failure()
	}
	t.Plan = &update.Plan
	if t.Mode != Execute {
		return cmp.Or(t.steps(ctx), update.Failure())
	}
	for _, step := range update.Preparation() {
		if err := t.persist(ctx, step); err != nil {
			return err
		}
		t.StepsDone++
	}
	for _, upsert := range update.Upserts {
		if err := t.upsert(ctx, update, upsert); err != nil {
			return err
		}
	}
	return cmp.Or(t.sealArchive(ctx, update.Record), update.Failure())
}

func (t *task) planArchive(ctx context.Context) (_ *archive.Update, err error) {
	if t.dataset.err != nil {
		return nil, t.dataset.err
	}
	name, stateDataset := plan.Name(t.Action.Target), t.Options.StateDatasetOrDefault()
	t.ledger = ledger.For(name, stateDataset)
	if err := t.openLedger(ctx); err != nil {
		return nil, err
	}
	if t.Before, err = t.Warehouse.Table(ctx, name); err != nil && !warehouse.Is(err, warehouse.NotFound) {
		return nil, err
	}
	return archive.Plan(ctx, t.books(), t.Action, archive.State{
		Dataset: t.dataset.found, Table: t.Before, Ledger: t.ledger, StateDataset: stateDataset, Now: t.Now(),
	})
}

// upsert copies one source. If the warehouse refuses that, the others can go on.
func (t *task) upsert(ctx context.Context, update *archive.Update, upsert *archive.Upsert) (err error) {
	if t.ledger.Record, err = update.Record.JSON(); err != nil {
		return err
	}
	var summary warehouse.Result
	err = t.send(ctx, upsert.Step.SQL, warehouse.Job{Params: t.ledger.Params(), PriceBy: upsert.Step.Trial.String(), Output: &summary})
	_, refused := errors.AsType[*warehouse.Error](err)
	_, costly := errors.AsType[*OverBudgetError](err)
	switch {
	case err == nil:
		t.ledger.Claimed()
		update.Done(upsert, summary.Rows)
	case ledger.Overtaken(err):
		return fmt.Errorf("%w: %w", errOvertaken, err)
	case !refused && !costly:
		return err
	default:
		update.Fail(upsert.Source, warehouse.Diagnose(err, upsert.Step.SQL, upsert.Source.At))
	}
	return nil
}

func (t *task) sealArchive(ctx context.Context, record *archive.Record) error {
	table, err := t.Warehouse.Table(ctx, plan.Name(t.Action.Target))
	if err != nil {
		return err
	}
	record.Seal(table)
	if t.ledger.Record, err = record.JSON(); err != nil {
		return err
	}
	return t.ledger.Amend(ctx, t.books())
}
