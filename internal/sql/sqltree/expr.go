// Package sqltree holds analyzed GoogleSQL as plain Go trees: names resolved, every expression
// typed, views and SQL functions inlined. A tree is never changed once made, so it can be shared.
package sqltree

import (
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// Span is a range of bytes in the script. What was inlined has the span of the reference to it,
// and what the analyzer made up has that of the nearest thing the user wrote.
type Span struct{ Start, End int }

// Source is embedded in every node.
type Source struct{ At Span }

// Span returns where the node stands.
func (s Source) Span() Span { return s.At }

// Node is an expression, a scan or a statement.
type Node interface{ Span() Span }

// Column is a value that a scan produces. Its ID is unique within the statement.
type Column struct {
	ID   int
	Name string
	Type schema.Type
}

// Computed defines a column.
type Computed struct {
	Column *Column
	Expr   Expr
}

// Expr is an expression.
type Expr interface {
	Node
	Type() schema.Type
}

// Typed is embedded in every expression.
type Typed struct {
	Source
	Result schema.Type
}

// Type returns the type of the expression.
func (t Typed) Type() schema.Type { return t.Result }

// Literal is a value. Keywords that functions take, such as the DAY of DATE_TRUNC, are STRING literals.
type Literal struct {
	Typed
	Value value.Value
}

// ColumnRef reads a column of the input, or of an enclosing query.
type ColumnRef struct {
	Typed
	Column *Column
}

// Ref makes a reference to a column.
func Ref(column *Column, at Span) *ColumnRef {
	return &ColumnRef{Typed{Source{at}, column.Type}, column}
}

// Variable reads a value that is fixed while the statement runs. Its name is in lower case: x for a
// script variable, @x for a parameter, ?1 for a positional one, @@time_zone for a system variable.
type Variable struct {
	Typed
	Name string
}

// Call applies a built-in scalar function, named as the analyzer does: "date_trunc", "$add", "$case_no_value".
type Call struct {
	Typed
	Name string
	Args []Expr
	Safe bool
}

// JavaScriptCall applies a user's JavaScript function.
type JavaScriptCall struct {
	Typed
	Name    string
	Params  []string
	Body    string
	Library bool // the body needs files from Cloud Storage
	Args    []Expr
}

// Cast converts a value, by request or by coercion.
type Cast struct {
	Typed
	Arg          Expr
	Format, Zone Expr // optional
	Safe         bool
}

// MakeStruct builds a STRUCT.
type MakeStruct struct {
	Typed
	Fields []Expr
}

// GetField reads a field of a STRUCT.
type GetField struct {
	Typed
	Arg   Expr
	Index int
}

// SubqueryKind says how a subquery's rows become a value.
type SubqueryKind uint8

// The kinds of subquery.
const (
	ScalarSubquery SubqueryKind = iota
	ArraySubquery
	ExistsSubquery
	InSubquery
)

// Subquery is a query in an expression.
type Subquery struct {
	Typed
	Kind   SubqueryKind
	Query  Scan
	Needle Expr // the left side of IN
}

// Let evaluates each binding once, in order, and then its body. It stands for a WITH
// expression or a call of a SQL function.
type Let struct {
	Typed
	Bindings []Computed
	Body     Expr
}
