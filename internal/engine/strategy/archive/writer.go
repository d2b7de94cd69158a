package archive

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/migrate"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
)

// writer writes the SQL of an upsert. The source's rows are staged once, since it may change while it is read.
type writer struct {
	*graph.Archive

	source *source
	fit    migrate.Fit
	window window
	kind   schema.Kind // of the time column
}

// The aliases of a row of the source or the stage, and of one of the archive.
const fresh, stored = "tidemark_new", "tidemark_old"

// clock is the time column, of the given row if that is not "".
func (w writer) clock(row string) string {
	return strings.TrimPrefix(row+"."+sqltext.QuoteIdent(w.TimeColumn), ".")
}

func (w writer) midnight(date value.Date) string {
	text := value.Text(date)
	if w.kind == schema.Timestamp {
		text += " 00:00:00+00"
	}
	return string(w.kind) + " " + sqltext.QuoteString(text)
}

func (w writer) open(row string) string { return w.clock(row) + " >= " + w.midnight(w.window.since) }

// inWindow adds the window's earlier days to a condition, and the rows that have no time.
func (w writer) inWindow(row, recent string) string {
	conditions, days := []string{recent}, w.window.earlier
	for len(days) > 0 {
		n := 1
		for n < len(days) && days[n] == days[n-1]+1 {
			n++
		}
		conditions = append(conditions,
			fmt.Sprintf("%s >= %s AND %[1]s < %[3]s", w.clock(row), w.midnight(days[0]), w.midnight(days[n-1]+1)))
		days = days[n:]
	}
	if w.Region == "" {
		conditions = append(conditions, w.clock(row)+" IS NULL")
	}
	return "(" + strings.Join(conditions, " OR ") + ")"
}

func (w writer) read() diag.Text {
	columns := make([]string, len(w.source.chosen))
	for i, column := range w.source.chosen {
		name := sqltext.QuoteIdent(column.Name)
		columns[i] = name
		part := schema.Convert(fresh+"."+name, w.source.all.Find(schema.Path{column.Name}).Type, column.Type)
		if part != fresh+"."+name {
			columns[i] = part + " AS " + name
		}
	}
	var b diag.Builder
	b.Plain("SELECT " + strings.Join(columns, ", ") + ",\n  (")
	if w.Unfinished.IsBlank() {
		b.Plain("FALSE")
	} else {
		b.Append(w.Unfinished)
		if w.Region == "" { // the user's text may end in a comment
			b.Plain("\n  ")
		}
	}
	b.Plain(") IS TRUE AS tidemark_unfinished\nFROM " + plan.Name(w.source.Target).SQL() + " AS " + fresh + "\nWHERE " +
		w.inWindow("", w.open("")))
	return b.Text()
}

// describeKey is the SQL of a text such as (id = 7).
func (w writer) describeKey(row string) string {
	labels := make([]string, len(w.Key))
	for i, name := range w.Key {
		labels[i] = strings.ReplaceAll(name, "%", "%%") + " = %T"
	}
	return "FORMAT(" + sqltext.QuoteString("("+strings.Join(labels, ", ")+")") + ", " +
		sqltext.EachIdent(row+".%s", w.Key, ", ") + ")"
}

func (w writer) checkKeys() string {
	return fmt.Sprintf("SELECT ERROR('the key ' || %s || IF(COUNT(*) > 1, ' is repeated', ' has a NULL') || ', "+
		"so none of its rows were archived')\n"+
		"FROM tidemark_rows AS %s GROUP BY %s\nHAVING COUNT(*) > 1 OR %s LIMIT 1",
		w.describeKey(fresh), fresh, w.freshKey(), sqltext.EachIdent(fresh+".%s IS NULL", w.Key, " OR "))
}

func (w writer) findRange() string {
	return fmt.Sprintf("SET (tidemark_first, tidemark_last) = (SELECT AS STRUCT MIN(%s), "+
		"MAX(%[1]s) FROM tidemark_rows WHERE %s)", w.clock(""), w.open(""))
}

// matches is the condition that two rows are one, bounded so that only the partitions of the staged rows are read.
func (w writer) matches() string {
	return w.sameKey() + "\n  AND " + w.staged()
}

func (w writer) sameKey() string {
	return sqltext.EachIdent(stored+".%s = "+fresh+".%s", w.Key, " AND ")
}

func (w writer) freshKey() string { return sqltext.EachIdent(fresh+".%s", w.Key, ", ") }

func (w writer) staged() string {
	return w.inWindow(stored, w.clock(stored)+" BETWEEN tidemark_first AND tidemark_last")
}

func (w writer) merge() string {
	columns := w.fit.Columns()
	var moved string
	if !slices.ContainsFunc(w.Key, func(name string) bool { return strings.EqualFold(name, w.TimeColumn) }) {
		complaint := sqltext.QuoteString(" is archived with another " + w.TimeColumn +
			": that has changed, or two rows share the key")
		moved = fmt.Sprintf("WHEN MATCHED AND %s IS DISTINCT FROM %s THEN\n"+
			"  UPDATE SET %s = ERROR('the key ' || %s || %s)\n",
			w.clock(stored), w.clock(fresh), w.clock(""), w.describeKey(fresh), complaint)
	}
	return fmt.Sprintf("MERGE %s AS %s\nUSING (\n%s\n) AS %s\nON %s\n%sWHEN MATCHED THEN\n  UPDATE SET %s\n"+
		"WHEN NOT MATCHED THEN\n  INSERT (%s) VALUES (%s)",
		w.fit.Table.Name.SQL(), stored, w.converted(), fresh, w.matches(), moved,
		sqltext.EachIdent("%s = "+fresh+".%s", columns, ", "), sqltext.IdentList(columns),
		sqltext.EachIdent(fresh+".%s", columns, ", "))
}

// converted selects the staged rows with the archive's types. A record takes what the source no longer has from the
// archived row. That is joined here, because BigQuery allows no correlated subquery in the clauses of a MERGE.
func (w writer) converted() string {
	var replacements []string
	join := ""
	for _, from := range w.source.chosen {
		name, to := sqltext.QuoteIdent(from.Name), w.fit.Table.Schema.Find(schema.Path{from.Name})
		if sql := schema.Overlay(fresh+"."+name, stored+"."+name, from.Type, to.Type); sql != fresh+"."+name {
			replacements = append(replacements, sql+" AS "+name)
		}
		if schema.Lacks(from.Type, to.Type) { // a table that was kept by hand may hold a key twice
			join = fmt.Sprintf("\nLEFT JOIN (SELECT * FROM %s AS %s WHERE %s) AS %[2]s\nON %[4]s\n"+
				"QUALIFY ROW_NUMBER() OVER (PARTITION BY %[5]s) = 1",
				w.fit.Table.Name.SQL(), stored, w.staged(), w.sameKey(), w.freshKey())
		}
	}
	if replacements == nil {
		return "SELECT * FROM tidemark_rows"
	}
	return "SELECT " + fresh + ".* REPLACE (" + strings.Join(replacements, ", ") + ")\nFROM tidemark_rows AS " +
		fresh + join
}

// summary has a row for each day: its newest time, and whether any of its rows is unfinished.
func (w writer) summary() string {
	return fmt.Sprintf("SELECT TIMESTAMP(MAX(%s)), LOGICAL_OR(tidemark_unfinished) FROM tidemark_rows GROUP "+
		"BY DATE(%[1]s)", w.clock(""))
}
