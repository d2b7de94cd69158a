package window

import (
	"fmt"
	"strings"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
)

// TooWide reports whether a job failed because the query has rows in more partitions than its sources suggested.
func TooWide(err error) bool {
	return err != nil && strings.Contains(err.Error(), "Too many partitions")
}

// Explore returns a query for the partitions of a range that have rows. Its result is for Found.
func (s *Survey) Explore(rows partition.Set) diag.Text {
	return plan.InScope(s.Action, s.site.Options, around("SELECT DISTINCT "+s.bucket()+" FROM (\n", s.Query(rows), "\n)"))
}

// bucket is an expression for the first value of a row's partition, as a point. It does not depend on the script's time zone.
func (m *Model) bucket() string {
	spec, column := m.Partitioning, sqltext.QuoteIdent(m.Partitioning.Column)
	switch spec.Kind {
	case schema.Int64:
		return fmt.Sprintf("IF(%[1]s >= %[2]d AND %[1]s < %[3]d, %[1]s - MOD(%[1]s - (%[2]d), %[4]d), IF(%[1]s IS NULL, NULL, %[3]d))",
			column, spec.Start, spec.End, spec.Step)
	case schema.Date:
		return fmt.Sprintf("UNIX_DATE(DATE_TRUNC(%s, %s))", column, spec.Unit)
	case schema.Datetime:
		column = "TIMESTAMP(" + column + ", 'UTC')"
	}
	return fmt.Sprintf("UNIX_MICROS(TIMESTAMP_TRUNC(%s, %s, 'UTC'))", column, spec.Unit)
}

// keyOf undoes bucket.
func (m *Model) keyOf(bucket value.Value) partition.Key {
	if point, ok := bucket.(value.Int); ok {
		return m.Partitioning.KeyOf(int64(point))
	}
	return partition.NullKey
}

// Found takes the result of Explore, so that the next Work is cut to fit.
func (s *Survey) Found(rows [][]value.Value) {
	s.found = unionOver(rows, func(row []value.Value) partition.Set { return s.Partitioning.Values(s.keyOf(row[0])) })
}
