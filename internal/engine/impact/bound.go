package impact

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/sqltree"
)

// Query returns the model's query, made to yield just the rows in a range, and to read only what they need.
func (m *Model) Query(rows partition.Set) diag.Text {
	query := m.reading(func(r reference) partition.Set { return r.needs(rows) })
	if rows.Covers(partition.All()) {
		return query
	}
	// Inputs that are cut short give wrong rows outside the range.
	return build.Over("SELECT * FROM ", query, " WHERE "+m.Condition(rows))
}

// FullQuery returns the query with no bounds but those that its sources require.
func (m *Model) FullQuery() diag.Text { return m.Query(partition.All()) }

// Condition is true of the table's rows in a range.
func (m *Model) Condition(rows partition.Set) string {
	return m.Partitioning.Condition(sqltext.QuoteIdent(m.Partitioning.Column), rows)
}

func (r reference) needs(rows partition.Set) partition.Set {
	switch {
	case rows.Empty():
		return rows
	case r.mapping == nil:
		return partition.All()
	}
	needed := r.mapping.Needs(rows)
	// A shard whose name spells no date is always read:
	// if the query does not leave it out, it must fail as the full one would.
	needed.Null = needed.Null || r.source.Sharded() && r.source.Declared == nil
	return needed
}

// reading returns the query with each reference bounded to the values that a function gives.
func (m *Model) reading(values func(reference) partition.Set) diag.Text {
	var edits []build.Edit
	filters := map[*sqltree.Syntax][]string{}
	for _, r := range m.references {
		set := values(r)
		if set.Covers(partition.All()) && (!r.source.RequirePartitionFilter || r.source.Sharded()) {
			continue
		}
		column := sqltext.Ident(r.source.key())
		if r.pseudo && r.alias != "" {
			column = sqltext.QuoteIdent(r.alias) + "." + column
		}
		condition := bound(r, column, set)
		if r.pseudo {
			filters[r.owner] = append(filters[r.owner], condition)
		} else {
			edits = append(edits,
				r.replacedBy("(SELECT * FROM "+r.source.Name.SQL()+" WHERE "+condition+")", r.source.Name))
		}
	}
	for owner, conditions := range filters {
		edits = append(edits, filtered(owner, strings.Join(conditions, " AND "))...)
	}
	return build.Apply(m.SQL, edits)
}

// filtered adds a condition to a SELECT.
func filtered(selection *sqltree.Syntax, condition string) []build.Edit {
	insert := func(offset int, text string) build.Edit {
		return build.Edit{At: sqltree.Span{Start: offset, End: offset}, With: text}
	}
	if where := selection.Child("WhereClause"); where != nil {
		own := where.At(0).Span()
		return []build.Edit{
			insert(where.Span().Start+len("WHERE"), " "+condition+" AND ("),
			insert(max(own.End, where.Span().End), ")"),
		}
	}
	return []build.Edit{insert(selection.Child("FromClause").Span().End, " WHERE "+condition)}
}

func bound(r reference, column string, values partition.Set) string {
	if !r.source.Sharded() {
		return r.source.Partitioning.Condition(column, values)
	}
	var terms []string
	suffixes := r.source.Parts.IDs()
	unwanted := func(id inputs.PartID) bool { return r.mapping == nil || !values.Overlaps(r.mapping.Shard(string(id))) }
	for len(suffixes) > 0 {
		n := slices.IndexFunc(suffixes, unwanted)
		if n < 0 {
			n = len(suffixes)
		}
		if n > 0 {
			first, last := sqltext.QuoteString(string(suffixes[0])), sqltext.QuoteString(string(suffixes[n-1]))
			terms = append(terms, fmt.Sprintf("%s BETWEEN %s AND %s", column, first, last))
		}
		suffixes = suffixes[max(n, 1):]
	}
	if terms == nil {
		return column + " < ''"
	}
	return "(" + strings.Join(terms, " OR ") + ")"
}
