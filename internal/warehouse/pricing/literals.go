package pricing

import (
	"slices"
	"strings"

	"tidemark/internal/sql/sqltree"
)

// node returns the outermost node that stands where a fragment does.
func (e *estimate) node(f sqltree.Fragment) *sqltree.Syntax {
	for n := e.syntax; ; {
		i := slices.IndexFunc(n.Children, func(child *sqltree.Syntax) bool { return child.Span().Holds(f.Span()) })
		if i < 0 {
			return &sqltree.Syntax{Fragment: f}
		}
		n = n.Children[i]
		if n.Span() == f.Span() && !n.Is("StatementList") {
			return n
		}
	}
}

// withLiterals returns a node's text with values in place of variables, and whether all of those are known. With no
// schemas to tell by, a column that hides a variable is taken for the variable.
func (e *estimate) withLiterals(root *sqltree.Syntax) (string, bool) {
	var text strings.Builder
	done := 0
	for _, use := range e.uses(root) {
		literal := e.variables[strings.ToLower(use.Path[0])].literal
		if literal == "" {
			return "", false
		}
		text.WriteString(root.Text[done:use.Offset-root.Offset] + literal)
		done = use.Span().End - root.Offset
		if len(use.Path) > 1 {
			text.WriteString(use.Text[strings.IndexByte(use.Text, '.'):])
		}
	}
	return text.String() + root.Text[done:], true
}

// uses lists the paths below root that start with the name of a variable, in order.
func (e *estimate) uses(root *sqltree.Syntax) (paths []*sqltree.Syntax) {
	names := map[*sqltree.Syntax]bool{} // of tables, columns that are set, and the like
	for n := range root.All() {
		if n.Is("TablePathExpression", "UpdateSetValue", "SimpleType", "SystemVariableExpr", "TVF") ||
			strings.HasSuffix(n.Kind, "Statement") {
			names[n.At(0)] = true
		}
		if n.Is("PathExpression") && !names[n] {
			if _, ok := e.variables[strings.ToLower(n.Path[0])]; ok {
				paths = append(paths, n)
			}
		}
	}
	slices.SortFunc(paths, func(a, b *sqltree.Syntax) int { return a.Offset - b.Offset })
	return paths
}
