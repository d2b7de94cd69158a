package plan

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
)

// checks returns a statement for each inline assertion, which fails if the table's rows break it.
// The bad rows are gone once the transaction is rolled back, so the message says where to look.
func (w *Work) checks(table catalog.Name) (statements []diag.Text) {
	for _, action := range w.Assertions {
		sql := fmt.Sprintf(failOnProblem, sqltext.QuoteString(w.Partitioning.Column), w.problems(action.Assertion, table))
		statements = append(statements, diag.Generated(sql, action.Range))
	}
	return statements
}

const failOnProblem = "SELECT ERROR(CONCAT('Nothing was published: a row with ', %s, ' = ', " +
	"IFNULL(CAST(tidemark_place AS STRING), 'NULL'), ' breaks the assertion ', tidemark_problem))\n" +
	"FROM (SELECT * FROM (\n%s\n) WHERE tidemark_problem IS NOT NULL LIMIT 1)"

// problems returns a query that says which part of an assertion is broken, or NULL, and at which value of the partition column.
func (w *Work) problems(a *graph.Assertion, table catalog.Name) diag.Text {
	rows := partition.All()
	if !w.Recheck && w.rangeIsEnough(a) {
		rows = w.Range
	}
	column := diag.Plain(sqltext.QuoteIdent(w.Partitioning.Column))
	from := format("FROM %s\nWHERE %s", diag.Plain(table.SQL()), w.condition(rows))
	if a.UniqueKey != "" {
		return format("SELECT %s AS tidemark_problem, MIN(%s) AS tidemark_place\n%s\nGROUP BY %s HAVING COUNT(*) > 1",
			quoted("uniqueKey ("+a.UniqueKey+")"), column, from, diag.Plain(a.UniqueKey))
	}
	var cases diag.Builder
	for _, condition := range a.RowConditions {
		cases.Append(format("\n  WHEN NOT (%s) THEN %s", inline(condition), quoted(strings.TrimSpace(condition.String()))))
	}
	return format("SELECT CASE%s\nEND AS tidemark_problem, %s AS tidemark_place\n%s", cases.Text(), column, from)
}

// rangeIsEnough reports whether new rows can break an assertion only among themselves.
func (w *Work) rangeIsEnough(a *graph.Assertion) bool {
	return a.UniqueKey == "" || slices.ContainsFunc(strings.Split(a.UniqueKey, ","), func(key string) bool {
		return strings.EqualFold(strings.Trim(key, " `"), w.Partitioning.Column)
	})
}

// Settles reports whether the work leaves no need to run an assertion: it is one of the table's, and looks at nothing else.
func (w *Work) Settles(action *graph.Action) bool {
	return slices.Contains(w.Assertions, action) && !slices.ContainsFunc(action.Assertion.RowConditions, func(condition diag.Text) bool {
		return slices.ContainsFunc(sqltext.Code(condition.String()), func(t sqltext.Token) bool {
			return t.Is("FROM") || strings.HasPrefix(strings.ToUpper(t.Text), "CURRENT_")
		})
	})
}

func quoted(text string) diag.Text { return diag.Plain(sqltext.QuoteString(text)) }
