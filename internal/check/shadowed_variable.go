package check

import (
	"slices"
	"strings"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

var shadowedVariable = Rule{
	Name:     "shadowed-variable",
	Severity: diag.Warning,
	Summary:  "A variable that a column of the same name hides",
	Explain: `Where a variable and a column have one name, the column wins. So WHERE t.day >= day compares the column
with itself: it keeps every row and reads every partition, and in a DELETE it removes every row.
Rename the variable.`,
	run: findShadowedVariables,
}

func findShadowedVariables(p *pass) {
	for _, part := range p.Parts {
		if len(part.Variables) == 0 || !slices.ContainsFunc(sqltext.Code(part.SQL.Text), func(t sqltext.Token) bool {
			return part.Variables[strings.ToLower(strings.Trim(t.Text, "`"))] != nil
		}) {
			continue
		}
		isColumn := columnSpans(part.Tree)
		for n := range p.syntax(part).All() {
			if !n.Is("BetweenExpression") && (!n.Is("BinaryExpression") || mirrored[n.Detail] == "") {
				continue
			}
			if name := hiddenIn(n, part, isColumn); name != nil {
				p.report(name.Span(), "%s is the column here, not the variable", name.Text).
					Also(p.locate(variable(name, part).Declared.Span()), "the variable is declared here").
					Note("fix", "rename the variable.")
			}
		}
	}
}

// columnSpans returns the places at which a typed tree reads a column.
func columnSpans(tree sqltree.Node) map[sqltree.Span]bool {
	spans := map[sqltree.Span]bool{}
	if tree != nil {
		for n := range sqltree.All(tree) {
			if ref, ok := n.(*sqltree.ColumnRef); ok {
				spans[ref.At] = true
			}
		}
	}
	return spans
}

// hiddenIn returns the bare name in a comparison that is a variable's but stands for a column, while another
// operand reads a column too. Without types, that shows only if both have the one name.
func hiddenIn(comparison *sqltree.Syntax, part *sqltree.Part, isColumn map[sqltree.Span]bool) *sqltree.Syntax {
	for i, operand := range slices.Backward(comparison.Children) {
		for _, name := range paths(operand) {
			if len(name.Path) != 1 || variable(name, part) == nil || part.Tree != nil && !isColumn[name.Span()] {
				continue
			}
			for j, other := range comparison.Children {
				if j != i && (i == 0 || j == 0) && slices.ContainsFunc(paths(other), func(n *sqltree.Syntax) bool {
					return isColumn[n.Span()] || lastName(n) == lastName(name) &&
						(len(n.Path) > 1 || other == n && operand == name)
				}) {
					return name
				}
			}
		}
	}
	return nil
}

// paths lists the names in an expression, subqueries aside.
func paths(e *sqltree.Syntax) (found []*sqltree.Syntax) {
	if e.Is("PathExpression") {
		return []*sqltree.Syntax{e}
	}
	for _, child := range e.Children {
		if !child.Is("Query") {
			found = append(found, paths(child)...)
		}
	}
	return found
}
