package drift

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/value"
	"tidemark/internal/engine/plan"
	"tidemark/internal/warehouse"
)

// Snapshots lists those in a dataset, by their table and then the newest first.
func Snapshots(ctx context.Context, w warehouse.Warehouse, dataset catalog.Name) (snapshots []*catalog.Table, err error) {
	if _, err := w.Dataset(ctx, dataset); warehouse.Is(err, warehouse.NotFound) {
		return nil, nil
	}
	sql := "SELECT table_name FROM " + dataset.SQL() + ".INFORMATION_SCHEMA.TABLES WHERE table_type = 'SNAPSHOT'"
	result, err := warehouse.Query(ctx, w, warehouse.Job{SQL: sql})
	if err != nil {
		return nil, err
	}
	for _, row := range result.Rows {
		dataset.Object = value.Text(row[0])
		if snapshot, err := w.Table(ctx, dataset); err == nil {
			snapshots = append(snapshots, snapshot)
		} else if !warehouse.Is(err, warehouse.NotFound) { // else it has just expired
			return nil, err
		}
	}
	slices.SortFunc(snapshots, func(a, b *catalog.Table) int {
		return cmp.Or(a.Origin.Table.Compare(b.Origin.Table), b.Created.Compare(a.Created))
	})
	return snapshots, nil
}

// keep takes a snapshot of a table.
func keep(ctx context.Context, w warehouse.Warehouse, table *catalog.Table, stateDataset string) (catalog.Name, error) {
	dataset, err := w.Dataset(ctx, table.Name.Parent())
	if err == nil {
		err = execute(ctx, w, plan.Snapshot(table, stateDataset, dataset.Location).SQL.String())
	}
	return plan.SnapshotName(table, stateDataset), err
}

// Restore makes a snapshot's table what it was. It returns the table that it replaced, or nil, and the snapshot in which that is kept.
// Partitions do not expire in the restored table, or the rows that an expiry took would vanish again at once.
func Restore(ctx context.Context, w warehouse.Warehouse, snapshot *catalog.Table) (replaced *catalog.Table, kept catalog.Name, err error) {
	name := snapshot.Origin.Table
	// A clone would lengthen the chain of snapshots and clones, which BigQuery limits to three.
	copyTo := func(to catalog.Name) string {
		return "CREATE OR REPLACE TABLE " + to.SQL() + " COPY " + snapshot.Name.SQL() + optionsClause(noExpiry(snapshot))
	}
	replaced, err = w.Table(ctx, name)
	switch {
	case warehouse.Is(err, warehouse.NotFound):
		return nil, kept, execute(ctx, w, copyTo(name))
	case err != nil:
		return nil, kept, err
	case !replaced.Kind.Writable():
		return nil, kept, fmt.Errorf("%s is now of type %s, of which no snapshot can be kept: drop it first", name, replaced.Kind)
	}
	if kept, err = keep(ctx, w, replaced, snapshot.Name.Dataset); err == nil {
		err = checkUnchanged(ctx, w, replaced)
	}
	if err != nil {
		return nil, kept, err
	}
	if plan.Layout(replaced) == plan.Layout(snapshot) {
		return replaced, kept, execute(ctx, w, copyTo(name))
	}
	trial := plan.TrialName(name)
	return replaced, kept, execute(ctx, w, "DROP TABLE IF EXISTS "+trial.SQL(), copyTo(trial), "DROP TABLE "+name.SQL(),
		"ALTER TABLE "+trial.SQL()+" RENAME TO "+catalog.Name{Object: name.Object}.SQL())
}
