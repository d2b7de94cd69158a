package plan

import (
	"fmt"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/ledger"
	"tidemark/internal/sql/build"
)

// Successor is a table that is built aside, and takes another's place only once it is whole and has passed its checks.
// It stands in the same dataset, and so has the same readers, key and default expiry.
type Successor struct {
	Target catalog.Name
	Aside  catalog.Name
	// Old is what stands under the target's name, or nil.
	Old *catalog.Table
	// Alike is set if Old is a table with the successor's partitioning and clustering, so that readers see no gap.
	Alike bool
	// Options is an OPTIONS clause for the copy, or "".
	Options string
	// Record, if set, is stored before the table is replaced, and must be true of the old table and the new.
	Record string

	ledger *ledger.Ledger
}

// Succeed names the successor of a table. The ledger may be nil.
func Succeed(target catalog.Name, old *catalog.Table, l *ledger.Ledger) Successor {
	s := Successor{Target: target, Aside: AsideName(target, ""), Old: old, ledger: l}
	if l != nil {
		s.Aside = AsideName(target, l.Token)
	}
	return s
}

// AsideName has the table's name last, so that no wildcard over its shards takes the successor for one.
func AsideName(target catalog.Name, token string) catalog.Name {
	target.Object = "tidemark_new_" + token + "_" + target.Object
	return target
}

// Publish returns a script, under a lease, that runs the statements which build the successor, puts
// it in place, and runs some more.
func (s Successor) Publish(building, after diag.Text) Script {
	statements := []diag.Text{building}
	if s.ledger != nil && s.Record != "" {
		statements = append(statements, diag.Plain(s.ledger.RecordUnderLease()))
	}
	if s.Old == nil || s.Alike { // a copy is free and atomic
		statements = append(statements, Copy(s.Aside, s.Target, s.Options), Drop(catalog.BaseTable, s.Aside))
	} else {
		rename := "ALTER TABLE " + s.Aside.SQL() + " RENAME TO " + catalog.Name{Object: s.Target.Object}.SQL()
		statements = append(statements, Drop(s.Old.Kind, s.Target), diag.Plain(rename))
	}
	sql := build.Script(append(statements, after)...)
	return Script{Heading: Heading{SQL: sql}, record: s.Record}.Under(s.ledger)
}

const lostRows = `SELECT ERROR(REPLACE(%s, '<n>', CAST(SUM(surplus) AS STRING)))
FROM (
  SELECT SUM(side) AS surplus FROM (
    SELECT TO_JSON_STRING(tidemark_row) AS content, 1 AS side FROM %s AS tidemark_row%s
    UNION ALL
    SELECT TO_JSON_STRING(tidemark_row), -1 FROM %s AS tidemark_row%[3]s)
  GROUP BY content)
WHERE surplus > 0 HAVING COUNT(*) > 0`

// KeepsEveryRow returns a statement that fails unless the successor has all rows of the old table, which is Alike.
func (s Successor) KeepsEveryRow() diag.Text {
	message := "It was not rebuilt: it has kept its history so far, and its query does not give <n> of its rows. " +
		"To keep them, put its type and settings back, or give it strategy: window with history: keep " +
		"and use tidemark adopt. To replace them, run it with --full-refresh, which takes a snapshot"
	return diag.Plain(fmt.Sprintf(lostRows,
		sqltext.QuoteString(message), s.Target.SQL(), EveryPartition(s.Old), s.Aside.SQL()))
}

// EveryPartition writes a WHERE clause that leaves out no row of a table, and yet satisfies a required filter.
func EveryPartition(table *catalog.Table) string {
	if table.Partitioning == nil {
		return ""
	}
	return fmt.Sprintf("\nWHERE %s IS NULL OR %[1]s IS NOT NULL", sqltext.Ident(table.Partitioning.Column))
}

// Copy writes the statement that replaces a table by a copy of another, given an OPTIONS clause or "".
func Copy(from, to catalog.Name, options string) diag.Text {
	return diag.Plain("CREATE OR REPLACE TABLE " + to.SQL() + " COPY " + from.SQL() + options)
}

// Drop writes the statement that drops a table or view, if it exists.
func Drop(kind catalog.Kind, name catalog.Name) diag.Text {
	return diag.Plain("DROP " + kind.Keyword() + " IF EXISTS " + name.SQL())
}
