package model

import (
	"slices"
	"strings"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/outline"
	"tidemark/internal/sql/sqltree"
)

// Probe returns a script that reads no rows and changes nothing, and whose result has the columns
// that a query has after some pre-operations.
func Probe(pre, query diag.Text) diag.Text { return inScope(pre, build.NoRows(query)) }

// FirstSchemaChange finds a pre-operation that a probe leaves out although it could change the query's columns.
func FirstSchemaChange(pre diag.Text) (diag.Range, bool) {
	for step := range steps(pre) {
		s, ok := step.(*sqltree.SQL)
		defines := ok && slices.Contains([]string{"CREATE", "ALTER", "DROP", "UNDROP", "LOAD"}, s.Verb)
		if defines && !s.CreatesTemporary() || sqltree.IsOpaque(step) {
			return locate(pre, step), true
		}
	}
	return diag.Range{}, false
}

// inScope returns a script that runs query where the names that pre-operations introduce
// have their types. All that they would read or write is left out, and with it their control flow.
func inScope(pre, query diag.Text) diag.Text {
	script := outline.Parse(pre.String())
	var b diag.Builder
	open := 0
	emit := func(sql diag.Text) { b.Append(build.Format("%s;\n", sql)) }
	var visit func([]sqltree.Step)
	visit = func(steps []sqltree.Step) {
		for _, step := range steps {
			switch step := step.(type) {
			case *sqltree.Block:
				b.Plain("BEGIN\n")
				visit(step.Body)
				if script.IsOpen(step) {
					open++
				} else {
					b.Plain("END;\n")
				}
			case *sqltree.Declare:
				emit(withoutValue(pre, step))
			case *sqltree.SQL:
				if step.CreatesTemporary() {
					emit(withoutRows(pre, step))
				}
			case *sqltree.Set:
				if strings.HasPrefix(step.Names[0], "@@") {
					emit(textOf(pre, step.Fragment))
				}
			default:
				visit(slices.Concat(sqltree.Bodies(step)...))
			}
		}
	}
	visit(script.Steps)
	b.Append(build.Script(query))
	b.Plain(strings.Repeat("\nEND;", open))
	return b.Text()
}

// withoutValue declares the same variables. A default with a query or a call in it becomes NULL:
// the query would be billed, and the call might fail on another variable that is NULL only here.
func withoutValue(sql diag.Text, s *sqltree.Declare) diag.Text {
	d := declarationOf(sql, s)
	switch {
	case !slices.ContainsFunc(sqltext.Code(s.Text), func(t sqltext.Token) bool { return t.Is("(") }):
		return textOf(sql, s.Fragment)
	case d.kind.IsBlank():
		d.value = build.Format("(SELECT %s LIMIT 0)", d.value)
	default:
		d.value = diag.Text{}
	}
	return d.sql()
}

// withoutRows creates the same temporary table or function. It may have been dropped and
// created again, or in each branch of an IF, so it replaces an earlier one.
func withoutRows(sql diag.Text, s *sqltree.SQL) diag.Text {
	rest := sql.Slice(s.Offset+len("CREATE"), s.Span().End)
	if s.Query.Given() {
		heading := build.Inline(sql.Slice(s.Offset+len("CREATE"), s.Query.Offset))
		rest = build.Format(" %s %s", heading, build.NoRows(textOf(sql, s.Query)))
	}
	if s.Mode == sqltree.MustBeNew {
		return build.Format("CREATE OR REPLACE%s", rest)
	}
	return build.Format("CREATE%s", rest)
}
