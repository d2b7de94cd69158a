package mapping

import (
	"slices"

	"tidemark/internal/sql/sqltree"
)

// Isolated returns the expression that gives an output column its value,
// if that value bears on nothing else in the query.
// It returns nil if that is not proved.
func Isolated(query sqltree.Scan, column *sqltree.Column) sqltree.Expr {
	used, readers := map[*sqltree.Column]bool{}, map[*sqltree.CTE]int{}
	for n := range sqltree.All(query) {
		switch n := n.(type) {
		case *sqltree.ColumnRef:
			used[n.Column] = true
		case *sqltree.CTERef:
			readers[n.CTE]++
		}
	}
	// Other scans may sort, group or compare by a column without an expression that refers to it.
	for scan := query; !used[column] && occursOnce(scan.Columns(), column); {
		switch n := scan.(type) {
		case *sqltree.With:
			scan = n.Input
		case *sqltree.Filter:
			scan = n.Input
		case *sqltree.Project:
			if i := slices.IndexFunc(n.Computed, func(c sqltree.Computed) bool { return c.Column == column }); i >= 0 {
				return n.Computed[i].Expr
			}
			scan = n.Input
		case *sqltree.CTERef:
			if readers[n.CTE] > 1 {
				return nil
			}
			scan, column = n.CTE.Query, n.CTE.Query.Columns()[slices.Index(n.Output, column)]
		default:
			return nil
		}
	}
	return nil
}

func occursOnce(columns []*sqltree.Column, column *sqltree.Column) bool {
	i := slices.Index(columns, column)
	return i >= 0 && !slices.Contains(columns[i+1:], column)
}
