package lower

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse/local/dialect"
)

// Every change to a table is lowered to a SELECT of the rows to remove and the rows to add. Its
// columns are RowID, Action, and the new row's values, named by dialect.Field.
const (
	// RowID identifies the row of the target to remove. It is NULL for an insertion.
	RowID = "row_id"
	// Action is one of Inserts, Updates and Deletes.
	Action = "action"
)

// The values of Action.
const (
	Inserts = "'insert'"
	Updates = "'update'"
	Deletes = "'delete'"
)

// Rows returns a SELECT of a query's result, with its columns named by dialect.Field.
func (l *Lowerer) Rows(b sqltree.Branch) string {
	r := l.scan(b.Scan)
	return r.selecting(numbered(names(b.Columns))) + orderBy(r.sorted())
}

func numbered(values []string) []string {
	items := make([]string, len(values))
	for i, sql := range values {
		items[i] = as(sql, dialect.Field(i))
	}
	return items
}

// Insert returns a SELECT of the new rows' values alone.
func (l *Lowerer) Insert(n *sqltree.Insert) string {
	if n.Query != nil {
		r := l.scan(n.Query)
		return r.selecting(numbered(mapped(n.Values[0], l.Expr))) + orderBy(r.sorted())
	}
	return values(mapped(n.Values, func(row []sqltree.Expr) []string { return mapped(row, l.Expr) }),
		positions(len(n.Values[0])))
}

// Delete returns a SELECT of the changes, without values.
func (l *Lowerer) Delete(n *sqltree.Delete) string {
	return l.table(n.Target, RowID).filtered(l.conditions(n.Where)...).selecting([]string{RowID, as(Deletes, Action)})
}

// Update returns a SELECT of the changes.
func (l *Lowerer) Update(n *sqltree.Update) string {
	r := l.table(n.Target, RowID)
	if n.From != nil {
		r = l.join(sqltree.InnerJoin, r, l.scan(n.From), nil)
	}
	return r.filtered(l.conditions(n.Where)...).selecting(
		append([]string{RowID, as(Updates, Action)}, numbered(l.updated(n.Target, n.Set))...))
}

// storedColumns lists the target's columns and its _PARTITIONTIME.
func storedColumns(target *sqltree.TableScan) []*sqltree.Column {
	return slices.DeleteFunc(slices.Clone(target.Output), func(c *sqltree.Column) bool {
		return c.Name == sqltree.PartitionDate
	})
}

func (l *Lowerer) updated(target *sqltree.TableScan, set []sqltree.Assignment) []string {
	return mapped(storedColumns(target), func(c *sqltree.Column) string {
		return l.assigned(name(c), c.Type, slices.DeleteFunc(slices.Clone(set), func(a sqltree.Assignment) bool {
			return a.Column != c
		}), 0)
	})
}

// assigned returns a value after the assignments to it, or to fields at the given depth inside it.
func (l *Lowerer) assigned(old string, t schema.Type, set []sqltree.Assignment, depth int) string {
	switch {
	case len(set) == 0:
		return old
	case len(set[0].Path) == depth:
		return l.Expr(set[0].Value)
	}
	fields := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		inside := slices.DeleteFunc(slices.Clone(set), func(a sqltree.Assignment) bool { return a.Path[depth] != i })
		fields[i] = l.assigned(dialect.GetField(old, i), f.Type, inside, depth+1)
	}
	null := l.Fail(dialect.String("Cannot set field of NULL "+t.String()), t, set[0].Value.Span().Start)
	return fmt.Sprintf("CASE WHEN %s IS NULL THEN %s ELSE %s END", old, null, dialect.MakeStruct(fields...))
}

// Merge returns a SELECT of the changes. A row that it inserts without a _PARTITIONTIME has arrival as that.
func (l *Lowerer) Merge(n *sqltree.Merge, arrival string) string {
	const inSource, clause = "in_source", "clause"
	matches := map[sqltree.Match]string{
		sqltree.Matched:            RowID + " IS NOT NULL AND " + inSource,
		sqltree.NotMatchedByTarget: RowID + " IS NULL",
		sqltree.NotMatchedBySource: inSource + " IS NULL",
	}
	var choices, actions []string
	values := make([][]string, len(storedColumns(n.Target))) // by column, then by clause
	for i, c := range n.Clauses {
		l.branch = branch{conditional: true, taken: guard(matches[c.Match])}
		choices = append(choices, fmt.Sprintf("WHEN CASE WHEN %s THEN %s END THEN %d",
			matches[c.Match], conjunction(l.conditions(c.Condition)), i))
		action, row := Deletes, make([]string, len(values))
		l.branch = branch{conditional: true, taken: guard(fmt.Sprintf("%s = %d", clause, i))}
		switch {
		case c.Values != nil:
			action, row = Inserts, append(mapped(c.Values, l.Expr), arrival)
		case len(c.Set) > 0:
			action, row = Updates, l.updated(n.Target, c.Set)
		}
		l.branch, actions = branch{}, append(actions, action)
		for column := range values {
			values[column] = append(values[column], row[column])
		}
	}
	joined := l.mergeJoin(n, l.table(n.Target, RowID), l.scan(n.Using).extended(as("true", inSource)))
	chosen := joined.extended(as("CASE "+strings.Join(choices, " ")+" END", clause)).filtered(clause + " IS NOT NULL")
	byClause := func(results []string) string { return choose(clause, results) }
	return chosen.selecting(
		append([]string{RowID, as(byClause(actions), Action)}, numbered(mapped(values, byClause))...))
}

func (l *Lowerer) mergeJoin(n *sqltree.Merge, target, source relation) relation {
	if on, known := l.Constant(n.On); known && on == value.Bool(false) {
		return subquery(target.item() + " UNION ALL BY NAME " + source.item())
	}
	has := func(m sqltree.Match) bool {
		return slices.ContainsFunc(n.Clauses, func(c sqltree.MergeClause) bool { return c.Match == m })
	}
	kind := sqltree.InnerJoin
	switch bySource, byTarget := has(sqltree.NotMatchedBySource), has(sqltree.NotMatchedByTarget); {
	case bySource && byTarget:
		kind = sqltree.FullJoin
	case bySource:
		kind = sqltree.LeftJoin
	case byTarget:
		kind = sqltree.RightJoin
	}
	return l.join(kind, target, source, n.On)
}

// choose returns the result at a position that a column gives. An empty result is never needed.
func choose(position string, results []string) string {
	var cases strings.Builder
	needed := ""
	for i, sql := range results {
		if sql != "" {
			fmt.Fprintf(&cases, " WHEN %d THEN %s", i, sql)
			needed = sql
		}
	}
	switch {
	case needed == "":
		return "NULL"
	case !strings.Contains(needed, "(") && !slices.ContainsFunc(results, func(sql string) bool {
		return sql != "" && sql != needed
	}):
		return needed // a bare column, which cannot fail
	}
	return "CASE " + position + cases.String() + " END"
}
