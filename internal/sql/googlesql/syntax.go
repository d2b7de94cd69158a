package googlesql

import (
	"reflect"
	"strings"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/sql/sqltree"
)

// ParseSyntax returns the parse tree of a script: a StatementList.
func ParseSyntax(script string) (*sqltree.Syntax, error) {
	return withEngine(func() *sqltree.Syntax {
		p, statements := parseScript(sqltree.Fragment{Text: script})
		return p.syntax(statements)
	})
}

func (s *source) syntax(node gs.ASTNode) *sqltree.Syntax {
	kind := strings.TrimPrefix(reflect.TypeOf(node).Elem().Name(), "AST")
	n := &sqltree.Syntax{Kind: kind, Fragment: s.fragment(node)}
	switch node := node.(type) {
	case *gs.ASTPathExpression:
		n.Path = strings.Split(n.Text, ".")
		if strings.ContainsAny(n.Text, "` \t\r\n/") { // most paths need no call to the parser
			n.Path = pathOf(node)
		}
		return n
	case *gs.ASTIdentifier:
		n.Path = []string{identifier(node)}
		return n
	case *gs.ASTAlias:
		n.Path = []string{must(node.GetAsString())}
		return n
	case *gs.ASTStringLiteral:
		n.Detail = must(node.StringValue())
		return n
	case *gs.ASTBinaryExpression:
		n.Detail = must(node.GetSQLForOperator())
	case *gs.ASTUnaryExpression:
		n.Detail = must(node.GetSQLForOperator())
	case *gs.ASTBetweenExpression:
		n.Detail = negation(must(node.IsNot()))
	case *gs.ASTInExpression:
		n.Detail = negation(must(node.IsNot()))
	case *gs.ASTJoin:
		n.Detail = must(node.GetSQLForJoinType())
	case *gs.ASTMergeWhenClause:
		n.Detail = must(node.GetSQLForMatchType())
	}
	for _, child := range children[gs.ASTNode](node) {
		if _, marker := child.(*gs.ASTLocation); !marker {
			n.Children = append(n.Children, s.syntax(child))
		}
	}
	if n.Is("FunctionCall") && n.At(0).Is("PathExpression") {
		n.Path, n.Children = n.Children[0].Path, n.Children[1:]
	}
	return n
}

func negation(negated bool) string {
	if negated {
		return "NOT"
	}
	return ""
}
