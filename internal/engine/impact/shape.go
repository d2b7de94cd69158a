package impact

import (
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/sql/sqltree"
)

// shape is how the rows of a query's tables come together.
type shape struct {
	// mixes is set if the query joins or combines relations, and so may give rows that one of them has no part in.
	mixes bool
	// meet holds the pairs of tables of which one can decide what becomes of the other's rows.
	meet map[[2]catalog.Name]bool

	ctes map[*sqltree.CTE][]catalog.Name
}

func shapeOf(query sqltree.Node) shape {
	s := shape{meet: map[[2]catalog.Name]bool{}, ctes: map[*sqltree.CTE][]catalog.Name{}}
	s.tables(query)
	return s
}

// tables returns those that a node reads.
func (s *shape) tables(node sqltree.Node) (names []catalog.Name) {
	apart := false
	switch n := node.(type) {
	case *sqltree.TableScan:
		return []catalog.Name{n.Table.Name}
	case *sqltree.CTERef:
		return s.ctes[n.CTE]
	case *sqltree.With:
		for _, cte := range n.CTEs {
			s.ctes[cte] = s.tables(cte.Query)
		}
		return s.tables(n.Input)
	case *sqltree.SetOperation:
		s.mixes, apart = true, n.Operator == sqltree.UnionAll || n.Operator == sqltree.UnionDistinct
	case *sqltree.Join:
		s.mixes = true
	}
	for _, child := range sqltree.Children(node) {
		more := s.tables(child)
		_, inExpression := child.(sqltree.Expr)
		s.mixes = s.mixes || inExpression && len(more) > 0
		for _, a := range names {
			for _, b := range more {
				if !apart {
					s.meet[[2]catalog.Name{a, b}], s.meet[[2]catalog.Name{b, a}] = true, true
				}
			}
		}
		names = slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(names, more)), catalog.Name.Compare))
	}
	return names
}
