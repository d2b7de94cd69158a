package window

import (
	"context"

	"tidemark/internal/bq/partition"
	"tidemark/internal/diag"
	"tidemark/internal/warehouse"
)

// Adopt records the table as built up to a point, as it stands and from the sources as they stand.
// It returns the ranges that this freezes.
func (t *Table) Adopt(ctx context.Context, built partition.Set) (partition.Set, error) {
	if !t.exists() {
		return partition.Set{}, diag.New(t.Action.Range, "there is no table %s, partitioned by %s, to adopt", t.Action.Target, t.Partitioning).
			Note("fix", "run builds it.")
	}
	record := Record{
		Model: t.fingerprint, Sources: t.sourceRecords(), Stale: t.Partitioning.Align(built.Complement()), Seal: t.own, Runs: t.Record.Runs,
	}
	for _, source := range t.Sources {
		if t.Settings.KeepHistory && source.Whole == nil {
			for _, m := range source.maps { // nothing tells whether a source once began earlier, so it is taken to have
				lapsed := m.Affects(source.before(m, t.sources[source].ids()))
				record.Frozen = record.Frozen.Union(t.Partitioning.Align(lapsed).Minus(record.Stale))
			}
		}
	}
	t.Ledger.Record = record.String()
	dataset, err := t.warehouse.Dataset(ctx, t.Stored.Name.Parent())
	if err != nil {
		return partition.Set{}, err
	}
	if err := t.Ledger.Create(ctx, t.warehouse, dataset.Location); err != nil {
		return partition.Set{}, err
	}
	claim := "BEGIN TRANSACTION;\n" + t.Ledger.Claim() + ";\nCOMMIT TRANSACTION"
	_, err = t.warehouse.Run(ctx, warehouse.Job{SQL: claim, Params: t.Ledger.Params()})
	return record.Frozen.Intersect(t.rowsOf(t.own.ids())), err
}
