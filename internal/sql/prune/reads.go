// Package prune says what a statement reads: which partitions of which tables, which columns, and why.
// It follows what is known of BigQuery, so a filter that could prune but does not there prunes nothing here.
package prune

import (
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
)

// Read is a table scan with the conditions that reach it. Leaving out the rows that fail one
// does not change the statement's result. Columns of other scans in them stand for unknown values.
type Read struct {
	Scan       *sqltree.TableScan
	Conditions []sqltree.Expr
	// Via lists the scans of the Views through which it is reached, from the statement's own inwards.
	Via []*sqltree.TableScan

	merge *sqltree.Merge // set for the target of one
}

// Reads lists the table scans below a node. The target of UPDATE, DELETE or MERGE comes first.
func Reads(root sqltree.Node) []Read { return Views(nil).Reads(root) }

// Views holds the queries of views that were analyzed once, and shown to their readers as tables.
type Views map[*catalog.Table]*sqltree.Query

// Reads lists the table scans below a node, following the views. A condition inside one is given the span of its name.
func (v Views) Reads(root sqltree.Node) []Read {
	s := sinker{views: v, uses: map[*sqltree.CTE][]sqltree.Expr{}}
	s.statement(root)
	return s.reads
}

// sinker moves conditions down the tree, as far as that cannot change the result.
type sinker struct {
	views Views
	via   []*sqltree.TableScan
	reads []Read
	uses  map[*sqltree.CTE][]sqltree.Expr // the condition on each reference
}

func (s *sinker) statement(root sqltree.Node) {
	switch n := root.(type) {
	case *sqltree.Delete:
		s.scan(n.Target, sqltree.Conjuncts(n.Where))
	case *sqltree.Update:
		s.scan(n.Target, sqltree.Conjuncts(n.Where))
		s.scan(n.From, sqltree.Conjuncts(n.Where))
	case *sqltree.Merge:
		target, source := mergeNeeds(n)
		s.scan(n.Target, sqltree.Conjuncts(target))
		s.reads[len(s.reads)-1].merge = n
		s.scan(n.Using, sqltree.Conjuncts(source))
	case *sqltree.Subquery:
		s.scan(n.Query, nil)
	default:
		for _, child := range sqltree.Children(root) {
			if scan, ok := child.(sqltree.Scan); ok {
				s.scan(scan, nil)
			}
		}
	}
	s.subqueries(root)
}

// subqueries visits the queries in a node's expressions.
func (s *sinker) subqueries(n sqltree.Node) {
	for _, child := range sqltree.Children(n) {
		if e, ok := child.(sqltree.Expr); ok {
			s.statement(e)
		}
	}
}

func (s *sinker) scan(scan sqltree.Scan, conditions []sqltree.Expr) {
	if scan == nil {
		return
	}
	s.subqueries(scan) // first, so that a With has seen every reference to its CTEs
	switch n := scan.(type) {
	case *sqltree.TableScan:
		s.table(n, conditions)
	case *sqltree.Filter:
		s.scan(n.Input, slices.Concat(conditions, s.conjuncts(n.Condition)))
	case *sqltree.Project:
		s.scan(n.Input, substitute(conditions, definitions(n.Computed)))
	case *sqltree.Sort:
		s.scan(n.Input, conditions)
	case *sqltree.Unnest:
		if !n.Outer {
			conditions = slices.Concat(conditions, s.conjuncts(n.On))
		}
		s.scan(n.Input, conditions)
	case *sqltree.Join:
		s.join(n, conditions)
	case *sqltree.Aggregate:
		if n.Sets != nil {
			conditions = nil
		}
		s.scan(n.Input, substitute(conditions, definitions(n.Keys)))
	case *sqltree.Window:
		s.scan(n.Input, substitute(conditions, hiddenByWindows(n)))
	case *sqltree.SetOperation:
		for _, branch := range n.Branches {
			s.scan(branch.Scan, substitute(conditions, renaming(n.Output, branch.Columns)))
		}
	case *sqltree.With:
		s.scan(n.Input, conditions)
		for _, cte := range slices.Backward(n.CTEs) {
			if uses := s.uses[cte]; len(uses) > 0 {
				s.scan(cte.Query, substitute(sqltree.Conjuncts(anyOf(uses)), nil))
			}
		}
	case *sqltree.CTERef:
		s.uses[n.CTE] = append(s.uses[n.CTE], allOf(substitute(conditions, renaming(n.Output, n.CTE.Query.Columns()))))
	case *sqltree.Limit:
		if !isLiteral(n.Count, value.Int(0)) {
			s.scan(n.Input, nil)
			break
		}
		none, first := []sqltree.Expr{truth(false)}, len(s.reads)
		s.scan(n.Input, none)
		for i := first; i < len(s.reads); i++ { // also where no condition reaches, as in a subquery
			s.reads[i].Conditions = none
		}
	default:
		for _, child := range sqltree.Children(scan) {
			if input, ok := child.(sqltree.Scan); ok {
				s.scan(input, nil)
			}
		}
	}
}

