package partition

import (
	"math/rand/v2"
	"slices"
	"testing"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

func TestSetsAgreeWithTheirPoints(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() Set {
		var ranges []Range
		for range random.IntN(4) {
			ranges = append(ranges, Range{random.Int64N(12), random.Int64N(12)})
		}
		return Of(ranges...).Union(Set{Null: random.IntN(2) == 0})
	}
	const null = -1
	has := func(s Set, p int64) bool {
		return p == null && s.Null || p != null && slices.ContainsFunc(s.Ranges(), func(r Range) bool {
			return r.Lo <= p && p < r.Hi
		})
	}
	for range 2000 {
		a, b := draw(), draw()
		overlaps, covers := false, true
		for p := int64(null); p < 12; p++ {
			inA, inB := has(a, p), has(b, p)
			overlaps, covers = overlaps || inA && inB, covers && (inA || !inB)
			if has(a.Union(b), p) != (inA || inB) || has(a.Intersect(b), p) != (inA && inB) ||
				has(a.Complement(), p) == inA {
				t.Fatalf("%v and %v disagree at %d", a, b, p)
			}
		}
		if a.Overlaps(b) != overlaps || a.Covers(b) != covers {
			t.Fatalf("%v and %v: want overlaps %v, covers %v", a, b, overlaps, covers)
		}
	}
}

func TestPartitions(t *testing.T) {
	const february = 19754 // 2024-02-01
	const hour = value.MicrosPerDay / 24
	for _, c := range []struct {
		spec     Spec
		id, text string
		holds    Range
	}{
		{
			Spec{Column: "d", Kind: schema.Date, Unit: Month}, "202402", "DATE_TRUNC(d, MONTH)",
			Range{february, february + 29},
		},
		{
			Spec{Column: "at", Kind: schema.Timestamp, Unit: Hour}, "1970010105", "TIMESTAMP_TRUNC(`at`, HOUR)",
			Range{5 * hour, 6 * hour},
		},
		{
			Spec{Column: "n", Kind: schema.Int64, End: 25, Step: 10}, "20",
			"RANGE_BUCKET(n, GENERATE_ARRAY(0, 25, 10))", Range{20, 25},
		},
	} {
		key := Key(c.holds.Lo)
		if id, holds := c.spec.ID(key), c.spec.Values(key).Ranges(); id != c.id || c.spec.String() != c.text ||
			holds[0] != c.holds {
			t.Errorf("%s: got %s holding %v", c.spec, id, holds)
		}
	}
	days := Spec{Kind: schema.Date, Unit: Day}
	first, last := days.ID(Key(days.Domain().Lo)), days.ID(Key(days.Domain().Hi-1))
	if first != "19600101" || last != "21591231" {
		t.Errorf("days run from %s to %s", first, last)
	}
}
