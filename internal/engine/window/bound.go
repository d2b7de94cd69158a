package window

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

// Query returns the model's query, made to yield just the rows in a range, and to read only what they need.
func (t *Table) Query(rows partition.Set) diag.Text {
	query := t.reading(func(r reference) partition.Set { return r.needs(rows) })
	if rows.Covers(partition.All()) {
		return query
	}
	return around("SELECT * FROM (\n", query, "\n) WHERE "+t.condition(rows)) // inputs that are cut short give wrong rows outside the range
}

func (m *Model) condition(rows partition.Set) string {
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
	// A shard whose name spells no date is always read: if the query does not leave it out, it must fail as the full one would.
	needed.Null = needed.Null || r.source.sharded() && r.source.declared == nil
	return needed
}

// reading returns the query with each reference bounded to the values that a function gives.
func (t *Table) reading(values func(reference) partition.Set) diag.Text {
	var edits []edit
	filters := map[*sqltree.Syntax][]string{}
	for _, r := range t.references {
		set := values(r)
		if set.Covers(partition.All()) && (!r.source.RequirePartitionFilter || r.source.sharded()) {
			continue
		}
		column := sqltext.Ident(r.source.key())
		if r.pseudo && r.alias != "" {
			column = sqltext.QuoteIdent(r.alias) + "." + column
		}
		condition := t.bound(r, column, set)
		if r.pseudo {
			filters[r.owner] = append(filters[r.owner], condition)
		} else {
			edits = append(edits, r.replacedBy("(SELECT * FROM "+r.source.Name.SQL()+" WHERE "+condition+")", r.source.Name))
		}
	}
	for owner, conditions := range filters {
		edits = append(edits, filtered(owner, strings.Join(conditions, " AND "))...)
	}
	return apply(t.query, edits)
}

// filtered adds a condition to a SELECT.
func filtered(selection *sqltree.Syntax, condition string) []edit {
	insert := func(offset int, text string) edit { return edit{sqltree.Span{Start: offset, End: offset}, text} }
	if where := selection.Child("WhereClause"); where != nil {
		own := where.At(0).Span()
		return []edit{insert(where.Span().Start+len("WHERE"), " "+condition+" AND ("), insert(max(own.End, where.Span().End), ")")}
	}
	return []edit{insert(selection.Child("FromClause").Span().End, " WHERE "+condition)}
}

func (t *Table) bound(r reference, column string, values partition.Set) string {
	if !r.source.sharded() {
		return r.source.Partitioning.Condition(column, values)
	}
	var terms []string
	suffixes := t.sources[r.source].ids()
	unwanted := func(id PartID) bool { return r.mapping == nil || !values.Overlaps(r.mapping.Shard(string(id))) }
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
