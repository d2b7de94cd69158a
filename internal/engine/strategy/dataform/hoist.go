package dataform

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/prune"
	"tidemark/internal/sql/sqltree"
)

// limit is a subquery that a partition column is compared with.
type limit struct {
	at       sqltree.Span
	table    catalog.Name
	obstacle string // why it must stay where it is
	variable string
}

// hoistSubqueries turns into variables the subqueries that bound a partition column. BigQuery
// skips partitions by the value of a variable, and never by that of a subquery.
func (r *rewriter) hoistSubqueries() {
	var limits []limit
	for _, part := range r.mainParts() {
		if part.Fault != nil {
			r.declineAll("the query could not be analyzed from the schemas of its tables alone: "+part.Fault.Message, plan.HoistSubquery)
			return
		}
		if part.Tree == nil {
			continue
		}
		for _, read := range prune.Reads(part.Tree) {
			for _, condition := range read.Conditions {
				limits = append(limits, r.limitsIn(condition, read.Scan, part.Tree)...)
			}
		}
	}
	if len(limits) == 0 {
		r.declineAll("no partition column is compared with a subquery", plan.HoistSubquery)
		return
	}
	// An inner subquery is declared before the one that holds it. One that bounds any read is worth a variable.
	slices.SortStableFunc(limits, func(a, b limit) int {
		return cmp.Or(a.at.End-b.at.End, b.at.Start-a.at.Start, cmp.Compare(a.obstacle, b.obstacle))
	})
	var hoisted []limit
	for _, l := range slices.CompactFunc(limits, func(a, b limit) bool { return a.at == b.at }) {
		name := l.table.Short()
		if l.obstacle != "" {
			r.record(plan.HoistSubquery, false, l.at, "the subquery that filters %s %s", name, l.obstacle)
			continue
		}
		l.variable = r.newName("bound")
		r.declarations = append(r.declarations, build.Format("DECLARE "+l.variable+" DEFAULT %s", r.withVariables(r.text(l.at), l.at.Start, hoisted)))
		r.record(plan.HoistSubquery, true, l.at, "the subquery that bounds %s is evaluated first, as %s", name, l.variable)
		hoisted = append(hoisted, l)
	}
	main := r.text(r.main).String()
	r.rows = r.withVariables(r.rows, r.main.Start+strings.Index(main, build.Inline(r.rows).String()), hoisted)
	r.filter = r.withVariables(r.filter, r.main.Start+strings.LastIndex(main, r.filter.String()), hoisted)
}

// withVariables replaces the hoisted subqueries, listed by their ends, in a piece of the script that starts at an offset.
func (r *rewriter) withVariables(piece diag.Text, offset int, hoisted []limit) diag.Text {
	untouched := sqltree.Span{Start: offset, End: offset + piece.Len()}
	for _, l := range slices.Backward(hoisted) {
		if !untouched.Holds(l.at) {
			continue
		}
		// Unlike a parenthesis, a name needs a space between it and a keyword.
		name, text := l.variable, r.sql.String()
		if !strings.ContainsAny(text[l.at.Start-1:l.at.Start], " \t\n(") {
			name = " " + name
		}
		if !strings.ContainsAny(text[l.at.End:l.at.End+1], " \t\r\n),.") {
			name += " "
		}
		piece = build.Splice(piece, l.at.Start-offset, l.at.End-offset, diag.Generated(name, r.sql.Locate(l.at.Start, l.at.End)))
		untouched.End = l.at.Start
	}
	return piece
}

// limitsIn judges the subqueries that one conjunct of a read's conditions compares the partition column with.
func (r *rewriter) limitsIn(conjunct sqltree.Expr, scan *sqltree.TableScan, statement sqltree.Node) []limit {
	var limits []limit
	hoisted := replaceSubqueries(conjunct, scan, func(s *sqltree.Subquery, conditional bool) sqltree.Expr {
		l := limit{at: s.At, table: scan.Table.Name, obstacle: r.obstacle(s, conditional, statement)}
		limits = append(limits, l)
		if l.obstacle != "" {
			return s
		}
		return &sqltree.Variable{Typed: s.Typed}
	})
	if len(limits) > 0 && !prunes(prune.Read{Scan: scan, Conditions: []sqltree.Expr{hoisted}}) {
		for i := range limits {
			limits[i].obstacle = cmp.Or(limits[i].obstacle, "is in a condition that would skip no partition even with a variable")
		}
	}
	return limits
}

