package workspace

import (
	"context"
	"fmt"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/repair"
	"tidemark/internal/project/graph"
)

// KeptTables returns the tables and archives that outlive a run: those of some names, or all.
func (p *Project) KeptTables(names []string) ([]*graph.Action, error) {
	if _, err := p.tables(); err != nil {
		return nil, err
	}
	kept := only(p.Graph.Actions, func(a *graph.Action) bool {
		return a.Kind == graph.KindIncremental || a.Kind == graph.KindTable && p.Settings(a).Window != nil
	})
	kept, err := graph.New(append(kept, p.Archives()...)).Select(graph.Selection{Actions: names})
	return only(kept, func(a *graph.Action) bool { return !a.Disabled }), err
}

// SchemaDiff sets the schema of each of some kept tables beside what fills it.
func (w *Workspace) SchemaDiff(ctx context.Context, tables []*graph.Action) (found []*repair.Comparison, err error) {
	in := w.Inspector()
	found = make([]*repair.Comparison, len(tables))
	for i, table := range tables {
		if found[i], err = in.Compare(ctx, table); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// CheckRealignable refuses the tables that would lose rows by Realign.
func (p *Project) CheckRealignable(tables []*graph.Action) error {
	for _, table := range tables {
		if s := p.Settings(table); s.Window != nil && (s.Window.Forward || s.Window.KeepHistory) {
			const message = "%s cannot be realigned: it holds rows that its query may no longer give"
			return diag.New(s.At, message, table.Target).
				Note("why", "To the next run a rewritten window table is one that something else wrote to, "+
					"so it would compute them again.").
				Note("fix", "give the job that needs the order a view, or name the columns in its INSERT.")
		}
	}
	return nil
}

// Realigned is what Realign did, or would do.
type Realigned struct {
	Table    *catalog.Table // as it was
	Source   string         // whose order it takes
	Needed   bool
	Snapshot catalog.Name // which keeps the old table, if it was rewritten
	Warnings diag.List    // these are set on failure too
}

// Realign rewrites a kept table into the column order of what fills it.
func (w *Workspace) Realign(ctx context.Context, action *graph.Action, dryRun bool) (r Realigned, err error) {
	compared, err := w.Inspector().Compare(ctx, action)
	if err != nil {
		return r, err
	}
	if r.Table = compared.Table; r.Table == nil {
		return r, fmt.Errorf("%s has not been built, so there is nothing to realign", action.Target)
	}
	aligned, warnings, err := compared.Aligned()
	if err != nil {
		return r, err
	}
	r.Source, r.Needed, r.Warnings = compared.Sides[0].Name, len(schema.Diff(r.Table.Schema, aligned)) > 0, warnings
	if !r.Needed || dryRun {
		return r, nil
	}
	r.Snapshot = plan.SnapshotName(r.Table, w.StateDataset().Dataset)
	return r, w.runner(RunOptions{}).Apply(ctx, action, repair.Realignment{Table: r.Table, Aligned: aligned}).Cause
}
