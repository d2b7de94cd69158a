// Package layout places the nodes of a dependency graph from left to right, with Dagre's algorithm.
package layout

import (
	"math"
	"strconv"

	"github.com/d2lang/dagro"
)

// Edge leads from a node to one that depends on it. Each is given once.
type Edge struct{ From, To int }

// Point is x, then y, in pixels.
type Point [2]int

// Layout is a placed graph. Its lists match those that it was made from.
type Layout struct {
	Size    Point
	Corners []Point // the top left of each node
	// Bends says where each edge passes the columns between its ends. It is nil, not empty, for one that was left out.
	Bends [][]Point
}

// Past these, a graph is a tangle. Dagre makes a node of each bend, and its time grows faster than their number.
const (
	mostBends     = 2000
	mostBendsEach = 10 // for each node
)

// Place lays out n nodes of one size. They must be in an order in which edges lead forwards, as far as cycles allow.
func Place(n int, size Point, edges []Edge) (Layout, error) {
	if n == 0 {
		return Layout{}, nil
	}
	in := dagro.DefaultLayoutInput()
	in.RankDir, in.RankSep, in.NodeSep, in.EdgeSep, in.MarginX, in.MarginY = "LR", 56, 14, 8, 16, 16
	for i := range n {
		in.Nodes = append(in.Nodes, dagro.LayoutNode{
			ID: strconv.Itoa(i), Parent: -1, Width: float64(size[0]), Height: float64(size[1]),
		})
	}
	routed := toRoute(n, edges)
	for _, i := range routed {
		in.Edges = append(in.Edges, dagro.NewLayoutEdge(edges[i].From, edges[i].To))
	}
	var out dagro.LayoutOutput
	if err := dagro.LayoutTyped(&in, &out); err != nil {
		return Layout{}, err
	}
	l := Layout{Size: point(out.Width, out.Height), Bends: make([][]Point, len(edges))}
	for _, node := range out.Nodes {
		l.Corners = append(l.Corners, point(node.X-node.Width/2, node.Y-node.Height/2))
	}
	for i, edge := range out.Edges {
		l.Bends[routed[i]] = []Point{}
		// The points are the two ends, and between them by turns a gap and a column.
		for at := 2; at < len(edge.Points)-2; at += 2 {
			l.Bends[routed[i]] = append(l.Bends[routed[i]], point(edge.Points[at].X, edge.Points[at].Y))
		}
	}
	return l, nil
}

func point(x, y float64) Point { return Point{int(math.Round(x)), int(math.Round(y))} }

// toRoute chooses the edges that shape the layout:
// all, or in a tangled graph the one from each node's deepest dependency.
// That keeps every node to the right of all that it depends on.
func toRoute(n int, edges []Edge) (routed []int) {
	incoming := make([][]int, n)
	for i, e := range edges {
		incoming[e.To], routed = append(incoming[e.To], i), append(routed, i)
	}
	depth := make([]int, n)
	var deepest []int
	for node, list := range incoming {
		best := -1
		for _, i := range list {
			if from := edges[i].From; from < node && depth[from] >= depth[node] {
				depth[node], best = depth[from]+1, i
			}
		}
		if best >= 0 {
			deepest = append(deepest, best)
		}
	}
	bends := 0
	for _, e := range edges {
		bends += max(depth[e.To]-depth[e.From], depth[e.From]-depth[e.To])
	}
	if bends > min(mostBends, mostBendsEach*n) {
		return deepest
	}
	return routed
}
