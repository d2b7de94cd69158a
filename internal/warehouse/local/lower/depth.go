package lower

import (
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
)

// MaxDepth limits a statement with its views, functions and CTEs spelled out. Some way past
// it DuckDB's planner overflows its stack, which kills the process.
const MaxDepth = 1500

// CheckDepth refuses a tree that is too deep to hand to DuckDB.
func CheckDepth(root sqltree.Node) error {
	if depth(root, map[*sqltree.CTE]int{}) > MaxDepth {
		return warehouse.Errorf(warehouse.ResourcesExceeded,
			"Resources exceeded during query execution: the query is too complex. "+
				"With its views, functions and CTEs it is more than %d steps deep; "+
				"store a part of it in a temporary table",
			MaxDepth)
	}
	return nil
}

func depth(n sqltree.Node, ctes map[*sqltree.CTE]int) int {
	own, below := 1, 0
	switch n := n.(type) {
	case *sqltree.With:
		for _, cte := range n.CTEs {
			ctes[cte] = depth(cte.Query, ctes)
		}
		return len(n.CTEs) + depth(n.Input, ctes)
	case *sqltree.CTERef:
		below = ctes[n.CTE]
	case *sqltree.Aggregate, *sqltree.Window, *sqltree.Unnest, *sqltree.Join, *sqltree.Subquery,
		*sqltree.MatchRecognize:
		own = 3 // each takes several of DuckDB's steps
	case *sqltree.Let:
		own = len(n.Bindings)
	}
	for _, child := range sqltree.Children(n) {
		below = max(below, depth(child, ctes))
	}
	return own + below
}
