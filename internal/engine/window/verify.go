package window

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
)

// Difference is a partition whose stored rows are not those of the full query.
type Difference struct {
	Key              partition.Key
	Stored, Computed int64 // rows
}

// These stand around the full query. Stored rows count as 1 and computed rows as -1, so equal partitions cancel out.
const (
	comparisonHead = `SELECT %s AS tidemark_partition, COUNTIF(tidemark_side > 0), COUNTIF(tidemark_side < 0)
FROM (
SELECT 1 AS tidemark_side, %s FROM %s WHERE %s
UNION ALL
SELECT -1, %s FROM (
`
	comparisonTail = `
) AS tidemark_row WHERE %s
)
GROUP BY 1
HAVING SUM(tidemark_side) != 0 OR SUM(tidemark_side * CAST(%s AS NUMERIC)) != 0`
)

// Comparison returns a script that compares a checksum of each partition in a range with the full query's,
// and the range that it covers. It uses no mapping, so it also finds the faults of one.
// The columns of except, and the audit columns, are left out of the checksum.
func (t *Table) Comparison(rows partition.Set, except []string) (diag.Text, partition.Set, error) {
	if t.Stored == nil {
		return diag.Text{}, rows, diag.New(t.Action.Range, "%s does not exist", t.Action.Target).Note("fix", "run builds it.")
	}
	if changes := schema.Diff(t.Stored.Schema, t.Columns).Of(schema.Added, schema.Removed, schema.Incompatible); len(changes) > 0 {
		return diag.Text{}, rows, diag.New(t.Action.Range, "%s and its query differ in %s", t.Action.Target, changes[0].Path).
			Note("see", "tidemark schema diff")
	}
	rows = t.Partitioning.Align(rows).Minus(t.Record.Frozen).Minus(expired(t.Stored, t.site.Now()))
	columns := sqltext.IdentList(t.Stored.Schema.Names())
	computed := (&plan.Fit{Table: t.Stored, Query: t.Columns}).Values("tidemark_row")
	var compared []string
	for _, column := range t.Stored.Schema {
		switch name := sqltext.QuoteIdent(column.Name); {
		case holdsName(except, column.Name), holdsName(t.Settings.AuditColumns, column.Name):
			compared = append(compared, "NULL")
		case column.Type.Kind == schema.Float64: // a sum depends on the order in which it was taken
			compared = append(compared, "FORMAT('%.8e', "+name+")")
		default:
			compared = append(compared, name)
		}
	}
	// A NULL array is stored as an empty one.
	checksum := "FARM_FINGERPRINT(REPLACE(TO_JSON_STRING(STRUCT(" + strings.Join(compared, ", ") + ")), ':[]', ':null'))"
	all := t.reading(func(reference) partition.Set { return partition.All() })
	within := t.condition(rows)
	query := around(
		fmt.Sprintf(comparisonHead, t.bucket(), columns, t.Stored.Name.SQL(), within, strings.Join(computed, ", ")),
		all,
		fmt.Sprintf(comparisonTail, within, checksum))
	return plan.InScope(t.Action, t.site.Options, query), rows, nil
}

// Differences reads the result of Comparison.
func (t *Table) Differences(rows [][]value.Value) (found []Difference) {
	for _, row := range rows {
		stored, _ := row[1].(value.Int)
		computed, _ := row[2].(value.Int)
		found = append(found, Difference{t.keyOf(row[0]), int64(stored), int64(computed)})
	}
	slices.SortFunc(found, func(a, b Difference) int { return cmp.Compare(a.Key, b.Key) })
	return found
}
