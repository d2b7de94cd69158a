// Package archive is the strategy for a table that outlives its sources: which of their rows to read again,
// how the table's schema follows theirs, and the SQL that upserts them.
package archive

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/migrate"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/strategy"
)

// Strategy takes archives.
type Strategy struct{}

// Takes implements strategy.Strategy.
func (Strategy) Takes(r strategy.Request) (strategy.LedgerUse, bool) {
	return strategy.TurnAndRecord, r.Action.Archive != nil
}

// Decide implements strategy.Strategy.
func (Strategy) Decide(ctx context.Context, in *inputs.Reader, s strategy.Subject) (strategy.Decision, error) {
	if err := checkTable(s); err != nil {
		return nil, err
	}
	sources := observe(ctx, in, s.Action.Archive)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return decide(s, sources)
}

// update is one run of one archive.
type update struct {
	strategy.Subject
	// Plan has the steps that prepare the table, and then one for each of the upserts.
	plan.Plan

	record   Record
	upserts  []*source
	failures failures
}

// decide plans an update. A source that cannot be read, or does not fit, is left out and
// noted in the plan's Failure; an error means that nothing can be done.
func decide(subject strategy.Subject, sources []*source) (*update, error) {
	u := &update{Subject: subject}
	u.record, u.Warnings = readRecord(subject)
	u.liftExpiry()
	for _, s := range sources {
		if warning := u.record.Gap(s.Source, s.retention, u.Now); warning != nil {
			u.Warnings = append(u.Warnings, warning)
		}
		if err := cmp.Or(s.err, u.checkSource(s)); err != nil {
			u.failures.add(s.Source, u.explain(s.Source, err))
		} else {
			u.upserts = append(u.upserts, s)
		}
	}
	if err := u.checkChoice(u.upserts); err != nil {
		return nil, err
	}
	var union schema.Schema
	union, u.upserts = u.unite(u.upserts)
	u.Failure = u.failures.joined(u.Action)
	if len(u.upserts) == 0 {
		return u, nil
	}
	table, err := u.prepare(union)
	if err != nil {
		return nil, err
	}
	for _, s := range u.upserts {
		u.Steps = append(u.Steps, u.upsert(s, table))
	}
	return u, nil
}

// Emit implements strategy.Decision.
func (u *update) Emit() (*plan.Plan, error) { return &u.Plan, nil }

func checkTable(state strategy.Subject) error {
	action := state.Action
	a, name := action.Archive, state.Name()
	if d := state.Dataset; d != nil && a.Region != "" && !strings.EqualFold(d.Location, a.Region) {
		return diag.New(action.Range, "%s is in %s, and cannot take the jobs of the region %s",
			d.Name, d.Location, a.Region).
			Note("why", "A BigQuery job reads and writes in one location only.").
			Note("fix", "name a table in a dataset of that region.")
	}
	if state.Table == nil {
		return nil
	}
	if !state.Table.Kind.Writable() {
		return diag.New(action.Range, "%s exists and is of type %s, so it cannot be an archive",
			name, state.Table.Kind).
			Note("fix", "give the archive another name.")
	}
	for _, column := range a.Identifying() {
		if state.Table.Schema.Index(column) < 0 {
			return diag.New(action.Range, "%s has no column %s, so its rows cannot be matched with the source's",
				name, column).
				Suggest(column, state.Table.Schema.Names())
		}
	}
	return nil
}

func (u *update) drift(table *catalog.Table, columns schema.Schema, at diag.Range) migrate.Drift {
	d := migrate.DriftOf(u.Subject, columns)
	d.Table, d.At = table, at
	return d
}

// unite returns a schema with a place for all that the sources have, and the sources that fit it.
func (u *update) unite(sources []*source) (union schema.Schema, fitting []*source) {
	table := catalog.Table{Name: plan.Name(u.Action.Target)}
	if u.Table != nil {
		table = *u.Table
	}
	clock := u.Action.Archive.TimeColumn
	for _, s := range sources {
		if table.Schema == nil {
			table.Schema = schema.Field{Type: schema.StructOf(s.chosen...)}.Bare().Type.Fields
		}
		drift := u.drift(&table, s.chosen, s.At)
		changes := drift.Changes()
		for i, c := range changes { // rows are found by their time, so that is never converted
			if c.Kind == schema.Narrowed && strings.EqualFold(c.Path.String(), clock) {
				changes[i].Kind = schema.Incompatible
			}
		}
		if err := drift.Refusal(changes); err != nil {
			u.failures.add(s.Source, diag.From(err))
			continue
		}
		table.Schema = table.Schema.Apply(changes.Of(schema.Added, schema.Widened, schema.Relaxed))
		fitting = append(fitting, s)
	}
	return table.Schema, fitting
}

// prepare adds the steps that create or change the table, and returns it as they leave it.
func (u *update) prepare(union schema.Schema) (*catalog.Table, error) {
	a, name := u.Action.Archive, plan.Name(u.Action.Target)
	u.Method = plan.Merge
	if u.Table != nil {
		u.Reason = "each source is read from where its last run ended, less the lookback"
		if len(u.record.Sources) == 0 {
			u.Reason = "no earlier run is on record for this table and these settings, " +
				"so all that the sources hold is read"
		}
		fit, err := u.drift(u.Table, union, u.Action.Range).Follow()
		if err != nil {
			return nil, err
		}
		u.Steps = append(u.Steps, fit.Steps...)
		return fit.Table, nil
	}

	u.Reason = "the archive does not exist yet, so all that the sources hold is copied"
	table := &catalog.Table{
		Name: name, Kind: catalog.BaseTable, Schema: union, Partitioning: new(daily(union, a.TimeColumn)),
		Clustering: a.ClusterBy,
	}
	for _, s := range u.upserts {
		table.Key = cmp.Or(table.Key, s.key)
	}
	for _, column := range a.ClusterBy {
		if union.Index(column) < 0 {
			return nil, diag.New(u.Action.Range, "%s cannot be clustered by %s: its sources have no such column",
				name, column).Suggest(column, union.Names())
		}
	}
	options := plan.Lasting(table)
	create := diag.Plain("CREATE TABLE IF NOT EXISTS " + name.SQL() + " " + model.Definition(table) + options.Clause())
	heading := plan.Notable(fmt.Sprintf("create the archive, with %d columns", len(union)), create, options.Clear(name))
	u.Steps = []plan.Step{plan.Script{Heading: heading, Atomic: true}}
	return table, nil
}
