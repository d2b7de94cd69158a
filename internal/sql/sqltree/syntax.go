package sqltree

import (
	"iter"
	"slices"
)

// Syntax is a node of a parse tree. Unlike the analyzed trees, it can be had without any schema.
type Syntax struct {
	Fragment
	// Kind is the parser's name for the node, such as "Select", "WhereClause" or "FunctionCall".
	Kind string
	// Path holds the names of a PathExpression, Identifier or Alias, or of a FunctionCall's function.
	Path []string
	// Detail is an operator, the type of a join, the match of a WHEN clause, or the value of a StringLiteral.
	Detail   string
	Children []*Syntax
}

// Is reports whether the node is there, and of one of the kinds.
func (n *Syntax) Is(kinds ...string) bool { return n != nil && slices.Contains(kinds, n.Kind) }

// Child returns the first child of one of the kinds. It returns nil if there is none, or no n.
func (n *Syntax) Child(kinds ...string) *Syntax {
	for _, child := range n.List() {
		if child.Is(kinds...) {
			return child
		}
	}
	return nil
}

// List returns the children of a node that may be nil.
func (n *Syntax) List() []*Syntax {
	if n == nil {
		return nil
	}
	return n.Children
}

// At returns the ith child, or nil.
func (n *Syntax) At(i int) *Syntax {
	if i >= len(n.List()) {
		return nil
	}
	return n.Children[i]
}

// All yields the node and everything below it, parents first.
func (n *Syntax) All() iter.Seq[*Syntax] {
	return func(yield func(*Syntax) bool) { n.visit(yield) }
}

func (n *Syntax) visit(yield func(*Syntax) bool) bool {
	return n == nil || yield(n) && !slices.ContainsFunc(n.Children, func(child *Syntax) bool {
		return !child.visit(yield)
	})
}

// Any reports whether the node, or one below it, passes a test.
func (n *Syntax) Any(test func(*Syntax) bool) bool {
	return !n.visit(func(inner *Syntax) bool { return !test(inner) })
}

// Has reports whether the node, or one below it, is of one of the kinds.
func (n *Syntax) Has(kinds ...string) bool {
	return n.Any(func(inner *Syntax) bool { return inner.Is(kinds...) })
}

// Find returns the innermost node that stands exactly at a span, or nil.
func (n *Syntax) Find(at Span) *Syntax {
	for _, child := range n.List() {
		if child.Span().Holds(at) {
			if found := child.Find(at); found != nil {
				return found
			}
		}
	}
	if n != nil && n.Span() == at {
		return n
	}
	return nil
}

// Holds reports whether another span lies within s.
func (s Span) Holds(other Span) bool { return s.Start <= other.Start && other.End <= s.End }
