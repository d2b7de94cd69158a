// Package migrate plans how a table whose rows are kept follows the columns of its query, and how rows go in by name.
package migrate

import (
	"cmp"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/build"
)

// The modes of tables that have no onSchemaChange. Both are EXTEND, but an archive keeps what its source has lost.
const (
	SchemaOfWindow  graph.OnSchemaChange = "window"
	SchemaOfArchive graph.OnSchemaChange = "archive"
)

// Drift is an existing table, and a query whose rows are to go into it.
type Drift struct {
	Table *catalog.Table
	Query schema.Schema // nil if it is not known
	Mode  graph.OnSchemaChange
	// Keys are the columns that identify a row. They are never dropped, nor allowed to be NULL.
	Keys []string
	// Config, if set, has the partition expiry and the required filter that the table is to have.
	Config *graph.Table
	// Dataset holds the table, and Snapshot is the step that comes before a change which may lose something.
	Dataset  *catalog.Dataset
	Snapshot plan.Step
	// KeepHistory is set if the table may not be rebuilt.
	KeepHistory bool
	// Literal compares only the names of columns, as Dataform does, and takes no snapshot.
	Literal bool
	At      diag.Range // of errors and warnings
}

// DriftOf is the Drift of an incremental table, an archive, or else a window table.
func DriftOf(s strategy.Subject, query schema.Schema) Drift {
	action := s.Action
	d := Drift{
		Table: s.Table, Query: query, Mode: SchemaOfWindow, Config: action.Table, Dataset: s.Dataset,
		KeepHistory: s.Settings.Window != nil && s.Settings.Window.KeepHistory,
		Literal:     s.Options.Literal && action.Archive == nil, At: action.Range,
	}
	if s.Table != nil && s.Dataset != nil {
		d.Snapshot = s.Snapshot()
	}
	if a := action.Archive; a != nil {
		d.Mode, d.Keys = SchemaOfArchive, a.Identifying()
	} else if inc := action.Table.Incremental; inc != nil {
		d.Mode = Policy(inc)
		for _, key := range inc.UniqueKey { // SQL, not names: a key may be a nested field
			if code := sqltext.Code(key); len(code) > 0 {
				d.Keys = append(d.Keys, code[0].Name())
			}
		}
	}
	return d
}

// Follow plans how the table follows the query's schema, at every depth, and how the rows then go in by name.
// An error is a *diag.Diagnostic that says what the mode does not allow.
func (d Drift) Follow() (*Fit, error) {
	changes := d.Changes()
	if err := d.Refusal(changes); err != nil {
		return nil, err
	}
	after := *d.Table
	fit := &Fit{Table: &after, Query: d.Query}
	if added := changes.Of(schema.Added); d.Mode == graph.SchemaIgnore && len(added) > 0 {
		fit.Warnings = append(fit.Warnings,
			diag.Warn(d.At, "%s has no place for the query's %s", d.Table.Name, phrase(added)).
				Note("fix", `set onSchemaChange: "EXTEND" to add new columns, or run with --full-refresh.`))
	}
	after.Schema, fit.Steps = after.Schema.Apply(changes.Where(d.makes)), d.Alterations(changes)
	mayLose := len(fit.Steps) > 0
	if d.Config != nil && !d.Literal {
		fit.Steps = append(fit.Steps, d.setOptions(&after)...)
		mayLose = mayLose || expiresSooner(after.PartitionExpiry, d.Table.PartitionExpiry)
	}
	if mayLose && !d.Literal {
		fit.Steps = slices.Insert(fit.Steps, 0, d.Snapshot)
	}
	return fit, nil
}

// Changes is how the query differs from the table.
func (d Drift) Changes() schema.Changes {
	if d.Query == nil {
		return nil
	}
	changes := schema.Diff(d.Table.Schema, d.Query)
	if d.Literal {
		return changes.Of(schema.Added, schema.Removed).Where(func(c schema.Change) bool { return !c.Path.Nested() })
	}
	for i, c := range changes { // a window table must hold its query's very values, and FLOAT64 would round them
		if d.Mode == SchemaOfWindow && c.Kind == schema.Narrowed && c.Old.Item().Kind == schema.Float64 {
			changes[i].Kind = schema.Incompatible
		}
	}
	for _, c := range changes.Of(schema.Removed) {
		if d.Mode == SchemaOfArchive && c.Old.Required {
			c.Kind = schema.Relaxed
			changes = append(changes, c)
		}
	}
	return changes
}

// Alterations returns the steps that make those of some changes which the mode applies to the table.
func (d Drift) Alterations(changes schema.Changes) []plan.Step {
	return alter(d.Table, changes.Where(d.makes))
}

func (d Drift) evolves() bool { return d.Mode != graph.SchemaIgnore && d.Mode != graph.SchemaFail }

// makes reports whether the table is changed to match. A NULL for a REQUIRED field that stays so fails the write.
func (d Drift) makes(c schema.Change) bool {
	switch c.Kind {
	case schema.Added, schema.Widened:
		return d.evolves()
	case schema.Relaxed:
		return d.evolves() && (c.Path.Nested() || !build.HasName(d.Keys, c.Path[0]))
	}
	return c.Kind == schema.Removed && d.Mode == graph.SchemaSynchronize
}

// phrase names the changed fields, after "the".
func phrase(changes schema.Changes) string {
	noun, paths := "column", make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path.String()
		if c.Path.Nested() {
			noun = "field"
		}
	}
	if len(paths) > 1 {
		noun += "s"
	}
	return noun + " " + strings.Join(paths, ", ")
}

// Policy is the onSchemaChange of an incremental table.
func Policy(inc *graph.Incremental) graph.OnSchemaChange {
	return cmp.Or(inc.OnSchemaChange, graph.SchemaIgnore)
}
