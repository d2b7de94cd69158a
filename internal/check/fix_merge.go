package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/prune"
	"tidemark/internal/sql/sqltree"
)

// boundMerge bounds the target of a MERGE. Any bound that it adds follows from the key, so it hides no match.
func (s *script) boundMerge(r read) []Edit {
	merge, n := r.part.Tree.(*sqltree.Merge), s.syntax(r.part)
	w, column := write{r.part, n, n.Child("TableSubquery", "TablePathExpression")}, r.scan.Table.Partitioning.Column
	if s.generated(r.part) {
		config := s.config()
		if config == nil || !merges(config) || hasFilter(config) || !hasKey(config, column) {
			return nil
		}
		if least := s.lowerLimit(w, merge, column); least != "" {
			return s.configure("partitionBy", "updatePartitionFilter", sqltext.Ident(column)+" >= "+least)
		}
		return nil
	}
	if edits := s.hoist(r); edits != nil {
		return edits
	}
	key, target, source := partitionKey(w, merge)
	if key == nil {
		return nil
	}
	at, ok := s.editable(key.Span())
	fits := func(sql string) bool { return s.inSQL(at) || !strings.Contains(sql, "`") } // it would end a template
	if _, shared := s.inTwin(at); !ok || shared || !s.sameString(at) || !fits(key.Text) {
		return nil
	}
	if least := s.lowerLimit(w, merge, lastName(source)); least != "" && fits(least) {
		return []Edit{after(at, " AND "+target.Text+" >= "+s.quoted(at, least))}
	}
	taken := s.takenNames()
	first, last := taken.New("first_"+stemOf(r)), taken.New("last_"+stemOf(r))
	edits := s.stage(w, merge, source, taken.New("new_rows"), first, last)
	if edits == nil {
		return nil
	}
	return append(edits, after(at, fmt.Sprintf(" AND %s BETWEEN %s AND %s", target.Text, first, last)))
}

// partitionKey finds the conjunct of ON that equates the target's partition column with a column of the source, of
// the same type, and its two sides.
func partitionKey(w write, merge *sqltree.Merge) (key, target, source *sqltree.Syntax) {
	for _, conjunct := range sqltree.Conjuncts(merge.On) {
		call, ok := conjunct.(*sqltree.Call)
		if !ok || call.Name != "$equal" {
			continue
		}
		key = w.syntax.Find(call.At)
		for i := range 2 {
			own, isOwn := call.Args[i].(*sqltree.ColumnRef)
			other, isOther := call.Args[1-i].(*sqltree.ColumnRef)
			if isOwn && isOther && key.At(0).Is("PathExpression") && key.At(1).Is("PathExpression") &&
				slices.Contains(merge.Target.Output, own.Column) &&
				slices.Contains(merge.Using.Columns(), other.Column) &&
				strings.EqualFold(own.Column.Name, merge.Target.Table.Partitioning.Column) {
				return key, key.At(i), key.At(1 - i)
			}
		}
	}
	return nil, nil, nil
}

// lowerLimit spells a value that no new row's column is below, and that means the same in ON, or returns "".
func (s *script) lowerLimit(w write, merge *sqltree.Merge, column string) string {
	hiding := props.Names{} // a column wins over a variable, in the query or in ON
	hiding.AddColumns(merge)
	for n := range w.syntax.All() {
		if n.Is("Alias") {
			hiding[lastName(n)] = true
		}
	}
	for _, l := range s.written(w, column).limits {
		value, ok := s.text.Verbatim(l.value.Offset, l.value.Span().End)
		if !ok || value.Text() != l.value.Text || !w.part.SQL.Span().Holds(l.value.Span()) || !l.isLower() || l.moved ||
			l.value.Has("Query") || props.Volatile(merge) || l.precise && w.part.LocalZone ||
			strings.ContainsAny(l.value.Text, "#\n") || strings.Contains(l.value.Text, "--") {
			continue
		}
		if l.value.Any(func(n *sqltree.Syntax) bool {
			return variable(n, w.part) != nil && hiding[strings.ToLower(n.Path[0])]
		}) {
			continue
		}
		switch kind := merge.Target.Table.Partitioning.Kind; {
		case l.dated && kind != schema.Date:
			return fmt.Sprintf("%s(%s)", kind, l.value.Text)
		case l.precise && !l.dated && l.value.Is("StringLiteral") && l.point.anchor == "":
			return l.point.at.Format("'" + time.DateOnly + "'")
		case l.precise && !l.dated:
			return "DATE(" + l.value.Text + ")"
		}
		return l.value.Text
	}
	return ""
}