func prunes(read prune.Read) bool {
	if _, conditions := read.ConditionsOn(sqltree.TableSuffix); read.Scan.Table.Kind == catalog.Wildcard && len(conditions) > 0 {
		return true
	}
	return read.Bound(prune.Env{Zone: time.UTC, Evaluate: literalValue}).Verdict == prune.Bounded
}

func literalValue(e sqltree.Expr) (value.Value, bool) {
	if literal, ok := e.(*sqltree.Literal); ok {
		return literal.Value, true
	}
	return nil, false
}

// replaceSubqueries rebuilds a condition, replacing the subqueries in its comparisons of the scan's partition column.
// A conditional subquery is one that may not be evaluated at all, or whose error would be caught.
func replaceSubqueries(condition sqltree.Expr, scan *sqltree.TableScan, replace func(s *sqltree.Subquery, conditional bool) sqltree.Expr) sqltree.Expr {
	var rebuild func(e sqltree.Expr, compared, conditional bool) sqltree.Expr
	rebuild = func(e sqltree.Expr, compared, conditional bool) sqltree.Expr {
		if !compared && !isCall(e, "$and", "$or") {
			if !readsPartitionColumn(e, scan) {
				return e
			}
			compared = true
		}
		switch e := e.(type) {
		case *sqltree.Subquery:
			return replace(e, conditional)
		case *sqltree.Call:
			call := *e
			call.Args = slices.Clone(e.Args)
			for i, arg := range e.Args {
				call.Args[i] = rebuild(arg, compared, conditional || shields(e.Name, i))
			}
			return &call
		case *sqltree.Cast:
			cast := *e
			cast.Arg = rebuild(e.Arg, compared, conditional)
			return &cast
		case *sqltree.GetField:
			return &sqltree.GetField{Typed: e.Typed, Arg: rebuild(e.Arg, compared, conditional), Index: e.Index}
		case *sqltree.Let:
			let := &sqltree.Let{Typed: e.Typed, Body: rebuild(e.Body, compared, conditional)}
			for _, b := range e.Bindings {
				let.Bindings = append(let.Bindings, sqltree.Computed{Column: b.Column, Expr: rebuild(b.Expr, compared, conditional)})
			}
			return let
		}
		return e
	}
	return rebuild(condition, false, false)
}

// shields reports whether a function can keep an error in one of its arguments from being raised.
func shields(function string, argument int) bool {
	switch function {
	case "if", "ifnull", "coalesce", "$case_no_value", "$case_with_value":
		return argument > 0
	}
	return function == "iferror" || function == "iserror" || function == "nulliferror"
}

// readsPartitionColumn reports whether e reads, outside its subqueries, a column that the scan can be pruned by.
func readsPartitionColumn(e sqltree.Expr, scan *sqltree.TableScan) bool {
	if ref, ok := e.(*sqltree.ColumnRef); ok {
		name, spec := ref.Column.Name, scan.Table.Partitioning
		return slices.Contains(scan.Output, ref.Column) &&
			(name == sqltree.TableSuffix || name == sqltree.PartitionDate || spec != nil && strings.EqualFold(name, spec.Column))
	}
	return slices.ContainsFunc(sqltree.Children(e), func(child sqltree.Node) bool {
		operand, ok := child.(sqltree.Expr)
		return ok && readsPartitionColumn(operand, scan)
	})
}

// obstacle says why a subquery could mean something else if it were evaluated before its statement, or returns "".
func (r *rewriter) obstacle(s *sqltree.Subquery, conditional bool, statement sqltree.Node) string {
	switch {
	case s.Kind != sqltree.ScalarSubquery || !atMostOneRow(s.Query):
		return "is not sure to yield one row"
	case !r.main.Holds(s.At) || !isParenthesized(sqltext.Code(r.text(s.At).String())):
		return "is written in a view or a function"
	case conditional:
		return "is evaluated only under a condition"
	case !selfContained(s):
		return "is not self-contained: it reads a column or a WITH table of the query around it"
	case !deterministic(s):
		return "is not deterministic"
	case clockReads(s) > 0 && clockReads(statement) > clockReads(s):
		return "reads the clock, and must agree on the time with the rest of the query"
	}
	return ""
}

// isParenthesized reports whether code is all within one pair of parentheses.
func isParenthesized(code []sqltext.Token) bool {
	depth := 0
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
