package window

import (
	"context"
	"maps"
	"slices"
	"time"

	"tidemark/internal/bq/partition"
)

// Unwritten stores the record of Work that had no transaction, if it has anything new.
func (s *Survey) Unwritten(ctx context.Context) error {
	if s.pending.String() == s.Record.String() {
		return nil
	}
	return s.Ledger.Amend(ctx, s.warehouse)
}

// Seal records the stamps that a committed transaction gave the table. One that is later than the
// job's end is another writer's: it is left out, and so that partition is computed again.
func (s *Survey) Seal(ctx context.Context, ended time.Time, inserted int64, run Run) (err error) {
	s.Ledger.Claimed()
	record, rows, name := s.pending, s.pending.Unsealed, s.site.qualified(s.Action.Target)
	s.Stale, s.snapshot = record.Stale, false
	if s.Stored, err = s.warehouse.Table(ctx, name); err != nil || !s.exists() {
		return err
	}
	listed, err := s.partitions(ctx, s.Stored)
	if err != nil {
		return err
	}
	if s.Stored, err = s.warehouse.Table(ctx, name); err != nil {
		return err
	}
	var written, total int64
	for id, stamp := range listed {
		total += stamp.rows()
		if rows.Overlaps(s.rowsOf([]PartID{id})) && stamp.modified() <= ended.UnixMilli() {
			record.Seal[id] = stamp
			written += stamp.rows()
		}
	}
	// A partition that was deleted since leaves no stamp, but the rows then do not add up.
	quiet := !s.Stored.Modified.After(ended)
	record.Unsealed = partition.Set{}
	if !quiet && written != inserted {
		record.Stale = record.Stale.Union(rows)
	}
	if quiet && total == s.Stored.Rows && maps.Equal(listed, record.Seal) {
		record.Sealed = stampOf(s.Stored)
	}
	run.At = s.site.Now().UTC().Truncate(time.Second)
	record.Runs = append(slices.Clip(record.Runs[max(len(record.Runs)-runsKept+1, 0):]), run)
	s.next, s.Record = record, record
	s.own, s.Stale = record.Seal, record.Stale
	s.Ledger.Record = record.String()
	return s.Ledger.Amend(ctx, s.warehouse)
}