// stage reads the source of a MERGE once, into a temporary table, and sets two variables to the range of a column
// there. Reading the source twice would not do: a row that arrived in between could have a match outside the range.
func (s *script) stage(w write, merge *sqltree.Merge, column *sqltree.Syntax, staged, first, last string) []Edit {
	source, alias := w.source.At(0), w.source.Child("Alias")
	if props.PreludeObstacle(w.part) != "" || s.checker.viewQueries.SharesClock(merge.Using, merge) ||
		len(w.source.Children) > 2 || len(w.source.Children) == 2 && alias == nil || s.needsSourceAsItIs(w, merge) {
		return nil
	}
	whole, ok := s.editable(w.source.Span())
	inner, isWritten := s.editable(source.Span())
	if !ok || !isWritten || !s.sameString(whole) {
		return nil
	}
	query := inner.Text()
	if source.Is("PathExpression") {
		used := mapped(usedColumns(merge), func(c *sqltree.Column) string { return sqltext.Ident(c.Name) })
		query = "SELECT " + strings.Join(used, ", ") + " FROM " + query
	} else if !source.Is("Query") {
		return nil
	}
	set := func(name, function string) string {
		return fmt.Sprintf("SET %s = (SELECT %s(%s) FROM %s);", name, function, sqltext.Ident(lastName(column)), staged)
	}
	edits := s.addPrelude(w.part, whole,
		fmt.Sprintf("DECLARE %s, %s %s;", first, last, merge.Target.Table.Partitioning.Kind),
		"CREATE TEMP TABLE "+staged+" AS "+query+";", set(first, "MIN"), set(last, "MAX"))
	if edits == nil {
		return nil
	}
	if name := aliasOf(w.source); name != "" {
		staged += " AS " + sqltext.Ident(name)
	}
	return append(edits, replaceByName(whole, staged))
}

// needsSourceAsItIs reports whether storing the source would read or compute more of it than the MERGE does, or
// change a value: a table keeps no NULL array, and has no pseudocolumns.
func (s *script) needsSourceAsItIs(w write, merge *sqltree.Merge) bool {
	used := usedColumns(merge)
	_, isTable := merge.Using.(*sqltree.TableScan)
	unused := func(c sqltree.Computed) bool {
		return slices.Contains(merge.Using.Columns(), c.Column) && !slices.Contains(used, c.Column)
	}
	for n := range sqltree.All(merge.Using) {
		if project, ok := n.(*sqltree.Project); ok && slices.ContainsFunc(project.Computed, unused) {
			return true
		}
	}
	return slices.ContainsFunc(used, func(c *sqltree.Column) bool {
		return strings.HasPrefix(strings.ToUpper(c.Name), "_PARTITION") || c.Name == sqltree.TableSuffix ||
			!isTable && c.Type.Contains(schema.Array)
	}) || slices.ContainsFunc(s.reads, func(r read) bool {
		return w.source.Span().Holds(r.place) && r.Verdict == prune.Bounded && !w.source.Span().Holds(r.At)
	})
}

// usedColumns lists the columns of its source that a MERGE reads.
func usedColumns(merge *sqltree.Merge) []*sqltree.Column {
	used := map[*sqltree.Column]bool{}
	for _, child := range sqltree.Children(merge) {
		for n := range sqltree.All(child) {
			if ref, ok := n.(*sqltree.ColumnRef); ok && child != sqltree.Node(merge.Using) {
				used[ref.Column] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(merge.Using.Columns()), func(c *sqltree.Column) bool { return !used[c] })
}
