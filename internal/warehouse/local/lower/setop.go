package lower

import (
	"strings"

	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

func (l *Lowerer) setOperation(n *sqltree.SetOperation) relation {
	if rows, ok := l.constantRows(n); ok {
		return subquery(values(rows, names(n.Output)))
	}
	branches := mapped(n.Branches, func(b sqltree.Branch) string { return l.renamed(b, names(n.Output)) })
	if n.Operator == sqltree.ExceptDistinct {
		return subquery("(" + branches[0] + ") EXCEPT " + UnionAll(branches[1:]))
	}
	return relation{from: combine(branches, strings.TrimSuffix(string(n.Operator), " DISTINCT"))}
}

// UnionAll joins queries into one, in parentheses.
func UnionAll(queries []string) string { return combine(queries, string(sqltree.UnionAll)) }

// combine builds a balanced tree, since a chain of thousands of queries would nest too deep.
func combine(queries []string, operator string) string {
	if len(queries) == 1 {
		return "(" + queries[0] + ")"
	}
	half := len(queries) / 2
	return "(" + combine(queries[:half], operator) + " " + operator + " " + combine(queries[half:], operator) + ")"
}

// constantRows recognizes a table written out as SELECT … UNION ALL SELECT …, which DuckDB plans far quicker as VALUES.
func (l *Lowerer) constantRows(n *sqltree.SetOperation) ([][]string, bool) {
	rows := make([][]sqltree.Expr, len(n.Branches))
	for i, b := range n.Branches {
		defined, ok := singleRow(b.Scan)
		if !ok || n.Operator != sqltree.UnionAll {
			return nil, false
		}
		rows[i] = mapped(b.Columns, func(c *sqltree.Column) sqltree.Expr { return defined[c] })
	}
	return mapped(rows, func(row []sqltree.Expr) []string { return mapped(row, l.Expr) }), true
}

// singleRow returns the columns of a SELECT that reads nothing, as expressions.
func singleRow(scan sqltree.Scan) (map[*sqltree.Column]sqltree.Expr, bool) {
	project, ok := scan.(*sqltree.Project)
	if !ok {
		_, ok = scan.(*sqltree.SingleRow)
		return map[*sqltree.Column]sqltree.Expr{}, ok
	}
	defined, ok := singleRow(project.Input)
	for _, c := range project.Computed {
		if !ok || sqltree.HasSubquery(c.Expr) || props.Volatile(c.Expr) {
			return nil, false
		}
		// Substituting into anything but a coercion could double the expression with each layer.
		arg := c.Expr
		if cast, isCast := arg.(*sqltree.Cast); isCast && cast.Format == nil {
			arg = cast.Arg
		}
		if ref, isRef := arg.(*sqltree.ColumnRef); readsColumns(c.Expr) && (!isRef || defined[ref.Column] == nil) {
			return nil, false
		}
		defined[c.Column] = sqltree.Substitute(c.Expr, defined)
	}
	return defined, ok
}

func values(rows [][]string, columns []string) string {
	return "SELECT * FROM (VALUES " + list(mapped(rows, func(row []string) string { return "(" + list(row) + ")" })) +
		") AS v(" + list(columns) + ")"
}
