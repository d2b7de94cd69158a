package plan

import (
	"fmt"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/ledger"
	"tidemark/internal/sql/build"
)

// Successor is a table that is built aside, and takes another's place only once it is whole and has passed its checks.
// It stands in the same dataset, and so has the same readers and default expiry.
type Successor struct {
	Target catalog.Name
	Aside  catalog.Name
	// Old is what stands under the target's name, or nil.
	Old *catalog.Table
	// Alike is set if Old is a table with the successor's partitioning and clustering, so that readers see no gap.
	Alike bool
	// Options are those of the successor and its copy that neither takes from elsewhere. They begin as Old's key.
	Options TableOptions
	// Record, if set, is stored before the table is replaced, and must be true of the old table and the new.
	Record string

	ledger *ledger.Ledger
}

// Succeed names the successor of a table. The ledger may be nil.
func Succeed(target catalog.Name, old *catalog.Table, l *ledger.Ledger) Successor {
	s := Successor{Target: target, Aside: AsideName(target, ""), Old: old, Options: KeyedAs(old), ledger: l}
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
// it in place with the old table's grants, and runs some more.
func (s Successor) Publish(building, after diag.Text) Script {
	// If the account may not grant, it fails on the successor, while the table still stands.
	statements := []diag.Text{building, s.grants(s.Aside)}
	if s.ledger != nil && s.Record != "" {
		statements = append(statements, diag.Plain(s.ledger.RecordUnderLease()))
	}
	if s.Old == nil || s.Alike { // a copy is free and atomic
		statements = append(statements,
			Copy(s.Aside, s.Target, s.Options), s.grants(s.Target), Drop(catalog.BaseTable, s.Aside))
	} else {
		rename := "ALTER TABLE " + s.Aside.SQL() + " RENAME TO " + catalog.Name{Object: s.Target.Object}.SQL()
		statements = append(statements, Drop(s.Old.Kind, s.Target), diag.Plain(rename), s.grants(s.Target))
	}
	sql := build.Script(append(statements, after)...)
	return Script{Heading: Heading{SQL: sql}, record: s.Record}.Under(s.ledger)
}

func (s Successor) grants(on catalog.Name) diag.Text {
	if s.Old == nil || s.Old.Protection == nil {
		return diag.Text{}
	}
	return Grants(s.Old.Protection, on)
}

// Grants writes the statements that give a table some grants.
func Grants(p *catalog.Protection, on catalog.Name) diag.Text {
	var statements []diag.Text
	for _, grant := range p.Grants {
		members := make([]string, len(grant.Members))
		for i, member := range grant.Members {
			members[i] = sqltext.QuoteString(member)
		}
		statements = append(statements, diag.Plain(fmt.Sprintf("GRANT %s ON TABLE %s TO %s",
			sqltext.QuoteIdent(grant.Role), on.SQL(), strings.Join(members, ", "))))
	}
	return build.Script(statements...)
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
		sqltext.QuoteString(message), s.Target.SQL(), s.Old.EveryPartition(), s.Aside.SQL()))
}

// Copy writes the statements that replace a table by a copy of another.
func Copy(from, to catalog.Name, options TableOptions) diag.Text {
	create := "CREATE OR REPLACE TABLE " + to.SQL() + " COPY " + from.SQL() + options.Clause()
	return build.Script(diag.Plain(create), options.Clear(to))
}

// Drop writes the statement that drops a table or view, if it exists.
func Drop(kind catalog.Kind, name catalog.Name) diag.Text {
	return diag.Plain("DROP " + kind.Keyword() + " IF EXISTS " + name.SQL())
}
