package window

import (
	"slices"
	"time"

	"tidemark/internal/bq/partition"
	"tidemark/internal/engine/plan"
)

const (
	// mostPartitions is BigQuery's limit for one statement, less room for NULL and the values out of range.
	mostPartitions = 3998
	// mostRanges keeps a condition short enough to plan quickly.
	mostRanges = 200
	// longestScript leaves room below BigQuery's limit of 1,024,000 characters.
	longestScript = 700_000
)

// shorten adds to the stale ranges what lies between them, if one script could not name them all.
func (s *Survey) shorten() {
	rows := s.Stale
	for n := len(rows.Ranges()); n > 1 && s.scriptLength(rows) > longestScript; {
		n /= 2
		rows = s.Stale.Bridge(n).Minus(s.closed())
	}
	s.add(plan.Cause{Range: rows.Minus(s.Stale), Reason: "it lies between more ranges than one script can name"})
	s.Stale = rows
}

func (s *Survey) scriptLength(rows partition.Set) int {
	conditions := 1 + len(s.Assertions) // besides those in the query: of the DELETE, and of each check
	return s.Query(rows).Len() + conditions*len(s.condition(rows)) + len(rows.Ranges())/mostRanges*s.query.Len()
}

// likely returns the ranges that hold rows, or are expected to.
func (s *Survey) likely() partition.Set {
	rows := s.rowsOf(s.own.ids()).Union(s.found)
	for _, source := range s.Sources {
		for _, m := range source.maps {
			rows = rows.Union(m.Affects(source.regular(m, s.sources[source].ids())))
		}
	}
	return rows
}

// split cuts a set into pieces that each have at most size partitions with rows, as far as can be told.
func (s *Survey) split(rows partition.Set, size int) (pieces []partition.Set) {
	var cuts []int64
	n := 0
	for key := range s.Partitioning.Keys(s.likely().Intersect(rows)) {
		n++
		if n > size {
			cuts, n = append(cuts, int64(key)), 1
		}
	}
	for i, r := range rows.Ranges() {
		if i > 0 && i%mostRanges == 0 {
			cuts = append(cuts, r.Lo)
		}
	}
	slices.Sort(cuts)
	from := int64(partition.Min)
	for _, to := range append(cuts, partition.Max) {
		between := partition.Of(partition.Range{Lo: from, Hi: to})
		between.Null = from == partition.Min
		if rows.Overlaps(between) {
			pieces = append(pieces, rows.Intersect(between))
		}
		from = to
	}
	return pieces
}

const day = 24 * time.Hour

// unitLengths are near enough to size a batch by.
var unitLengths = map[partition.Unit]time.Duration{
	partition.Hour: time.Hour, partition.Day: day, partition.Month: 30 * day, partition.Year: 365 * day,
}

// batchSize is the batch in partitions. If each batch would read all of a large source, it is as large as can be.
func (m *Model) batchSize() int {
	const usual = 31 // days, or partitions of integers
	batch, spec := m.Settings.Batch, m.Partitioning
	length := unitLengths[spec.Unit] // zero for integers
	size := int64(usual)
	switch {
	case slices.ContainsFunc(m.Sources, func(s *Source) bool { return s.Whole != nil && s.divided() }):
		size = mostPartitions
	case length > 0 && batch.Time > 0:
		size = int64(batch.Time / length)
	case length > 0 && batch.Count > 0:
		size = batch.Count
	case length > 0:
		size = int64(usual * day / length)
	case batch.Count > 0:
		size = batch.Count / spec.Step
	}
	return int(min(max(size, 1), mostPartitions))
}

// Batches plans a backfill of a range: all of it, or what an earlier one of the same range has left.
func (s *Survey) Batches(rows partition.Set) (batches []partition.Set, resumed bool) {
	rows = s.Partitioning.Align(rows)
	left := rows
	if b := s.next.Backfill; b != nil && b.Range.Covers(rows) && rows.Covers(b.Range) {
		left, resumed = b.Left.Union(s.Stale.Intersect(rows)), true
	}
	if frozen := left.Intersect(s.next.Frozen); !frozen.Empty() {
		s.Warnings = append(s.Warnings, s.leftFrozen(frozen, "backfill asks for it"))
	}
	left = left.Minus(s.closed())
	s.next.Backfill, s.unproved = &Backfill{rows, left}, s.unproved.Union(left)
	s.Causes = []plan.Cause{{Range: left, Reason: "backfill asks for it"}}
	return s.split(left, s.batchSize()), resumed
}
