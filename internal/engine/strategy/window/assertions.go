package window

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/props"
)

// checks returns a statement for each inline assertion, which fails if the table's rows break it.
// The bad rows are gone once the transaction is rolled back, so the message says where to look.
func (d *Decision) checks(table catalog.Name) (statements []diag.Text) {
	for _, action := range d.Assertions {
		sql := fmt.Sprintf(failOnProblem, sqltext.QuoteString(d.Model.Partitioning.Column),
			d.problems(action.Assertion, table))
		statements = append(statements, diag.Generated(sql, action.Range))
	}
	return statements
}

const failOnProblem = "SELECT ERROR(CONCAT('Nothing was published: a row with ', %s, ' = ', " +
	"IFNULL(CAST(tidemark_place AS STRING), 'NULL'), ' breaks the assertion ', tidemark_problem))\n" +
	"FROM (SELECT * FROM (\n%s\n) WHERE tidemark_problem IS NOT NULL LIMIT 1)"

// problems returns a query that says which part of an assertion is broken, or NULL,
// and at which value of the partition column.
func (d *Decision) problems(a *graph.Assertion, table catalog.Name) diag.Text {
	rows := partition.All()
	if !d.recheck() && d.rangeIsEnough(a) {
		rows = d.rows
	}
	column := diag.Plain(sqltext.QuoteIdent(d.Model.Partitioning.Column))
	from := build.Format("FROM %s\nWHERE %s", diag.Plain(table.SQL()), diag.Plain(d.Model.Condition(rows)))
	if a.UniqueKey != "" {
		return build.Format("SELECT %s AS tidemark_problem, MIN(%s) AS tidemark_place\n%s\n"+
			"GROUP BY %s HAVING COUNT(*) > 1",
			build.Quoted("uniqueKey ("+a.UniqueKey+")"), column, from, diag.Plain(a.UniqueKey))
	}
	var cases diag.Builder
	for _, condition := range a.RowConditions {
		cases.Append(build.Format("\n  WHEN NOT (%s) THEN %s",
			build.Inline(condition), build.Quoted(strings.TrimSpace(condition.String()))))
	}
	return build.Format("SELECT CASE%s\nEND AS tidemark_problem, %s AS tidemark_place\n%s", cases.Text(), column, from)
}

// rangeIsEnough reports whether new rows can break an assertion only among themselves.
func (d *Decision) rangeIsEnough(a *graph.Assertion) bool {
	return a.UniqueKey == "" || slices.ContainsFunc(strings.Split(a.UniqueKey, ","), func(key string) bool {
		return strings.EqualFold(strings.Trim(key, " `"), d.Model.Partitioning.Column)
	})
}

// recheck reports whether the assertions are not those that the stored rows have passed.
func (d *Decision) recheck() bool {
	return len(d.Assertions) > 0 && d.Record.Assertions != assertionsDigest(d.Assertions)
}

// settles lists the assertions that need not be run after the write, as they look at nothing but the table's rows.
func (d *Decision) settles() []*graph.Action {
	looksElsewhere := func(condition diag.Text) bool {
		return slices.ContainsFunc(sqltext.Code(condition.String()), func(t sqltext.Token) bool {
			return t.Is("FROM") || props.FunctionVaries(t.Name()) != props.Never
		})
	}
	return slices.DeleteFunc(slices.Clone(d.Assertions), func(action *graph.Action) bool {
		return slices.ContainsFunc(action.Assertion.RowConditions, looksElsewhere)
	})
}
