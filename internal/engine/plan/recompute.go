package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/ledger"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/sqltree"
)

// Work is what one transaction does to a table with strategy: window.
type Work struct {
	Partitioning partition.Spec
	Range        partition.Set // of the partition column; the union of the pieces'
	Causes       []Cause
	Pieces       []Piece
	// Nothing is the query bounded to no range: it has the columns, and reads no rows.
	Nothing diag.Text
	// Proofs are queries that fail if a declared mapping does not hold.
	Proofs []diag.Text
	// Assertions are the table's inline ones. They are checked on the new rows where that is enough, unless Recheck is set.
	Assertions []*graph.Action
	Recheck    bool
	// Snapshot is set if rows that are replaced might not be had again.
	Snapshot bool
	// KeepHistory is set if --full-refresh would be refused, and so is no way out of a change.
	KeepHistory bool
}

// Piece is a range that one statement may change, with a query that yields just its rows.
type Piece struct {
	Range partition.Set
	Query diag.Text
}

// Cause says why a range is recomputed.
type Cause struct {
	Range  partition.Set
	Reason string
	At     diag.Range // of the SQL that forces a rebuild; may be zero
	Fix    string     // the way to avoid that
}

// Outline returns the script that builds a table from its full query, and where the query stands in it.
func Outline(action *graph.Action, options Options) (diag.Text, sqltree.Span) {
	p := &planner{action: action, target: Name(action.Target), options: options}
	full := action.Table.Full
	pre, create := p.pre(full.Pre), p.create(catalog.BaseTable, p.target, full.Query)
	last, _ := lastToken(bare(full.Query))
	statement := script(pre, diag.Plain("x")).Len() - len("x;") // where one that follows the pre-operations starts
	start := statement + create.Len() - bare(full.Query).Len()
	return script(slices.Concat([]diag.Text{pre, create}, full.Post)...), sqltree.Span{Start: start, End: start + last.End()}
}

// InScope returns a script that runs a table's pre-operations, and then a query.
func InScope(action *graph.Action, options Options, query diag.Text) diag.Text {
	return script(preOperations(action.Table.Full.Pre, options.Set), query)
}

// recompute plans Work on a table with strategy: window.
func (p *planner) recompute() error {
	work, old := p.state.Work, p.state.Table
	p.Method, p.Work, p.Reason = Recompute, work, "its strategy is window"
	if old == nil || old.Kind.IsView() || p.options.FullRefresh {
		p.replace()
		return nil
	}
	if change := p.layoutChange(); change != "" || old.Partitioning.Kind != work.Partitioning.Kind {
		fix := "run this action with --full-refresh. A snapshot is taken first"
		if work.KeepHistory {
			fix = "history: keep refuses --full-refresh. Put the config back, or copy the rows to the new layout yourself and adopt the table"
		}
		return p.errorf("%s cannot be updated: %s", p.target, cmp.Or(change, "the type of its partition column changes")).
			Note("why", "BigQuery changes this only by dropping the table, and readers see the gap.").
			Note("fix", "%s.", fix)
	}
	fit, err := Drift{
		Table: old, Query: p.state.Columns, Mode: SchemaOfWindow, Config: p.action.Table, KeepHistory: work.KeepHistory,
		Dataset: p.state.Dataset, StateDataset: p.options.StateDatasetOrDefault(), At: p.action.Range,
	}.Follow()
	if err != nil {
		return err
	}
	p.Steps, p.Warnings = fit.Steps, fit.Warnings
	if work.Snapshot && len(fit.Steps) == 0 {
		p.snapshot()
	}
	if work.Range.Empty() && !work.Recheck {
		p.Method, p.Reason = Keep, "nothing that it is computed from has changed"
		return nil
	}
	var writes []diag.Text
	for _, piece := range work.Pieces { // the range decides what goes, so a day that has become empty is emptied
		writes = append(writes, format("DELETE FROM %s\nWHERE %s", p.self(), work.condition(piece.Range)), fit.Insert(piece.Query))
	}
	purpose := "replace " + work.Partitioning.Describe(work.Range)
	if work.Range.Empty() {
		purpose = "check the table's assertions"
	}
	trial := work.queries()
	if len(fit.Steps) == 0 {
		trial = slices.Concat(work.Proofs, writes, work.checks(p.target))
	}
	p.commit(purpose, trial, p.transact(p.target, writes))
	return nil
}

// replace builds the table aside and copies it into place, which is free and atomic. CREATE TABLE AS
// could neither fill more than 4,000 partitions, nor keep bad rows from readers.
func (p *planner) replace() {
	work, old := p.state.Work, p.state.Table
	// A run that is killed leaves the table for the next to reuse, which is safe only if it is to be the same.
	shape := sha256.Sum256(fmt.Append(nil, p.create(catalog.BaseTable, p.target, diag.Text{}), p.state.Columns))
	aside := ledger.Beside(p.target, p.options.StateDatasetOrDefault(), fmt.Sprintf("new_%.4x", shape))
	create := p.define("CREATE TABLE IF NOT EXISTS "+aside.SQL(), noRows(work.Nothing))
	fit := Fit{Table: &catalog.Table{Name: aside, Schema: p.state.Columns}}
	writes := []diag.Text{diag.Plain("TRUNCATE TABLE " + aside.SQL())}
	for _, piece := range work.Pieces {
		writes = append(writes, fit.Insert(piece.Query))
	}
	statements := []diag.Text{create, p.transact(aside, writes)}
	if old != nil && (old.Kind.IsView() || p.layoutChange() != "" || old.Partitioning.Kind != work.Partitioning.Kind) {
		statements = append(statements, drop(old.Kind, p.target))
		if old.Kind.Writable() {
			p.snapshot()
		}
	}
	copied := "CREATE OR REPLACE TABLE " + p.target.SQL() + " COPY " + aside.SQL()
	if dataset := p.state.Dataset; dataset != nil && dataset.PartitionExpiry > 0 && p.action.Table.PartitionExpirationDays == 0 {
		copied += " OPTIONS (" + expiryOption + " = " + inDays(dataset.PartitionExpiry) + ")"
	}
	p.Aside = aside
	statements = append(statements, diag.Plain(copied), drop(catalog.BaseTable, aside))
	p.commit("build the table aside, and put it in place", work.queries(), statements...)
}

func (p *planner) transact(table catalog.Name, writes []diag.Text) diag.Text {
	work := p.state.Work
	body := script(slices.Concat(work.Proofs, writes, work.checks(table))...)
	return script(diag.Plain("BEGIN TRANSACTION"), p.claim(), body, diag.Plain("COMMIT TRANSACTION"))
}

// commit adds the step that holds the transaction, between the user's operations.
func (p *planner) commit(purpose string, trial []diag.Text, statements ...diag.Text) {
	full := p.action.Table.Full
	pre := p.pre(full.Pre)
	p.Steps = append(p.Steps, Step{
		Purpose: purpose, Claims: true, Estimated: true,
		SQL:   script(slices.Concat([]diag.Text{pre}, statements, full.Post)...),
		Trial: script(append([]diag.Text{pre}, trial...)...), PartialTrial: slices.ContainsFunc(full.Post, hasCode),
	})
}

// queries lists what the work reads, in a form that a dry run takes though the table is not there.
func (w *Work) queries() []diag.Text {
	queries := slices.Clone(w.Proofs)
	for _, piece := range w.Pieces {
		queries = append(queries, piece.Query)
	}
	return queries
}

func (w *Work) condition(set partition.Set) diag.Text {
	return diag.Plain(w.Partitioning.Condition(sqltext.QuoteIdent(w.Partitioning.Column), set))
}
