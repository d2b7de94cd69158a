// Package partition describes how tables are partitioned, and does arithmetic on sets of their values.
//
// A value of a partition column is a point on one line: days for DATE, microseconds for
// TIMESTAMP and DATETIME, the number itself for INT64.
package partition

import (
	"cmp"
	"math"
	"slices"
	"sort"

	json "github.com/go-json-experiment/json/v1"
)

// The ends of the line. A range that ends at Max has no upper bound.
const (
	Min = math.MinInt64
	Max = math.MaxInt64
)

// Range holds the points from Lo up to, but not including, Hi.
type Range struct{ Lo, Hi int64 }

// Set is a union of ranges, and perhaps NULL. The zero Set is empty.
type Set struct {
	ranges []Range // sorted; none is empty or touches another
	Null   bool
}

// All holds every point and NULL.
func All() Set { return Set{ranges: []Range{{Min, Max}}, Null: true} }

// Of returns the union of some ranges.
func Of(ranges ...Range) Set {
	var merged []Range
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b Range) int {
		return cmp.Compare(a.Lo, b.Lo)
	}) {
		switch last := len(merged) - 1; {
		case r.Lo >= r.Hi:
		case last >= 0 && r.Lo <= merged[last].Hi:
			merged[last].Hi = max(merged[last].Hi, r.Hi)
		default:
			merged = append(merged, r)
		}
	}
	return Set{ranges: merged}
}

// Ranges lists the set's ranges in order. The caller must not change them.
func (s Set) Ranges() []Range { return s.ranges }

// Empty reports whether the set holds nothing, not even NULL.
func (s Set) Empty() bool { return len(s.ranges) == 0 && !s.Null }

// Union returns what is in either set.
func (s Set) Union(other Set) Set {
	union := Of(slices.Concat(s.ranges, other.ranges)...)
	union.Null = s.Null || other.Null
	return union
}

// Intersect returns what is in both sets.
func (s Set) Intersect(other Set) Set {
	return s.Complement().Union(other.Complement()).Complement()
}

// Complement returns what is not in the set.
func (s Set) Complement() Set {
	gaps, from := make([]Range, 0, len(s.ranges)+1), int64(Min)
	for _, r := range s.ranges {
		gaps, from = append(gaps, Range{from, r.Lo}), r.Hi
	}
	complement := Of(append(gaps, Range{from, Max})...)
	complement.Null = !s.Null
	return complement
}

// Overlaps reports whether the sets have anything in common.
func (s Set) Overlaps(other Set) bool {
	return s.Null && other.Null || slices.ContainsFunc(other.ranges, func(r Range) bool {
		next, found := s.firstEndingAfter(r.Lo)
		return found && next.Lo < r.Hi
	})
}

// Covers reports whether everything in other is in s.
func (s Set) Covers(other Set) bool {
	return (s.Null || !other.Null) && !slices.ContainsFunc(other.ranges, func(r Range) bool {
		next, found := s.firstEndingAfter(r.Lo)
		return !found || next.Lo > r.Lo || next.Hi < r.Hi
	})
}

func (s Set) firstEndingAfter(point int64) (Range, bool) {
	i := sort.Search(len(s.ranges), func(i int) bool { return s.ranges[i].Hi > point })
	if i == len(s.ranges) {
		return Range{}, false
	}
	return s.ranges[i], true
}

// Point holds one value. The last integer cannot be told from the one before it.
func Point(point int64) Set { return Of(Range{min(point, Max-1), Add(point, 1)}) }

// Add is a + b, stopping at the ends of the line.
func Add(a, b int64) int64 {
	switch sum := a + b; {
	case b > 0 && sum < a:
		return Max
	case b < 0 && sum > a:
		return Min
	default:
		return sum
	}
}

// Minus returns what is in s and not in other.
func (s Set) Minus(other Set) Set { return s.Complement().Union(other).Complement() }

// Map returns the union of what f makes of each range. NULL stays.
func (s Set) Map(f func(Range) Range) Set {
	ranges := make([]Range, len(s.ranges))
	for i, r := range s.ranges {
		ranges[i] = f(r)
	}
	mapped := Of(ranges...)
	mapped.Null = s.Null
	return mapped
}

// Bridge fills the narrowest gaps between a set's ranges, until at most n ranges are left.
func (s Set) Bridge(n int) Set {
	var gaps []Range
	for i := 1; i < len(s.ranges); i++ {
		gaps = append(gaps, Range{s.ranges[i-1].Hi, s.ranges[i].Lo})
	}
	slices.SortStableFunc(gaps, func(a, b Range) int { return cmp.Compare(uint64(a.Hi-a.Lo), uint64(b.Hi-b.Lo)) })
	return s.Union(Of(gaps[:max(len(s.ranges)-n, 0)]...))
}

// Widen adds the points up to before below, and up to after above, each one.
func (s Set) Widen(before, after int64) Set {
	return s.Map(func(r Range) Range { return Range{Add(r.Lo, -before), Add(r.Hi, after)} })
}

// UnionOver joins the sets that a function gives for some items, with one sort of all their ranges.
func UnionOver[T any](items []T, set func(T) Set) Set {
	var all Set
	for _, item := range items {
		s := set(item)
		all.ranges, all.Null = append(all.ranges, s.ranges...), all.Null || s.Null
	}
	return all.Union(Set{})
}

// stored is the JSON form of a Set. It is part of the ledger's format.
type stored struct {
	Ranges [][2]int64 `json:"ranges,omitempty"`
	Null   bool       `json:"null,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (s Set) MarshalJSON() ([]byte, error) {
	form := stored{Null: s.Null}
	for _, r := range s.ranges {
		form.Ranges = append(form.Ranges, [2]int64{r.Lo, r.Hi})
	}
	return json.Marshal(form)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Set) UnmarshalJSON(data []byte) error {
	var form stored
	err := json.Unmarshal(data, &form)
	ranges := make([]Range, len(form.Ranges))
	for i, r := range form.Ranges {
		ranges[i] = Range{r[0], r[1]}
	}
	*s = Of(ranges...)
	s.Null = form.Null
	return err
}
