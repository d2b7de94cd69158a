package window

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/engine/impact"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/build"
	"tidemark/internal/warehouse"
)

// modelText is the SQL that the table's rows follow from: the script, its views and functions, and its parameters.
func modelText(s strategy.Subject, definitions map[catalog.Name]string, params []warehouse.Param) string {
	text := model.InScope(s.Action, s.Options.Set, s.Action.Table.Full.Query).String()
	for _, name := range slices.SortedFunc(maps.Keys(definitions), catalog.Name.Compare) {
		text += "\n" + definitions[name] + "\n"
	}
	for _, p := range params {
		if strings.Contains(strings.ToLower(text), "@"+strings.ToLower(p.Name)) {
			text += "\n" + value.Literal(p.Value, p.Type)
		}
	}
	return text
}

func modelDigest(m *impact.Model, text string) string {
	return hash(append([]string{sqlDigest(text), shapeOf(m.Columns), m.Partitioning.String()}, m.Reads...))
}

func assertionsDigest(assertions []*graph.Action) string {
	var queries []string
	for _, action := range assertions {
		queries = append(queries, action.Assertion.Query.String())
	}
	return sqlDigest(strings.Join(queries, "\n"))
}

// operationsDigest stands for what follows the query, and for the expiry that this has left. It is "" if nothing does.
func operationsDigest(action *graph.Action, table *catalog.Table) string {
	after := afterQuery(action, true)
	if !build.HasCode(after) {
		return ""
	}
	return hash([]string{sqlDigest(after.String()), table.PartitionExpiry.String()})
}

// shapeOf stands for the names, types and order of some columns.
func shapeOf(columns schema.Schema) string {
	return hash([]string{schema.StructOf(columns...).String()})
}

// sqlDigest ignores comments, layout, and the case of keywords and of functions' names.
// After a dot, a word may be a key of JSON or a table's name, and there case counts.
func sqlDigest(sql string) string {
	code := sqltext.Code(sql)
	return hashTokens(code, func(i int) bool { return i == 0 || !code[i-1].Is(".") })
}

func hashTokens(code []sqltext.Token, mayFold func(i int) bool) string {
	words := make([]string, len(code))
	for i, t := range code {
		words[i] = t.Text
		called := i+1 < len(code) && code[i+1].Is("(")
		if t.Kind == sqltext.Word && (sqltext.IsReserved(t.Text) || called) && mayFold(i) {
			words[i] = strings.ToUpper(t.Text)
		}
	}
	return hash(words)
}

func hash(words []string) string {
	sum := sha256.New()
	for _, word := range words {
		fmt.Fprintf(sum, "%d:%s", len(word), word)
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}