func (s *sinker) table(n *sqltree.TableScan, conditions []sqltree.Expr) {
	view := s.views[n.Table]
	if view == nil {
		s.reads = append(s.reads, Read{Scan: n, Conditions: conditions, Via: s.via})
		return
	}
	inner := sinker{views: s.views, via: append(slices.Clip(s.via), n), uses: map[*sqltree.CTE][]sqltree.Expr{}}
	columns := make([]*sqltree.Column, len(n.Output))
	for i, column := range n.Output {
		columns[i] = view.Columns[n.Table.Schema.Index(column.Name)]
	}
	inner.scan(view.Scan, substitute(conditions, renaming(n.Output, columns)))
	s.reads = append(s.reads, inner.reads...)
}

// conjuncts splits a condition of the scan that is being visited.
func (s *sinker) conjuncts(condition sqltree.Expr) []sqltree.Expr {
	if len(s.via) > 0 {
		condition = placed(condition, s.via[0].At)
	}
	return sqltree.Conjuncts(condition)
}

// placed returns a copy of a condition whose predicates stand at another span.
func placed(e sqltree.Expr, at sqltree.Span) sqltree.Expr {
	switch e := e.(type) {
	case *sqltree.Call:
		moved := *e
		moved.At, moved.Args = at, make([]sqltree.Expr, len(e.Args))
		for i, arg := range e.Args {
			moved.Args[i] = placed(arg, at)
		}
		return &moved
	case *sqltree.Let:
		moved := *e
		moved.At, moved.Body = at, placed(e.Body, at)
		return &moved
	case *sqltree.Subquery:
		moved := *e
		moved.At = at
		return &moved
	}
	return e
}

// join passes WHERE to a side unless it could be true of the NULLs that an outer join pads that side
// with, and ON to a side whose unmatched rows are dropped.
func (s *sinker) join(n *sqltree.Join, where []sqltree.Expr) {
	side := func(scan sqltree.Scan, preserved, padded bool) {
		var conditions []sqltree.Expr
		if !padded || rejectsNulls(allOf(where), scan.Columns()) {
			conditions = where
		}
		if !preserved {
			conditions = slices.Concat(conditions, s.conjuncts(n.On))
		}
		s.scan(scan, conditions)
	}
	keepsLeft := n.Kind == sqltree.LeftJoin || n.Kind == sqltree.FullJoin
	keepsRight := n.Kind == sqltree.RightJoin || n.Kind == sqltree.FullJoin
	side(n.Left, keepsLeft, keepsRight)
	side(n.Right, keepsRight, keepsLeft)
}

// rejectsNulls reports whether e cannot be true, being NULL or false, while all the columns are NULL.
func rejectsNulls(e sqltree.Expr, columns []*sqltree.Column) bool {
	call, ok := e.(*sqltree.Call)
	rejects := func(arg sqltree.Expr) bool { return rejectsNulls(arg, columns) }
	switch {
	case !ok:
		return false
	case call.Name == "$and":
		return slices.ContainsFunc(call.Args, rejects)
	case call.Name == "$or":
		return !slices.ContainsFunc(call.Args, func(arg sqltree.Expr) bool { return !rejects(arg) })
	case mirrored[call.Name] != "":
		return isNull(call.Args[0], columns) || isNull(call.Args[1], columns)
	}
	return slices.Contains([]string{"$between", "$in", "$in_array", "$like"}, call.Name) &&
		isNull(call.Args[0], columns)
}

func isNull(e sqltree.Expr, columns []*sqltree.Column) bool {
	switch e := e.(type) {
	case *sqltree.ColumnRef:
		return slices.Contains(columns, e.Column)
	case *sqltree.Cast:
		return isNull(e.Arg, columns)
	case *sqltree.Call:
		_, strict := seenThrough[e.Name]
		return strict && slices.ContainsFunc(e.Args, func(arg sqltree.Expr) bool { return isNull(arg, columns) })
	}
	return false
}

