package layout

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// The larger graphs are tangles, of which only some edges are routed.
func TestNodesStandApartAndAfterWhatTheyRead(t *testing.T) {
	size, random := Point{100, 40}, rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, 2, 10, 40, 800} {
		var edges []Edge
		for to := 1; to < n; to++ {
			for range random.IntN(4) {
				if e := (Edge{random.IntN(to), to}); !slices.Contains(edges, e) {
					edges = append(edges, e)
				}
			}
		}
		l, err := Place(n, size, edges)
		if err != nil || len(l.Corners) != n {
			t.Fatalf("%d nodes: %d are placed; %v", n, len(l.Corners), err)
		}
		if tangle := slices.ContainsFunc(l.Bends, func(b []Point) bool { return b == nil }); tangle != (n == 800) {
			t.Errorf("%d nodes: taken for a tangle: %t", n, tangle)
		}
		for i, e := range edges {
			x := l.Corners[e.From][0]
			for _, next := range append(l.Bends[i], l.Corners[e.To]) {
				if next[0] < x+size[0] {
					t.Fatalf("%d nodes: %v does not lead to the right", n, e)
				}
				x = next[0] - size[0]/2
			}
		}
		for i, a := range l.Corners {
			overlaps := func(b Point) bool {
				return max(a[0]-b[0], b[0]-a[0]) < size[0] && max(a[1]-b[1], b[1]-a[1]) < size[1]
			}
			outside := min(a[0], a[1]) < 0 || a[0]+size[0] > l.Size[0] || a[1]+size[1] > l.Size[1]
			if outside || slices.ContainsFunc(l.Corners[:i], overlaps) {
				t.Fatalf("%d nodes: %v is on another, or outside %v", n, a, l.Size)
			}
		}
	}
}

// Folders may read one another.
func TestCycle(t *testing.T) {
	l, err := Place(3, Point{100, 40}, []Edge{{0, 1}, {1, 0}, {1, 2}, {2, 0}})
	if err != nil || l.Corners[0] == l.Corners[1] {
		t.Errorf("%v, %v", l, err)
	}
}
