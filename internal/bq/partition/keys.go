package partition

import (
	"iter"
	"strconv"
	"time"

	"tidemark/internal/bq/schema"
)

// KeyOf returns the partition that holds a value.
func (s Spec) KeyOf(point int64) Key {
	switch domain := s.Domain(); {
	case point < domain.Lo || point >= domain.Hi:
		return OutOfRangeKey
	case s.Kind == schema.Int64:
		return Key(point - int64(uint64(point-s.Start)%uint64(s.Step)))
	}
	return s.KeyAt(s.starts(Key(point)))
}

// ParseID undoes ID. Any other id, such as that of a streaming buffer, is taken for the partition of what fits nowhere.
func (s Spec) ParseID(id string) Key {
	if id == s.ID(NullKey) {
		return NullKey
	}
	if first, err := strconv.ParseInt(id, 10, 64); err == nil && s.Kind == schema.Int64 {
		return s.KeyOf(first)
	}
	if start, err := time.Parse(idLayout[:min(len(id), len(idLayout))], id); err == nil && id != "" {
		return s.KeyAt(start)
	}
	return OutOfRangeKey
}

// Align widens a set to whole partitions.
func (s Spec) Align(set Set) Set {
	outside := s.Values(OutOfRangeKey)
	aligned := set.Minus(outside).Map(func(r Range) Range {
		return Range{int64(s.KeyOf(r.Lo)), s.Values(s.KeyOf(r.Hi - 1)).ranges[0].Hi}
	})
	if set.Overlaps(outside) {
		return aligned.Union(outside)
	}
	return aligned
}

// Keys yields, in order, the regular partitions that a set reaches into.
func (s Spec) Keys(set Set) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for _, r := range s.Align(set.Intersect(Of(s.Domain()))).ranges {
			for point := r.Lo; point < r.Hi; point = s.Values(Key(point)).ranges[0].Hi {
				if !yield(Key(point)) {
					return
				}
			}
		}
	}
}
