package window

import (
	"fmt"
	"slices"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
)

// proofs returns queries that fail if some parts of a source give rows where its declared mapping says that they
// cannot. The rows that the query gives without the source are set aside, as they come from elsewhere.
//
// Parts are tried in interleaved groups, so that each is read once and its neighbours cannot cover for it.
func (t *Table) proofs(s *Source, parts []PartID) (queries []diag.Text) {
	const mostGroups = 32
	column := sqltext.QuoteIdent(t.Partitioning.Column)
	groups := make([][]PartID, min(len(parts), mostGroups))
	for i, id := range parts {
		groups[i%len(groups)] = append(groups[i%len(groups)], id)
	}
	for _, group := range groups {
		allowed := s.affects(group)
		keys := func(own partition.Set) diag.Text {
			return around("SELECT "+column+" FROM (\n", t.reading(func(r reference) partition.Set {
				if r.source == s {
					return own
				}
				return r.needs(allowed)
			}), "\n)")
		}
		message := "The declared mapping does not hold: " + s.describe(group) + " gives a row with " + t.Partitioning.Column + " = "
		var b diag.Builder
		b.Generate(fmt.Sprintf("SELECT ERROR(CONCAT(%s, IFNULL(CAST(%s AS STRING), 'NULL'), '. Widen before or after'))",
			sqltext.QuoteString(message), column), s.Setting.At)
		b.Append(around(" FROM (\n", keys(s.values(s.declared, group)), " WHERE NOT IFNULL("+t.condition(allowed)+", FALSE)"))
		b.Append(around("\nEXCEPT DISTINCT\n", keys(partition.Set{}), "\nLIMIT 1)"))
		queries = append(queries, b.Text())
	}
	return queries
}

// suspects lists the parts of a source that a range reads, and that have not been held against its declared mapping.
func (s *Survey) suspects(source *Source, rows partition.Set) []PartID {
	read, unproved := source.declared.Needs(rows), source.declared.Needs(rows.Intersect(s.unproved))
	return slices.DeleteFunc(s.sources[source].ids(), func(id PartID) bool {
		values := source.values(source.declared, []PartID{id})
		_, changed := slices.BinarySearch(s.changed[source], id)
		return !unproved.Overlaps(values) && (!changed || !read.Overlaps(values))
	})
}
