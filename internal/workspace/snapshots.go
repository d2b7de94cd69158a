package workspace

import (
	"cmp"
	"context"
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/repair"
)

// Latest stands for the newest snapshot of a table.
const Latest = "latest"

// Snapshots is a list of them, by their table and then the newest first.
type Snapshots struct {
	Dataset catalog.Name
	List    []*catalog.Table
}

// Snapshots lists those of a table, or with no table all. They are in the default project,
// unless the table or the snapshot that is wanted names another.
func (w *Workspace) Snapshots(ctx context.Context, table, wanted string) (Snapshots, error) {
	dataset := w.StateDataset()
	for _, text := range []string{table, wanted} {
		if given, err := catalog.ParseName(text); err == nil {
			dataset.Project = cmp.Or(given.Project, dataset.Project)
		}
	}
	list, err := repair.Snapshots(ctx, w.Warehouse, dataset)
	ofAnother := func(t *catalog.Table) bool { return table != "" && !t.Origin.Table.EndsIn(table) }
	return Snapshots{dataset, slices.DeleteFunc(list, ofAnother)}, err
}

// Choose returns the snapshot of a name, or the Latest.
func (s Snapshots) Choose(wanted string) (*catalog.Table, error) {
	var names []string
	for _, snapshot := range s.List {
		names = append(names, snapshot.Name.Object)
		if snapshot.Name.EndsIn(wanted) {
			return snapshot, nil
		}
	}
	switch {
	case wanted != Latest || len(s.List) == 0:
		return nil, diag.New(diag.Range{}, "there is no snapshot %q", wanted).Suggest(wanted, names).
			Note("fix", "leave out --to to list those that there are.")
	case s.List[0].Origin.Table != s.List[len(s.List)-1].Origin.Table:
		return nil, Misusef("several tables have snapshots: say which is meant, with --actions DATASET.TABLE")
	}
	return s.List[0], nil
}

// Restore makes a snapshot's table what it was. It returns the snapshot that keeps what was replaced, if anything was.
func (w *Workspace) Restore(ctx context.Context, snapshot *catalog.Table) (kept catalog.Name, _ diag.List, _ error) {
	restoration := repair.Restoration{Snapshot: snapshot}
	result := w.runner(RunOptions{}).Apply(ctx, restoration.Action(), restoration)
	replaced := result.Before
	if result.Cause != nil || replaced == nil {
		return kept, nil, result.Cause
	}
	var warnings diag.List
	if replaced.PartitionExpiry > 0 {
		warnings = diag.List{diag.Warn(diag.Range{}, "the partitions of %s no longer expire", replaced.Name).Note("why",
			"A snapshot does not keep that option. The next run sets it again, if the model's config has it.")}
	}
	return plan.SnapshotName(replaced, snapshot.Name.Dataset), warnings, nil
}
