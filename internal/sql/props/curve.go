package props

import (
	"slices"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// Curve is a function of one value that is NULL only for NULL and never falls, except where clocks change.
type Curve struct {
	input schema.Kind
	at    func(point int64) int64
	// breaks lists, in order, the points in a range at which the function may step back. It may be nil.
	breaks func(from, to int64) []int64
}

// reach bounds how far from a break the function can be out of order: no zone has skipped more than a day.
const reach = 3 * civil.Day

// domain returns the first and last point that the argument can have.
func (f Curve) domain() (first, last int64) {
	switch f.input {
	case schema.Int64:
		return partition.Min, partition.Max - 1
	case schema.Date:
		return value.MinDate, value.MaxDate
	}
	return value.MinMicros, value.MaxMicros
}

func (f Curve) breaksIn(from, to int64) []int64 {
	if f.breaks == nil {
		return nil
	}
	return slices.DeleteFunc(f.breaks(from, to), func(b int64) bool { return b <= from || b > to })
}

// Image holds every value that the function has on a set.
func (f Curve) Image(s partition.Set) partition.Set {
	first, last := f.domain()
	return s.Map(func(r partition.Range) partition.Range {
		from, to := min(max(r.Lo, first), last), max(min(r.Hi-1, last), first)
		lowest, highest := f.at(from), f.at(to)
		for _, b := range f.breaksIn(from, min(to, from+reach)) {
			lowest = min(lowest, f.at(b))
		}
		for _, b := range f.breaksIn(max(from, to-reach), to) {
			highest = max(highest, f.at(b-1))
		}
		if r.Lo == partition.Min {
			lowest = partition.Min
		}
		if r.Hi == partition.Max {
			highest = partition.Max
		}
		return partition.Range{Lo: min(lowest, partition.Max-1), Hi: partition.Add(highest, 1)}
	})
}

// Preimage holds every point at which the function has a value in a set.
func (f Curve) Preimage(s partition.Set) partition.Set {
	return s.Map(func(r partition.Range) partition.Range {
		points, _ := f.Solve(r)
		return points
	})
}

// Solve returns the points at which the function has a value in a range. Unless exact is set, there are others
// among them, as when clocks go back across midnight.
func (f Curve) Solve(r partition.Range) (points partition.Range, exact bool) {
	lo, inside := f.crossing(r.Lo)
	beyond, hi := f.crossing(r.Hi)
	return partition.Range{Lo: lo, Hi: hi}, lo == inside && beyond == hi
}

// crossing returns the first point at which the function reaches y, and the one from which it stays there or above.
func (f Curve) crossing(y int64) (reaches, stays int64) {
	first, last := f.domain()
	switch {
	case y == partition.Max || f.at(last) < y:
		return partition.Max, partition.Max
	case f.at(first) >= y:
		return partition.Min, partition.Min
	}
	point := f.search(first, last, y)
	from, to := max(point-reach, first), min(point+reach, last)
	breaks := f.breaksIn(from, to)
	if len(breaks) == 0 {
		return point, point
	}
	reaches, stays = point, point
	for _, end := range append(breaks, to) { // between breaks it is in order
		found := f.search(from, end, y)
		if found < end {
			reaches = min(reaches, found)
		}
		if found > from {
			stays = max(stays, found)
		}
		from = end
	}
	return reaches, stays
}

// search bisects [lo, hi) for the first point at which the function is at least y, and returns hi if there is none.
func (f Curve) search(lo, hi, y int64) int64 {
	for lo < hi {
		if middle := lo + int64(uint64(hi-lo)/2); f.at(middle) >= y {
			hi = middle
		} else {
			lo = middle + 1
		}
	}
	return lo
}
