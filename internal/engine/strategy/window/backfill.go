package window

import (
	"tidemark/internal/bq/partition"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
)

// backfill returns the first batch for a range: for all of it, or for what an earlier backfill of it has left.
func (d *Decision) backfill(rows partition.Set) (*Decision, error) {
	name := d.Action.Target.Short()
	if d.anew && d.exists() {
		return nil, diag.New(d.Action.Range, "%s cannot be backfilled: it has to be rebuilt whole first", name).
			Note("fix", "run does that, and plan says why.")
	}
	first := *d
	rows = d.Model.Partitioning.Align(rows)
	left, resumed := rows, false
	if b := d.next.Backfill; b != nil && b.Range.Covers(rows) && rows.Covers(b.Range) {
		left, resumed = b.Left.Union(d.Stale.Intersect(rows)), true
	}
	if frozen := left.Intersect(d.next.Frozen); !frozen.Empty() {
		first.warnFrozen(frozen, backfillAsks)
	}
	left = left.Minus(d.closed())
	batches := d.split(left, batchSize(d.Model))
	if len(batches) == 0 {
		return nil, diag.New(d.Action.Range, "%s has nothing to backfill: that range is frozen, or has expired", name)
	}
	if d.Rehearsal {
		batches = []partition.Set{left}
	}
	first.next.Backfill = &Backfill{rows, left}
	first.weighRisks(left)
	return first.inBatch(batches, plan.Batch{Number: 1, Of: len(batches), Resumed: resumed}), nil
}

const backfillAsks = "backfill asks for it"

// nextBatch goes on from a batch that has been committed.
func (d *Decision) nextBatch(done *Decision) *Decision {
	batch := *done.batch
	batch.Number++
	d.anew, d.next.Outlived = false, d.Record.Outlived
	return d.inBatch(done.batches, batch)
}

func (d *Decision) inBatch(batches []partition.Set, batch plan.Batch) *Decision {
	d.rows, d.batches, d.batch = batches[0], batches[1:], &batch
	d.Causes = []plan.Cause{{Range: d.rows, Reason: backfillAsks}}
	d.planProofs()
	return d
}
