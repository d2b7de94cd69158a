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
	"tidemark/internal/engine/plan"
	"tidemark/internal/warehouse"
)

// fingerprint changes when anything but the sources' rows could change the table's. Comments, layout and the case of keywords do not.
func (m *Model) fingerprint(definitions map[catalog.Name]string, params []warehouse.Param, options plan.Options) string {
	table := m.Action.Table
	text := plan.InScope(m.Action, options, table.Full.Query).String()
	for _, name := range slices.SortedFunc(maps.Keys(definitions), catalog.Name.Compare) {
		text += "\n" + definitions[name] + "\n"
	}
	for _, p := range params {
		if strings.Contains(strings.ToLower(text), "@"+strings.ToLower(p.Name)) {
			text += "\n" + value.Literal(p.Value, p.Type)
		}
	}
	return digest(fmt.Sprintln(text, "\n", schema.StructOf(m.Columns...), m.Partitioning, table.PartitionExpirationDays))
}

func (m *Model) assertions() string {
	var queries []string
	for _, action := range m.Assertions {
		queries = append(queries, action.Assertion.Query.String())
	}
	return digest(strings.Join(queries, "\n"))
}

func digest(sql string) string {
	hash, code := sha256.New(), sqltext.Code(sql)
	for i, t := range code {
		if t.Kind == sqltext.Word && (sqltext.IsReserved(t.Text) || i+1 < len(code) && code[i+1].Is("(")) {
			t.Text = strings.ToUpper(t.Text)
		}
		fmt.Fprintf(hash, "%d:%s", len(t.Text), t.Text)
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}
