// Package archive plans the upkeep of a table that outlives its sources: which of their rows to read again,
// how the table's schema follows theirs, and the SQL that upserts them. Package run carries the plan out.
package archive

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/engine/ledger"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

// State is what the warehouse holds for an archive, just before it is updated.
type State struct {
	Dataset      *catalog.Dataset // nil if it does not exist
	Table        *catalog.Table   // nil if it does not exist
	Ledger       *ledger.Ledger   // as read
	StateDataset string
	Now          time.Time
}

// Update is one run of one archive.
type Update struct {
	// Plan has the steps that prepare the table, and then those of the Upserts.
	plan.Plan

	Upserts []*Upsert
	Record  *Record

	action   *graph.Action
	failures diag.List
}

// Preparation returns the steps that must succeed before any source is copied.
func (u *Update) Preparation() []plan.Step { return u.Steps[:len(u.Steps)-len(u.Upserts)] }

// Plan looks at the sources and plans an update. A source that cannot be read, or does not
// fit, is left out and noted in Failure; an error means that nothing can be done.
func Plan(ctx context.Context, w warehouse.Warehouse, action *graph.Action, state State) (*Update, error) {
	if err := checkTable(action, state); err != nil {
		return nil, err
	}
	u := &Update{action: action, Record: readRecord(action.Archive, state.Table, state.Ledger)}
	u.Warnings = expiryWarnings(action, state.Table)
	sources := u.describe(ctx, w)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, s := range sources {
		if warning := u.Record.Gap(s.Source, s.retention, state.Now); warning != nil {
			u.Warnings = append(u.Warnings, warning)
		}
	}
	sources = slices.DeleteFunc(sources, func(s *source) bool { return s.all == nil })
	if err := u.checkChoice(sources, state.Table); err != nil {
		return nil, err
	}
	union, sources := u.unite(sources, state)
	if len(sources) == 0 {
		return u, nil
	}
	table, err := u.prepare(union, state)
	if err != nil {
		return nil, err
	}
	for _, s := range sources {
		upsert := u.newUpsert(s, table, state)
		u.Upserts, u.Steps = append(u.Upserts, upsert), append(u.Steps, upsert.Step)
	}
	return u, nil
}

func checkTable(action *graph.Action, state State) error {
	a, name := action.Archive, plan.Name(action.Target)
	if d := state.Dataset; d != nil && a.Region != "" && !strings.EqualFold(d.Location, a.Region) {
		return diag.New(action.Range, "%s is in %s, and cannot take the jobs of the region %s", d.Name, d.Location, a.Region).
			Note("why", "A BigQuery job reads and writes in one location only.").Note("fix", "name a table in a dataset of that region.")
	}
	if state.Table == nil {
		return nil
	}
	if !state.Table.Kind.Writable() {
		return diag.New(action.Range, "%s exists and is of type %s, so it cannot be an archive", name, state.Table.Kind).
			Note("fix", "give the archive another name.")
	}
	for _, column := range a.Identifying() {
		if state.Table.Schema.Index(column) < 0 {
			return diag.New(action.Range, "%s has no column %s, so its rows cannot be matched with the source's", name, column).
				Suggest(column, state.Table.Schema.Names())
		}
	}
	return nil
}

const neverExpires = "OPTIONS (expiration_timestamp = NULL, partition_expiration_days = NULL)"

func expiryWarnings(action *graph.Action, table *catalog.Table) diag.List {
	if table == nil || table.Expires.IsZero() && table.PartitionExpiry == 0 {
		return nil
	}
	return diag.List{diag.Warn(action.Range, "%s is set to expire, whole or by partitions, so BigQuery will delete archived rows", table.Name).
		Note("fix", "unless that is meant, run ALTER TABLE %s SET %s", table.Name.SQL(), neverExpires)}
}

func (u *Update) drift(table *catalog.Table, columns schema.Schema, state State, at diag.Range) plan.Drift {
	d := plan.DriftOf(u.action, table, columns)
	d.Dataset, d.StateDataset, d.At = state.Dataset, state.StateDataset, at
	return d
}

// unite returns a schema with a place for all that the sources have, and the sources that fit it.
func (u *Update) unite(sources []*source, state State) (union schema.Schema, fitting []*source) {
	table := catalog.Table{Name: plan.Name(u.action.Target)}
	if state.Table != nil {
		table = *state.Table
	}
	clock := u.action.Archive.TimeColumn
	for _, s := range sources {
		if table.Schema == nil {
			table.Schema = schema.Field{Type: schema.StructOf(s.chosen...)}.Bare().Type.Fields
		}
		drift := u.drift(&table, s.chosen, state, s.At)
		changes := drift.Changes()
		for i, c := range changes { // rows are found by their time, so that is never converted
			if c.Kind == schema.Narrowed && strings.EqualFold(c.Path.String(), clock) {
				changes[i].Kind = schema.Incompatible
			}
		}
		if err := drift.Refusal(changes); err != nil {
			u.Fail(s.Source, diag.From(err))
			continue
		}
		table.Schema = table.Schema.Apply(changes.Of(schema.Added, schema.Widened, schema.Relaxed))
		fitting = append(fitting, s)
	}
	return table.Schema, fitting
}

// prepare adds the steps that create or change the table, and returns it as they leave it.
func (u *Update) prepare(union schema.Schema, state State) (*catalog.Table, error) {
	a, name := u.action.Archive, plan.Name(u.action.Target)
	u.Method = plan.Merge
	if state.Table != nil {
		u.Reason = "each source is read from where its last run ended, less the lookback"
		if len(u.Record.Sources) == 0 {
			u.Reason = "no earlier run is on record for this table and these settings, so all that the sources hold is read"
		}
		fit, err := u.drift(state.Table, union, state, u.action.Range).Follow()
		if err != nil {
			return nil, err
		}
		u.Steps = fit.Steps
		return fit.Table, nil
	}

	u.Reason = "the archive does not exist yet, so all that the sources hold is copied"
	table := &catalog.Table{Name: name, Kind: catalog.BaseTable, Schema: union, Partitioning: new(daily(union, a.TimeColumn)), Clustering: a.ClusterBy}
	for _, column := range a.ClusterBy {
		if union.Index(column) < 0 {
			return nil, diag.New(u.action.Range, "%s cannot be clustered by %s: its sources have no such column", name, column).Suggest(column, union.Names())
		}
	}
	// The options set aside the dataset's defaults.
	sql := "CREATE TABLE IF NOT EXISTS " + name.SQL() + " " + plan.Definition(table) + "\n" + neverExpires + ";"
	u.Steps = []plan.Step{{Purpose: fmt.Sprintf("create the archive, with %d columns", len(union)), Notable: true, SQL: diag.Plain(sql)}}
	return table, nil
}

// Fail notes that a source has not been archived, and why.
func (u *Update) Fail(source graph.Source, why *diag.Diagnostic) {
	why.Message = source.String() + ": " + why.Message
	u.failures = append(u.failures, why)
}

// Failure returns one diagnostic for all the sources that have failed, or nil.
func (u *Update) Failure() error {
	if len(u.failures) == 0 {
		return nil
	}
	first := *u.failures[0]
	for _, other := range u.failures[1:] {
		first.Note("also", "%s", other.Message)
	}
	if len(u.action.Archive.Sources) > len(u.failures) {
		first.Note("note", "This does not hold back the other sources of %s.", u.action.Target)
	}
	return &first
}
