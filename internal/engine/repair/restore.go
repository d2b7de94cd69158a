package repair

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/build"
	"tidemark/internal/warehouse"
)

// Snapshots lists those in a dataset, by their table and then the newest first.
func Snapshots(
	ctx context.Context, w warehouse.Warehouse, dataset catalog.Name,
) (snapshots []*catalog.Table, err error) {
	if _, err := w.Dataset(ctx, dataset); warehouse.Is(err, warehouse.NotFound) {
		return nil, nil
	}
	sql := "SELECT table_name FROM " + dataset.SQL() + ".INFORMATION_SCHEMA.TABLES WHERE table_type = 'SNAPSHOT'"
	if dataset.Hidden() { // INFORMATION_SCHEMA leaves it out
		sql = "SELECT table_id FROM " + dataset.SQL() + ".__TABLES__"
	}
	result, err := warehouse.Query(ctx, w, warehouse.Job{SQL: sql})
	if err != nil {
		return nil, err
	}
	for _, row := range result.Rows {
		dataset.Object = value.Text(row[0])
		if snapshot, err := w.Table(ctx, dataset); err == nil && snapshot.Kind == catalog.Snapshot {
			snapshots = append(snapshots, snapshot)
		} else if err != nil && !warehouse.Is(err, warehouse.NotFound) { // else it has just expired
			return nil, err
		}
	}
	slices.SortFunc(snapshots, func(a, b *catalog.Table) int {
		return cmp.Or(a.Origin.Table.Compare(b.Origin.Table), b.Created.Compare(a.Created))
	})
	return snapshots, nil
}

// Restoration is the strategy that makes a snapshot's table what it was, after a snapshot of what it replaces.
// Partitions do not expire in the restored table, or the rows that an expiry took would vanish again at once.
type Restoration struct{ Snapshot *catalog.Table }

// Action stands for the table, which no action of the project need build.
func (r Restoration) Action() *graph.Action {
	name := r.Snapshot.Origin.Table
	return &graph.Action{Target: graph.Target{Project: name.Project, Dataset: name.Dataset, Name: name.Object}}
}

// Takes implements strategy.Strategy.
func (Restoration) Takes(strategy.Request) (strategy.LedgerUse, bool) {
	return strategy.AnyLedger, true
}

// Decide implements strategy.Strategy.
func (r Restoration) Decide(_ context.Context, _ *inputs.Reader, s strategy.Subject) (strategy.Decision, error) {
	next := plan.Succeed(s.Name(), s.Table, s.Ledger)
	p := &plan.Plan{Method: plan.Replace, Aside: next.Aside}
	if old := s.Table; old != nil {
		if !old.Kind.Writable() {
			return nil, diag.New(diag.Range{}, "%s is now of type %s, of which no snapshot can be kept: drop it first",
				s.Name(), old.Kind)
		}
		p.Steps, next.Alike = []plan.Step{s.Snapshot(), untouched(old)}, model.Layout(old) == model.Layout(r.Snapshot)
	}
	if s.Ledger != nil { // its record is of the rows that are replaced
		next.Record = s.Ledger.Unaccounted()
	}
	options := plan.Lasting(r.Snapshot)
	maps.Copy(options, next.Options) // the key that the table has now
	next.Options = options
	// A clone would lengthen the chain of snapshots and clones, which BigQuery limits to three.
	building := build.Script(plan.Drop(catalog.BaseTable, next.Aside),
		plan.Copy(r.Snapshot.Name, next.Aside, next.Options))
	publish := next.Publish(building, diag.Text{})
	publish.Purpose = "copy the snapshot, and put it in place"
	p.Steps = append(p.Steps, publish)
	return strategy.Once{Plan: p}, nil
}
