package check

import (
	"strconv"
	"strings"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

// lastName returns the last name of a path, in lower case.
func lastName(n *sqltree.Syntax) string {
	if n == nil || len(n.Path) == 0 {
		return ""
	}
	return strings.ToLower(n.Path[len(n.Path)-1])
}

// function returns the lower-case name of the function that n calls, or "".
func function(n *sqltree.Syntax) string {
	if !n.Is("FunctionCall") {
		return ""
	}
	return strings.ToLower(strings.Join(n.Path, "."))
}

// tableKey returns the lower-case name of a FROM item that may be a CTE or a temporary table, or "".
func tableKey(item *sqltree.Syntax) string {
	if path := item.Child("PathExpression"); item.Is("TablePathExpression") && path != nil && len(path.Path) == 1 {
		return lastName(path)
	}
	return ""
}

func isClock(n *sqltree.Syntax) bool {
	return n.Is("FunctionCall", "PathExpression") && len(n.Path) == 1 &&
		props.FunctionVaries(n.Path[0]) == props.ByClock
}

// variable returns the variable that n is named like, or nil.
func variable(n *sqltree.Syntax, part *sqltree.Part) *sqltree.ScriptVariable {
	if !n.Is("PathExpression") {
		return nil
	}
	return part.Variables[strings.ToLower(n.Path[0])]
}

// columns lists the references to columns in an expression, subqueries aside.
func columns(e *sqltree.Syntax, part *sqltree.Part) []*sqltree.Syntax {
	if e.Is("PathExpression") && !isClock(e) && variable(e, part) == nil {
		return []*sqltree.Syntax{e}
	}
	if e.Is("Query", "SimpleType", "SystemVariableExpr") {
		return nil
	}
	var found []*sqltree.Syntax
	for i, child := range e.List() {
		name := function(e)
		datePart := i == 0 && e.Is("ExtractExpression") ||
			i == 1 && (strings.HasSuffix(name, "_trunc") || name == "last_day") ||
			i == 2 && strings.HasSuffix(name, "_diff")
		if !datePart {
			found = append(found, columns(child, part)...)
		}
	}
	return found
}

// conjuncts splits a condition at its ANDs. It takes a WHERE or ON clause too, and nil.
func conjuncts(condition *sqltree.Syntax) []*sqltree.Syntax {
	if condition == nil {
		return nil
	}
	if !condition.Is("AndExpr", "WhereClause", "OnClause") {
		return []*sqltree.Syntax{condition}
	}
	var all []*sqltree.Syntax
	for _, child := range condition.Children {
		all = append(all, conjuncts(child)...)
	}
	return all
}

// comparison is a conjunct that compares an expression of columns with one that has none.
type comparison struct {
	at, subject, value *sqltree.Syntax
	operator           string // as if the subject were on the left
}

func (c comparison) isLower() bool { return c.operator[0] != '<' }
func (c comparison) isUpper() bool { return c.operator[0] != '>' }

var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// comparisons lists those of a condition. BETWEEN counts as two.
func comparisons(condition *sqltree.Syntax, part *sqltree.Part) (found []comparison) {
	add := func(at, left *sqltree.Syntax, operator string, right *sqltree.Syntax) {
		switch onLeft, onRight := len(columns(left, part)) > 0, len(columns(right, part)) > 0; {
		case onLeft && !onRight:
			found = append(found, comparison{at, left, right, operator})
		case onRight && !onLeft:
			found = append(found, comparison{at, right, left, mirrored[operator]})
		}
	}
	for _, n := range conjuncts(condition) {
		switch {
		case n.Is("BinaryExpression") && mirrored[n.Detail] != "":
			add(n, n.At(0), n.Detail, n.At(1))
		case n.Is("BetweenExpression") && n.Detail == "":
			add(n, n.At(0), ">=", n.At(1))
			add(n, n.At(0), "<=", n.At(2))
		}
	}
	return found
}

// filters lists the WHERE clauses that choose the rows of some queries, leaving out those of subqueries in expressions.
func filters(queries ...*sqltree.Syntax) (found []*sqltree.Syntax) {
	for _, n := range queries {
		switch {
		case n.Is("WhereClause"):
			found = append(found, n)
		case !n.Is("ExpressionSubquery", "InExpression"):
			found = append(found, filters(n.List()...)...)
		}
	}
	return found
}

// scalar returns the SELECT of a subquery such as (SELECT MAX(d) FROM t), and its one expression.
func scalar(e *sqltree.Syntax) (selection, item *sqltree.Syntax) {
	if !e.Is("ExpressionSubquery") || !strings.HasPrefix(e.Text, "(") {
		return nil, nil
	}
	for e.Child("Query") != nil {
		e = e.Child("Query")
	}
	selection = e.Child("Select")
	return selection, selection.Child("SelectList").At(0).At(0)
}

// shifted splits an expression such as DATE_SUB(x, INTERVAL 3 DAY) or x - 3 into x and the shift. If only the
// amount is not known, it returns x all the same.
func shifted(e *sqltree.Syntax) (inner *sqltree.Syntax, by time.Duration, known bool) {
	sign := props.Direction(function(e))
	if e.Is("BinaryExpression") {
		sign = props.Direction(e.Detail)
	}
	if sign == 0 || len(e.Children) != 2 {
		return nil, 0, false
	}
	amount, unit := e.At(1), day
	if amount.Is("IntervalExpr") {
		part := civil.Part(strings.ToUpper(lastName(amount.At(1))))
		amount, unit = amount.At(0), time.Duration(part.Length())*time.Microsecond
	}
	count, err := strconv.ParseInt(amount.Text, 10, 64)
	by, known = times(sign*count, unit)
	return e.At(0), by, known && err == nil
}

// spelling returns a node's tokens in a form that ignores layout, comments and the case of words.
func spelling(n *sqltree.Syntax) string {
	var b strings.Builder
	for _, t := range sqltext.Code(n.Text) {
		if t.Kind == sqltext.String {
			b.WriteString(strings.Trim(t.Text, `'"`) + " ")
		} else {
			b.WriteString(strings.ToLower(strings.Trim(t.Text, "`")) + " ")
		}
	}
	return b.String()
}

// castsTo reports whether e converts one value to a type, by a cast or by the function of that name.
func castsTo(e *sqltree.Syntax, kind string) bool {
	return function(e) == kind && len(e.Children) == 1 || e.Is("CastExpression") && len(e.Children) == 2 &&
		strings.EqualFold(e.At(1).Text, kind)
}
