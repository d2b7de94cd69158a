package model

import (
	"slices"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/sql/build"
)

// Probe returns a script that reads no rows and changes nothing, and whose result has the columns
// that a query has after some pre-operations.
func Probe(pre, query diag.Text) diag.Text { return inScope(pre, build.NoRows(query)) }

// FirstSchemaChange finds a pre-operation that a probe leaves out although it could change the query's columns.
func FirstSchemaChange(pre diag.Text) (diag.Range, bool) {
	for _, s := range statements(pre) {
		if s.mayChangeSchemas() {
			return pre.Locate(s.start(), s.end()), true
		}
	}
	return diag.Range{}, false
}

// inScope returns a script that runs query where the names that pre-operations introduce
// have their types. All that they would read or write is left out, and with it their control flow.
func inScope(pre, query diag.Text) diag.Text {
	type frame struct{ block, skipped bool }
	open := []frame{{}}
	var b diag.Builder
	emit := func(sql diag.Text) { b.Append(build.Format("%s;\n", sql)) }
	for _, s := range statements(pre) {
		switch top := &open[len(open)-1]; {
		case s.role == opens:
			f := frame{block: s.is("BEGIN") && !top.skipped, skipped: top.skipped || s.is("CREATE")}
			open = append(open, f)
			if f.block {
				b.Plain("BEGIN\n")
			}
		case s.role == closes && len(open) > 1:
			open = open[:len(open)-1]
			if top.block {
				b.Plain("END;\n")
			}
		case s.is("EXCEPTION"):
			top.skipped = true
		case top.skipped:
		case s.is("DECLARE"):
			emit(withoutValue(pre, s))
		case s.createsTemporary():
			emit(withoutRows(pre, s))
		case s.is("SET") && s.at(1).Is("@"):
			emit(pre.Slice(s.start(), s.end()))
		}
	}
	b.Append(build.Script(query))
	for _, f := range open {
		if f.block {
			b.Plain("\nEND;")
		}
	}
	return b.Text()
}

// withoutValue declares the same variables. A default with a query or a call in it becomes NULL:
// the query would be billed, and the call might fail on another variable that is NULL only here.
func withoutValue(sql diag.Text, s statement) diag.Text {
	d, ok := parseDeclaration(sql, s)
	switch {
	case !ok || !slices.ContainsFunc(s.tokens, func(t sqltext.Token) bool { return t.Is("(") }):
		return sql.Slice(s.start(), s.end())
	case d.kind.IsBlank():
		d.value = build.Format("(SELECT %s LIMIT 0)", d.value)
	default:
		d.value = diag.Text{}
	}
	return d.sql()
}

// withoutRows creates the same temporary table or function. It may have been dropped and
// created again, or in each branch of an IF, so it replaces an earlier one.
func withoutRows(sql diag.Text, s statement) diag.Text {
	temp := s.afterCreate()
	rest := sql.Slice(s.tokens[temp].Offset, s.end())
	if as := s.find("AS"); as > temp && s.at(temp+1).Is("TABLE") && !s.at(temp+2).Is("FUNCTION") {
		end := s.tokens[as].End()
		rest = build.Format("%s %s", sql.Slice(s.tokens[temp].Offset, end), build.NoRows(sql.Slice(end, s.end())))
	}
	if s.find("EXISTS") > 0 {
		return build.Format("CREATE %s", rest)
	}
	return build.Format("CREATE OR REPLACE %s", rest)
}
