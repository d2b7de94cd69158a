package props

import (
	"slices"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
)

// PreludeObstacle says why some of a part's work cannot be done by a new statement just before it, or returns "".
// Like HoistObstacle's, its answer follows the name of that work in a sentence.
func PreludeObstacle(part *sqltree.Part) string {
	switch part.Step.(type) {
	case *sqltree.SQL, *sqltree.Declare, *sqltree.Set:
	default:
		return "stands in the script's control flow, which may evaluate it many times or never"
	}
	switch create, creates := part.Tree.(*sqltree.CreateTable); {
	case creates && create.Kind.IsView():
		return "is evaluated whenever the view is read"
	case creates && create.Mode == sqltree.IfNotExists:
		return "is evaluated only if the table does not exist"
	case SeesLastJob(part.SQL.Text):
		return "stands in a statement that reads a system variable which an added statement would change"
	}
	return ""
}

// HoistObstacle says why a subquery of a part could mean something else if a variable took its value just before
// the part ran, or returns "".
func (v Views) HoistObstacle(s *sqltree.Subquery, part *sqltree.Part) string {
	if obstacle := PreludeObstacle(part); obstacle != "" {
		return obstacle
	}
	switch {
	case s.Kind != sqltree.ScalarSubquery || !atMostOneRow(s.Query):
		return "is not sure to yield one row"
	case !part.SQL.Span().Holds(s.At) || !isParenthesized(part.SQL.Slice(s.At).Text):
		return "is written in a view or a function"
	case isConditional(s.Query, part.Tree):
		return "is evaluated only under a condition"
	case !selfContained(s):
		return "is not self-contained: it reads a column or a WITH table of the query around it"
	case !v.deterministic(s):
		return "is not deterministic"
	case v.SharesClock(s.Query, part.Tree):
		return "reads the clock, and must agree on the time with the rest of the query"
	}
	return ""
}

// atMostOneRow reports whether a scan's form alone proves that.
func atMostOneRow(scan sqltree.Scan) bool {
	switch s := scan.(type) {
	case *sqltree.SingleRow:
		return true
	case *sqltree.Aggregate:
		return len(s.Keys) == 0 && s.Sets == nil
	case *sqltree.Limit:
		count, ok := s.Count.(*sqltree.Literal)
		return ok && count.Value == value.Int(1) || atMostOneRow(s.Input)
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

// isParenthesized reports whether SQL is all within one pair of parentheses.
func isParenthesized(sql string) bool {
	code, depth := sqltext.Code(sql), 0
	for i, t := range code {
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
		}
		if depth == 0 {
			return i > 0 && i == len(code)-1
		}
	}
	return false
}

// isConditional reports whether a statement may run without evaluating a query, or may catch its error.
func isConditional(query sqltree.Scan, statement sqltree.Node) bool {
	reached := map[sqltree.Node]bool{}
	for pending := []sqltree.Node{statement}; len(pending) > 0; pending = pending[1:] {
		if n := pending[0]; !reached[n] {
			reached[n], pending = true, append(pending, alwaysEvaluated(n)...)
		}
	}
	return !reached[query]
}

// alwaysEvaluated lists the nodes whose errors are a node's own, whichever way its conditions turn out.
func alwaysEvaluated(n sqltree.Node) []sqltree.Node {
	children := sqltree.Children(n)
	switch n := n.(type) {
	case *sqltree.Call:
		switch n.Name {
		case "if", "ifnull", "coalesce", "$case_no_value", "$case_with_value":
			return children[:1]
		case "iferror", "iserror", "nulliferror":
			return nil
		}
	case *sqltree.With:
		return []sqltree.Node{n.Input}
	case *sqltree.CTERef:
		return []sqltree.Node{n.CTE.Query}
	case *sqltree.Merge:
		always := []sqltree.Node{n.Using, n.On}
		for i, clause := range n.Clauses { // of the clauses for one kind of row, the first that holds is taken
			alike := func(c sqltree.MergeClause) bool { return c.Match == clause.Match }
			if clause.Condition != nil && slices.IndexFunc(n.Clauses, alike) == i {
				always = append(always, clause.Condition)
			}
		}
		return always
	}
	return children
}

// selfContained reports whether a subquery defines every column and WITH table that it reads.
func selfContained(s *sqltree.Subquery) bool {
	columns, tables := map[*sqltree.Column]bool{}, map[*sqltree.CTE]bool{}
	for n := range sqltree.All(s) {
		if scan, ok := n.(sqltree.Scan); ok {
			for _, column := range scan.Columns() {
				columns[column] = true
			}
		}
		switch n := n.(type) {
		case *sqltree.Let:
			for _, binding := range n.Bindings {
				columns[binding.Column] = true
			}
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
