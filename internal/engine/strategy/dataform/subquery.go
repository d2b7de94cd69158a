package dataform

import (
	"slices"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
)

// atMostOneRow reports whether a scan's form alone proves that.
func atMostOneRow(scan sqltree.Scan) bool {
	switch s := scan.(type) {
	case *sqltree.SingleRow:
		return true
	case *sqltree.Aggregate:
		return len(s.Keys) == 0 && s.Sets == nil
	case *sqltree.Limit:
		count, _ := literalValue(s.Count)
		return count == value.Int(1) || atMostOneRow(s.Input)
	case *sqltree.Project:
		return atMostOneRow(s.Input)
	case *sqltree.Filter:
		return atMostOneRow(s.Input)
	case *sqltree.Sort:
		return atMostOneRow(s.Input)
	case *sqltree.With:
		return atMostOneRow(s.Input)
	case *sqltree.CTERef:
		return atMostOneRow(s.CTE.Query)
	}
	return false
}

// selfContained reports whether a subquery defines every column and WITH table that it reads.
func selfContained(s *sqltree.Subquery) bool {
	columns, tables := map[*sqltree.Column]bool{}, map[*sqltree.CTE]bool{}
	define := func(computed []sqltree.Computed) {
		for _, c := range computed {
			columns[c.Column] = true
		}
	}
	for n := range sqltree.All(s) {
		if scan, ok := n.(sqltree.Scan); ok {
			for _, column := range scan.Columns() {
				columns[column] = true
			}
		}
		switch n := n.(type) {
		case *sqltree.Let:
			define(n.Bindings)
		case *sqltree.With:
			for _, cte := range n.CTEs {
				tables[cte] = true
			}
		}
	}
	for n := range sqltree.All(s) {
		if ref, ok := n.(*sqltree.ColumnRef); ok && !columns[ref.Column] {
			return false
		}
		if ref, ok := n.(*sqltree.CTERef); ok && !tables[ref.CTE] {
			return false
		}
	}
	return true
}

// deterministic reports whether the same tables always give a subquery the same value, in whatever order their rows are read.
func deterministic(s *sqltree.Subquery) bool {
	for n := range sqltree.All(s) {
		switch n := n.(type) {
		case *sqltree.Window, *sqltree.MatchRecognize:
			return false
		case *sqltree.Subquery:
			if n.Kind == sqltree.ArraySubquery {
				return false
			}
		case *sqltree.Aggregate:
			if slices.ContainsFunc(n.Calls, dependsOnOrder) {
				return false
			}
		case *sqltree.Limit:
			if !atMostOneRow(n.Input) && !sortedByAll(n.Input, n.Output) {
				return false
			}
		}
	}
	return !sqltree.Volatile(s)
}

func dependsOnOrder(call *sqltree.AggregateCall) bool {
	if call.Name == "sum" {
		return call.Column.Type.Kind == schema.Float64
	}
	return !slices.Contains([]string{"min", "max", "count", "$count_star", "countif", "logical_and", "logical_or"}, call.Name)
}

// sortedByAll reports whether the rows that tie in a scan's order are alike in the given columns.
func sortedByAll(scan sqltree.Scan, columns []*sqltree.Column) bool {
	sort, ok := scan.(*sqltree.Sort)
	return ok && !slices.ContainsFunc(columns, func(column *sqltree.Column) bool {
		return !slices.ContainsFunc(sort.Keys, func(key sqltree.SortKey) bool { return key.Column == column })
	})
}

// clockReads counts the calls of CURRENT_DATE and its kin. They agree within a statement, but not between two.
func clockReads(root sqltree.Node) (count int) {
	for n := range sqltree.All(root) {
		if call, ok := n.(*sqltree.Call); ok && strings.HasPrefix(call.Name, "current_") {
			count++
		}
	}
	return count
}