// hiddenByWindows disguises the input columns that are missing from some window's PARTITION BY.
func hiddenByWindows(n *sqltree.Window) map[*sqltree.Column]sqltree.Expr {
	hidden := map[*sqltree.Column]sqltree.Expr{}
	for _, column := range n.Output {
		if slices.ContainsFunc(n.Calls, func(call *sqltree.WindowCall) bool {
			return !slices.Contains(call.PartitionBy, column)
		}) {
			hidden[column] = sqltree.Ref(&sqltree.Column{Name: column.Name, Type: column.Type}, n.At)
		}
	}
	return hidden
}

// mergeNeeds returns conditions on the target's and the source's rows that a MERGE can affect or be affected by.
func mergeNeeds(n *sqltree.Merge) (target, source sqltree.Expr) {
	var targets, sources []sqltree.Expr
	var inserts, bySource bool
	for _, clause := range n.Clauses {
		own := sqltree.Conjuncts(clause.Condition)
		switch clause.Match {
		case sqltree.Matched:
			targets = append(targets, allOf(append(own, n.On)))
			sources = append(sources, n.On)
		case sqltree.NotMatchedByTarget:
			inserts = true
			if !isLiteral(n.On, value.Bool(false)) {
				own = nil
			}
			targets, sources = append(targets, n.On), append(sources, allOf(own))
		case sqltree.NotMatchedBySource:
			bySource = true
			targets, sources = append(targets, allOf(own)), append(sources, n.On)
		}
	}
	if inserts && bySource && !isLiteral(n.On, value.Bool(false)) { // BigQuery runs a full outer join
		return nil, nil
	}
	return anyOf(targets), anyOf(sources)
}

// maxConditionSize bounds the work on conditions that double with each layer they pass.
const maxConditionSize = 50_000

func substitute(conditions []sqltree.Expr, with map[*sqltree.Column]sqltree.Expr) []sqltree.Expr {
	var passed []sqltree.Expr
	for _, condition := range conditions {
		condition = sqltree.Substitute(condition, with)
		if !tooLarge(condition) {
			passed = append(passed, condition)
		}
	}
	return passed
}

func tooLarge(e sqltree.Expr) bool {
	size := 0
	for range sqltree.All(e) {
		size++
		if size > maxConditionSize {
			return true
		}
	}
	return false
}

func definitions(computed []sqltree.Computed) map[*sqltree.Column]sqltree.Expr {
	with := make(map[*sqltree.Column]sqltree.Expr, len(computed))
	for _, c := range computed {
		with[c.Column] = c.Expr
	}
	return with
}

func renaming(from, to []*sqltree.Column) map[*sqltree.Column]sqltree.Expr {
	with := make(map[*sqltree.Column]sqltree.Expr, len(from))
	for i, column := range from {
		with[column] = sqltree.Ref(to[i], sqltree.Span{})
	}
	return with
}

func allOf(conditions []sqltree.Expr) sqltree.Expr { return connect("$and", true, conditions) }

func anyOf(conditions []sqltree.Expr) sqltree.Expr { return connect("$or", false, conditions) }

func connect(operator string, neutral bool, conditions []sqltree.Expr) sqltree.Expr {
	var parts []sqltree.Expr
	for _, c := range conditions {
		if isLiteral(c, value.Bool(!neutral)) {
			return c
		}
		if !isLiteral(c, value.Bool(neutral)) && !slices.Contains(parts, c) {
			parts = append(parts, c)
		}
	}
	switch len(parts) {
	case 0:
		return truth(neutral)
	case 1:
		return parts[0]
	}
	return &sqltree.Call{
		Typed: sqltree.Typed{Source: sqltree.Source{At: parts[0].Span()}, Result: schema.Bool.Type()}, Name: operator,
		Args: parts,
	}
}

func truth(b bool) sqltree.Expr {
	return &sqltree.Literal{Typed: sqltree.Typed{Result: schema.Bool.Type()}, Value: value.Bool(b)}
}

func isLiteral(e sqltree.Expr, v value.Value) bool {
	literal, ok := e.(*sqltree.Literal)
	return ok && literal.Value == v
}
