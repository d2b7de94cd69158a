package impact

import (
	"cmp"
	"maps"
	"slices"

	"tidemark/internal/bq/partition"
	"tidemark/internal/engine/inputs"
)

// Stretch is a partition of a source, or its shards of one date.
type Stretch struct {
	partition.Range

	Rows  int64
	Parts inputs.Stamps
}

// Timeline holds the stretches of a source that have rows, oldest first.
type Timeline []Stretch

// Timeline arranges some parts of a source that has a map.
func (s *Source) Timeline(parts inputs.Stamps) Timeline {
	stretches, domain := map[int64]Stretch{}, s.domain()
	for id, stamp := range parts {
		values := s.values(s.Maps[0], []inputs.PartID{id})
		if stamp.Rows() == 0 || !domain.Covers(values) {
			continue
		}
		at := values.Ranges()[0]
		stretch, known := stretches[at.Lo]
		if !known {
			stretch = Stretch{Range: at, Parts: inputs.Stamps{}}
		}
		stretch.Rows += stamp.Rows()
		stretch.Parts[id], stretches[at.Lo] = stamp, stretch
	}
	return slices.SortedFunc(maps.Values(stretches), func(a, b Stretch) int { return cmp.Compare(a.Lo, b.Lo) })
}

// At returns the stretch that starts at a point. It has no rows if there is none.
func (t Timeline) At(start int64) Stretch {
	i, found := slices.BinarySearchFunc(t, start, func(s Stretch, start int64) int { return cmp.Compare(s.Lo, start) })
	if !found {
		return Stretch{}
	}
	return t[i]
}

// WithoutStrays leaves out the few rows, such as those of 1970, that lie further before the rest than the rest is long.
func (t Timeline) WithoutStrays() Timeline {
	first, rows := 0, int64(0)
	for i := 1; i < len(t); i++ {
		rows += t[i-1].Rows
		gap, length := uint64(t[i].Lo-t[i-1].Hi), uint64(t[len(t)-1].Hi-t[i].Lo)
		if gap > length && rows < t[i].Rows {
			first = i
		}
	}
	return t[first:]
}

// Before returns the source's values that are older than a point.
func (s *Source) Before(point int64) partition.Set {
	return s.domain().Intersect(partition.Of(partition.Range{Lo: partition.Min, Hi: point}))
}
