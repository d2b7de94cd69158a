package run

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"tidemark/internal/diag"
	"tidemark/internal/engine/ledger"
	"tidemark/internal/engine/plan"
	"tidemark/internal/warehouse"
)

// mostTurns is how often an action is planned before it gives way to other runners for good.
const mostTurns = 10

// inTurn makes an attempt at the action, and another each time that some other runner gets in first.
func (t *task) inTurn(ctx context.Context, attempt func(context.Context) error) error {
	for {
		err := attempt(ctx)
		if !errors.Is(err, errOvertaken) {
			return err
		}
		t.Overtaken++
		if t.Overtaken == mostTurns {
			return &noted{err, "why", "Other writers got in first each time that the action was planned. Nothing was written twice."}
		}
		if err := t.ledger.Wait(ctx, t.books()); err != nil {
			return err
		}
		// Those who waited together must not collide again.
		if err := sleep(ctx, rand.N(time.Duration(t.Overtaken)*100*time.Millisecond)); err != nil {
			return err
		}
		t.StepsDone, t.Warnings = 0, nil
	}
}

var errOvertaken = errors.New("another run got in first")

// claim sends a script that claims the ledger's turn.
func (t *task) claim(ctx context.Context, sql diag.Text, job warehouse.Job) error {
	job.SQL, job.Params = sql.String(), slices.Concat(t.Params, t.ledger.Params())
	stats, err := t.Warehouse.Run(ctx, t.owned(job))
	claimed := slices.ContainsFunc(stats.Writes, func(w warehouse.Write) bool {
		return w.Table.Object == t.ledger.Name.Object && w.Updated > 0
	})
	if t.Plan.Aside.Object != "" {
		stats = t.withoutAside(stats, err == nil)
	}
	t.committed, t.Stats = stats, sum(t.Stats, stats)
	if ledger.Overtaken(err) && !claimed { // after the commit, a conflict is a post-operation's own
		err = fmt.Errorf("%w: %w", errOvertaken, err)
	}
	if err != nil {
		return &inScript{err, sql}
	}
	return nil
}

// withoutAside counts the rows of a table that was built aside only once: as the table's own, if they were put in place.
func (t *task) withoutAside(stats warehouse.Stats, inPlace bool) warehouse.Stats {
	aside, own := t.Plan.Aside.Object, plan.Name(t.Action.Target)
	stats.Reads = slices.DeleteFunc(stats.Reads, func(r warehouse.Read) bool { return r.Table.Object == aside })
	stats.Writes = slices.DeleteFunc(stats.Writes, func(w warehouse.Write) bool { return w.Table.Short() == own.Short() })
	i := slices.IndexFunc(stats.Writes, func(w warehouse.Write) bool { return w.Table.Object == aside })
	if i >= 0 && inPlace {
		write := &stats.Writes[i]
		write.Table, write.Deleted = own.OrIn(write.Table.Project), 0
	}
	return stats
}

// guard finds the turn of an incremental table. If its ledger cannot be had, the table is written without one.
func (t *task) guard(ctx context.Context) error {
	t.ledger = ledger.For(plan.Name(t.Action.Target), t.Options.StateDatasetOrDefault())
	if t.Mode != Execute {
		return nil
	}
	err := t.openLedger(ctx)
	if warehouse.Is(err, warehouse.AccessDenied) || errors.Is(err, ledger.ErrElsewhere) {
		t.Warnings = append(t.Warnings, diag.Warn(t.Action.Range, "%s is not guarded against two runs at once: %v", t.Action.Target.Short(), err).
			Note("fix", "let this account create and update tables in %s, or name another stateDataset in tidemark.yaml.", t.ledger.Name.Parent()))
		t.ledger, err = nil, nil
	}
	return err
}

// openLedger reads the ledger, and creates it if this run writes.
func (t *task) openLedger(ctx context.Context) error {
	err := t.ledger.Read(ctx, t.books())
	if err == nil && t.Mode == Execute {
		err = t.ledger.Create(ctx, t.books(), t.dataset.found.Location)
	}
	return err
}

// books is the warehouse for an action's bookkeeping: its jobs are labelled and counted as the action's.
type books struct {
	warehouse.Warehouse

	task *task
}

func (t *task) books() books { return books{t.Warehouse, t} }

func (b books) Run(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
	return b.task.submit(ctx, job)
}
