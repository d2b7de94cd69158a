package lower

import (
	"slices"
	"strings"

	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse/local/dialect"
)

// relation is a SELECT that still lacks its select list.
type relation struct {
	from  string
	where []string
	// order is the ORDER BY that has been put off until something depends on it. Its columns travel with the rows.
	order []sortKey
	// natural is set when the order is only that of an unnested array: not promised, but relied on.
	natural bool
}

type sortKey struct{ column, sql string }

func sortKeys(keys []sqltree.SortKey) []sortKey {
	return mapped(keys, func(k sqltree.SortKey) sortKey {
		return sortKey{name(k.Column), dialect.SortKey(name(k.Column), k.Column.Type, k.Descending, k.NullsFirst)}
	})
}

func orderBy(keys []sortKey) string {
	if len(keys) == 0 {
		return ""
	}
	return " ORDER BY " + list(mapped(keys, func(k sortKey) string { return k.sql }))
}

// sorted returns the order that the user asked for. Outside a subquery DuckDB keeps a natural order by itself.
func (r relation) sorted() []sortKey {
	if r.natural {
		return nil
	}
	return r.order
}

func (r relation) selecting(items []string) string {
	if len(items) == 0 {
		items = []string{"NULL AS nothing"}
	}
	sql := "SELECT " + list(items) + " FROM " + r.from
	if len(r.where) > 0 {
		sql += " WHERE " + strings.Join(r.where, " AND ")
	}
	return sql
}

func (r relation) filtered(conditions ...string) relation {
	r.where = slices.Concat(r.where, conditions)
	return r
}

// projected returns the relation of some items, in the same order.
func (r relation) projected(items []string) relation {
	return relation{from: "(" + r.selecting(r.withOrder(items)) + ")", order: r.order, natural: r.natural}
}

// extended returns the relation with more columns.
func (r relation) extended(items ...string) relation {
	if len(items) == 0 {
		return r
	}
	return relation{from: "(" + r.selecting(append([]string{"*"}, items...)) + ")", order: r.order, natural: r.natural}
}

// withOrder adds to a select list the columns that the order needs, and drops repeats.
func (r relation) withOrder(items []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(items, mapped(r.order, func(k sortKey) string { return k.column })),
		func(item string) bool {
			repeated := seen[item]
			seen[item] = true
			return repeated
		})
}

// item returns the relation as one item of a FROM clause.
func (r relation) item() string { return "(" + r.selecting([]string{"*"}) + ")" }

func subquery(sql string) relation { return relation{from: "(" + sql + ")"} }
