package window

import (
	"maps"

	"tidemark/internal/bq/partition"
	"tidemark/internal/engine/plan"
)

// Work returns the transaction that brings a range up to date, and puts in the ledger the record that goes with it.
func (s *Survey) Work(rows partition.Set) *plan.Work {
	work := &plan.Work{
		Partitioning: s.Partitioning, Range: rows, Nothing: s.Query(partition.Set{}), Snapshot: s.snapshot, KeepHistory: s.Settings.KeepHistory,
		Assertions: s.Assertions, Recheck: len(s.Assertions) > 0 && s.next.Assertions != s.assertions(),
	}
	for _, cause := range s.Causes {
		if within := cause.Range.Intersect(rows); cause.Range.Empty() || !within.Empty() {
			cause.Range = within
			work.Causes = append(work.Causes, cause)
		}
	}
	size := mostPartitions
	if batch := s.Settings.Batch; batch.Time > 0 || batch.Count > 0 {
		size = s.batchSize()
	}
	for _, piece := range s.split(rows, size) {
		work.Pieces = append(work.Pieces, plan.Piece{Range: piece, Query: s.Query(piece)})
	}
	for _, source := range s.Sources {
		if source.declared != nil {
			work.Proofs = append(work.Proofs, s.proofs(source, s.suspects(source, rows))...)
		}
	}
	s.pending = s.recordAfter(rows)
	s.Ledger.Record = s.pending.String()
	return work
}

// recordAfter returns the record that is true once a range has been committed.
func (s *Survey) recordAfter(rows partition.Set) Record {
	record := s.next
	record.Assertions, record.Stale, record.Unsealed = s.assertions(), s.Stale.Minus(rows), rows
	record.Seal = outside(s.own, s.Partitioning, rows)
	if !rows.Empty() || !maps.Equal(record.Seal, s.Record.Seal) {
		record.Sealed = Stamp{}
	}
	if b := record.Backfill; b != nil {
		record.Backfill = &Backfill{b.Range, b.Left.Minus(rows)}
		if record.Backfill.Left.Empty() {
			record.Backfill = nil
		}
	}
	return record
}
