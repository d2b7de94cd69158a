package check

import (
	"maps"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/sqltree"
)

// queries holds CTEs and temporary tables, by lower-case name.
type queries map[string]*sqltree.Syntax

// column is a column of a FROM item, perhaps moved in time or cut down to its date.
type column struct {
	qualifier, name string // in lower case
	shift           time.Duration
	dated           bool
	zone            string // of the date
}

// columnOf reads an expression such as t.ts, DATE(ts, 'Asia/Tokyo') or DATE_ADD(d, INTERVAL 1 DAY).
func columnOf(e *sqltree.Syntax) (c column, ok bool) {
	switch inner, by, known := shifted(e); {
	case e.Is("PathExpression"):
		return column{qualifier: strings.ToLower(strings.Join(e.Path[:len(e.Path)-1], ".")), name: lastName(e)},
			!isClock(e)
	case known:
		c, ok = columnOf(inner)
		c.shift += by
	case castsTo(e, "date"):
		c, ok = columnOf(e.At(0))
		c.dated = true
	case function(e) == "date" && len(e.Children) == 2 && e.At(1).Is("StringLiteral"):
		c, ok = columnOf(e.At(0))
		c.dated, c.zone = true, e.At(1).Detail
	}
	return c, ok
}

// stage is one SELECT on the way from a column of a query's result down to its source.
type stage struct {
	selection *sqltree.Syntax
	expr      *sqltree.Syntax // nil if * passes the column on
	input     column          // what expr reads; zero if that is not so simple
	item      *sqltree.Syntax // the FROM item that has the input, if that is known
}

// reads reports whether c is the stage's input column.
func (s stage) reads(c column) bool {
	if c.name != s.input.name || c.name == "" {
		return false
	}
	either := c.qualifier + s.input.qualifier
	return c.qualifier == s.input.qualifier ||
		(c.qualifier == "" || s.input.qualifier == "") &&
			slices.ContainsFunc(items(s.selection), func(item *sqltree.Syntax) bool { return aliasOf(item) == either })
}

// lineage follows a column of a query down through subqueries, CTEs and temporary tables. It is
// complete if it ends in a table of the warehouse.
func lineage(query *sqltree.Syntax, name string, known queries) (stages []stage, complete bool) {
	known, name = maps.Clone(known), strings.ToLower(name)
	for {
		query = body(query, known)
		if !query.Is("Select") {
			return stages, query.Is("TablePathExpression") && query.Child("PathExpression") != nil
		}
		s, found := stageOf(query, name)
		if !found {
			return stages, false
		}
		stages, query, name = append(stages, s), s.item, s.input.name
	}
}

// body unwraps a query or FROM item down to its SELECT, or whatever else yields its rows. It adds CTEs
// to known, and takes out those that it enters, which may have the name of what they read.
func body(n *sqltree.Syntax, known queries) *sqltree.Syntax {
	for {
		switch key := tableKey(n); {
		case n.Child("PivotClause", "UnpivotClause") != nil:
			return nil
		case known[key] != nil:
			n = known[key]
			delete(known, key)
		case n.Is("TableSubquery"):
			n = n.Child("Query")
		case n.Is("Query") && !slices.ContainsFunc(n.Children, func(c *sqltree.Syntax) bool {
			return strings.HasPrefix(c.Kind, "Pipe")
		}):
			for _, entry := range n.Child("WithClause").List() {
				if cte := entry.Child("AliasedQuery"); cte != nil {
					entry = cte
				}
				known[lastName(entry.Child("Identifier"))] = entry.Child("Query")
			}
			n = n.Child("Query", "Select", "SetOperation")
		default:
			return n
		}
	}
}

func isStar(e *sqltree.Syntax) bool {
	return e.Is("Star", "DotStar", "StarWithModifiers", "DotStarWithModifiers")
}

// outputName returns the lower-case name of an item of a SELECT list, or "".
func outputName(item *sqltree.Syntax) string {
	if name := item.Child("Alias"); name != nil {
		return lastName(name)
	}
	return lastName(item.Child("PathExpression"))
}

func stageOf(selection *sqltree.Syntax, name string) (s stage, found bool) {
	s.selection = selection
	var stars []*sqltree.Syntax
	for _, item := range selection.Child("SelectList").List() {
		if outputName(item) == name {
			s.expr = item.At(0)
		} else if isStar(item.At(0)) {
			stars = append(stars, item.At(0))
		}
	}
	switch {
	case s.expr != nil:
		var simple bool
		if s.input, simple = columnOf(s.expr); !simple {
			s.input = column{}
			return s, true
		}
	case len(stars) != 1 || mentions(stars[0].Child("StarModifiers"), name):
		return s, false
	default:
		s.input = column{qualifier: lastName(stars[0].Child("PathExpression")), name: name}
	}
	from := items(selection)
	for _, item := range from {
		if s.input.qualifier == "" && len(from) == 1 || s.input.qualifier != "" && aliasOf(item) == s.input.qualifier {
			s.item = item
		}
	}
	return s, true
}

// mentions reports whether a name occurs anywhere in a node.
func mentions(n *sqltree.Syntax, name string) bool {
	return n.Any(func(inner *sqltree.Syntax) bool { return !inner.Is("FunctionCall") && lastName(inner) == name })
}

// items lists the tables, subqueries and arrays in the FROM of a SELECT, or in a join.
func items(n *sqltree.Syntax) (found []*sqltree.Syntax) {
	if n.Is("TablePathExpression", "TableSubquery", "TVF") {
		return []*sqltree.Syntax{n}
	}
	for _, child := range n.List() {
		if child.Is("FromClause", "Join", "ParenthesizedJoin", "TablePathExpression", "TableSubquery", "TVF") {
			found = append(found, items(child)...)
		}
	}
	return found
}

func aliasOf(item *sqltree.Syntax) string {
	if alias := item.Child("Alias"); alias != nil {
		return lastName(alias)
	}
	name := lastName(item.Child("PathExpression"))
	return name[strings.LastIndexByte(name, '.')+1:]
}

// partitionColumn returns the lower-case column of a partitionBy expression: its first name that is not a function's.
func partitionColumn(partitionBy string) string {
	code := sqltext.Code(partitionBy)
	for i, t := range code {
		if (t.Kind == sqltext.Word || t.Kind == sqltext.Quoted) && (i+1 == len(code) || !code[i+1].Is("(")) {
			return strings.ToLower(strings.Trim(t.Text, "`"))
		}
	}
	return ""
}
