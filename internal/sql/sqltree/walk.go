package sqltree

import "iter"

// All yields a node and everything below it, parents first.
func All(root Node) iter.Seq[Node] {
	return func(yield func(Node) bool) { walk(root, yield) }
}

func walk(n Node, yield func(Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range Children(n) {
		if !walk(child, yield) {
			return false
		}
	}
	return true
}

// Children lists the scans and expressions directly below a node. A CTE's query is below its With.
func Children(n Node) []Node {
	var c children
	switch n := n.(type) {
	case Expr:
		c.ofExpr(n)
	case Scan:
		c.ofScan(n)
	case Statement:
		c.ofStatement(n)
	}
	return c
}

type children []Node

func (c *children) ofExpr(e Expr) {
	switch e := e.(type) {
	case *Call:
		c.exprs(e.Args...)
	case *JavaScriptCall:
		c.exprs(e.Args...)
	case *Cast:
		c.exprs(e.Arg, e.Format, e.Zone)
	case *MakeStruct:
		c.exprs(e.Fields...)
	case *GetField:
		c.exprs(e.Arg)
	case *Subquery:
		c.exprs(e.Needle)
		c.scans(e.Query)
	case *Let:
		c.computed(e.Bindings)
		c.exprs(e.Body)
	}
}

func (c *children) ofScan(s Scan) {
	switch s := s.(type) {
	case *TableScan:
		c.exprs(s.AsOf)
	case *Filter:
		c.scans(s.Input)
		c.exprs(s.Condition)
	case *Project:
		c.scans(s.Input)
		c.computed(s.Computed)
	case *Join:
		c.scans(s.Left, s.Right)
		c.exprs(s.On)
	case *Unnest:
		c.scans(s.Input)
		c.exprs(s.Array, s.On)
	case *Aggregate:
		c.scans(s.Input)
		c.computed(s.Keys)
		for _, call := range s.Calls {
			c.exprs(call.Inputs()...)
		}
	case *Window:
		c.scans(s.Input)
		for _, call := range s.Calls {
			c.exprs(call.Inputs()...)
		}
	case *SetOperation:
		for _, branch := range s.Branches {
			c.scans(branch.Scan)
		}
	case *Sort:
		c.scans(s.Input)
	case *Limit:
		c.scans(s.Input)
		c.exprs(s.Count, s.Skip)
	case *Sample:
		c.scans(s.Input)
		c.exprs(s.Percent)
	case *With:
		for _, cte := range s.CTEs {
			c.scans(cte.Query)
		}
		c.scans(s.Input)
	case *Recursive:
		c.scans(s.Base.Scan, s.Step.Scan)
	case *MatchRecognize:
		c.scans(s.Input)
		for _, d := range s.Definitions {
			c.exprs(d.Condition)
		}
		for _, m := range s.Measures {
			c.exprs(m.Call.Inputs()...)
		}
	}
}

func (c *children) ofStatement(s Statement) {
	switch s := s.(type) {
	case *Query:
		c.scans(s.Scan)
	case *Insert:
		c.scans(s.Query)
		for _, row := range s.Values {
			c.exprs(row...)
		}
	case *Update:
		c.scans(s.Target, s.From)
		c.exprs(s.Where)
		c.assignments(s.Set)
	case *Delete:
		c.scans(s.Target)
		c.exprs(s.Where)
	case *Merge:
		c.scans(s.Target, s.Using)
		c.exprs(s.On)
		for _, clause := range s.Clauses {
			c.exprs(clause.Condition)
			c.exprs(clause.Values...)
			c.assignments(clause.Set)
		}
	case *CreateTable:
		if s.Query != nil {
			c.scans(s.Query.Scan)
		}
	}
}

func (c *children) exprs(exprs ...Expr) {
	for _, e := range exprs {
		if e != nil {
			*c = append(*c, e)
		}
	}
}

func (c *children) scans(scans ...Scan) {
	for _, s := range scans {
		if s != nil {
			*c = append(*c, s)
		}
	}
}

func (c *children) computed(columns []Computed) {
	for _, column := range columns {
		c.exprs(column.Expr)
	}
}

func (c *children) assignments(set []Assignment) {
	for _, a := range set {
		c.exprs(a.Value)
	}
}

// Inputs lists the expressions that the call evaluates for each row.
func (a *AggregateCall) Inputs() []Expr {
	inputs := append([]Expr(nil), a.Args...)
	for _, e := range []Expr{a.Where, a.Having} {
		if e != nil {
			inputs = append(inputs, e)
		}
	}
	for _, key := range a.OrderBy {
		inputs = append(inputs, Ref(key.Column, a.At))
	}
	return inputs
}

// Inputs lists the expressions that the call evaluates for each row, its window's included.
func (w *WindowCall) Inputs() []Expr {
	inputs := w.AggregateCall.Inputs()
	for _, column := range w.PartitionBy {
		inputs = append(inputs, Ref(column, w.At))
	}
	for _, key := range w.Order {
		inputs = append(inputs, Ref(key.Column, w.At))
	}
	return inputs
}

// Conjuncts splits a condition at its top-level ANDs. A nil condition has none.
func Conjuncts(condition Expr) []Expr {
	if condition == nil {
		return nil
	}
	and, ok := condition.(*Call)
	if !ok || and.Name != "$and" {
		return []Expr{condition}
	}
	var parts []Expr
	for _, arg := range and.Args {
		parts = append(parts, Conjuncts(arg)...)
	}
	return parts
}

// HasSubquery reports whether an expression holds a query.
func HasSubquery(e Expr) bool {
	for n := range All(e) {
		if _, ok := n.(*Subquery); ok {
			return true
		}
	}
	return false
}

// Substitute returns e with each column that has an entry replaced by it. It does not look into
// the queries of subqueries.
func Substitute(e Expr, with map[*Column]Expr) Expr {
	if ref, ok := e.(*ColumnRef); ok && with[ref.Column] != nil {
		return with[ref.Column]
	}
	return MapOperands(e, func(operand Expr) Expr { return Substitute(operand, with) })
}

// MapOperands returns a copy of e with each expression directly below it replaced.
func MapOperands(e Expr, replace func(Expr) Expr) Expr {
	optional := func(e Expr) Expr {
		if e == nil {
			return nil
		}
		return replace(e)
	}
	each := func(exprs []Expr) []Expr {
		replaced := make([]Expr, len(exprs))
		for i, e := range exprs {
			replaced[i] = optional(e)
		}
		return replaced
	}
	switch e := e.(type) {
	case *Call:
		return &Call{e.Typed, e.Name, each(e.Args), e.Safe}
	case *JavaScriptCall:
		return &JavaScriptCall{e.Typed, e.Name, e.Params, e.Body, e.Library, each(e.Args)}
	case *Cast:
		return &Cast{e.Typed, replace(e.Arg), optional(e.Format), optional(e.Zone), e.Safe}
	case *MakeStruct:
		return &MakeStruct{e.Typed, each(e.Fields)}
	case *GetField:
		return &GetField{e.Typed, replace(e.Arg), e.Index}
	case *Subquery:
		return &Subquery{e.Typed, e.Kind, e.Query, optional(e.Needle)}
	case *Let:
		bindings := make([]Computed, len(e.Bindings))
		for i, b := range e.Bindings {
			bindings[i] = Computed{b.Column, replace(b.Expr)}
		}
		return &Let{e.Typed, bindings, replace(e.Body)}
	}
	return e
}
