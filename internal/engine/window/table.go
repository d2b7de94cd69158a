package window

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/engine/ledger"
	"tidemark/internal/sql/analysis"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/live"
)

// Table is a window table with all that is known of it and of its sources, at one moment before it is written.
type Table struct {
	*Model
	Stored *catalog.Table // nil if there is none
	Ledger *ledger.Ledger
	Record Record

	site        *Site
	warehouse   warehouse.Warehouse
	fingerprint string
	own         Stamps
	sources     map[*Source]Stamps
	streaming   map[*Source][]PartID
}

// analyze types a table's script against the warehouse.
func (s *Site) analyze(ctx context.Context, w warehouse.Warehouse, config Config) (*Table, error) {
	tables := live.New(ctx, w)
	env := analysis.Env{Catalog: tables.Catalog, Project: s.Project, Dataset: s.Dataset, Parameters: live.ParameterTypes(s.Params)}
	model, err := Analyze(config, env, s.Params, s.Options)
	if e, ok := errors.AsType[*UnfitError](err); ok {
		e.Range, e.Invalid = cmp.Or(e.Range, config.Action.Range), e.Invalid || tables.Missing
		e.Message = fmt.Sprintf("strategy: window cannot follow %s: %s", config.Action.Target.Name, e.Message)
	}
	if err = cmp.Or(tables.Err, err); err != nil {
		return nil, err
	}
	name := s.qualified(config.Action.Target)
	delete(tables.Texts, name)
	t := &Table{
		Model: model, Ledger: ledger.For(name, s.Options.StateDatasetOrDefault()), site: s, warehouse: w,
		fingerprint: model.fingerprint(tables.Texts, s.Params, s.Options), sources: map[*Source]Stamps{}, streaming: map[*Source][]PartID{},
	}
	return t, nil
}

// Open reads the ledger and the metadata of a table and its sources. It may fail with an *UnfitError.
// The stamps are taken before any row is read, so a change that comes between is seen the next time.
func (s *Site) Open(ctx context.Context, w warehouse.Warehouse, config Config) (*Table, error) {
	t, err := s.analyze(ctx, w, config)
	if err != nil {
		return nil, err
	}
	if err := t.Ledger.Read(ctx, w); err != nil {
		return nil, err
	}
	if t.Record, err = readRecord(t.Ledger); err != nil {
		return nil, err
	}
	for _, source := range t.Sources {
		if err := t.look(ctx, source); err != nil {
			return nil, err
		}
	}
	t.Stored, err = w.Table(ctx, s.qualified(config.Action.Target))
	switch {
	case warehouse.Is(err, warehouse.NotFound):
		t.Stored, err = nil, nil
	case err != nil, !t.exists():
	case stampOf(t.Stored) == t.Record.Sealed:
		t.own = t.Record.Seal
	default:
		t.own, err = t.partitions(ctx, t.Stored)
	}
	return t, err
}

// exists reports whether the warehouse has a table in which partitions can be replaced.
func (t *Table) exists() bool {
	return t.Stored != nil && t.Stored.Kind.Writable() && t.Stored.Partitioning != nil && t.Stored.Partitioning.Equal(t.Partitioning)
}

func (t *Table) look(ctx context.Context, s *Source) (err error) {
	switch {
	case s.sharded():
		t.sources[s], t.streaming[s], err = shards(ctx, t.warehouse, s.Name)
		return err
	case s.divided():
		t.sources[s], err = t.partitions(ctx, s.Table)
	default:
		t.sources[s] = Stamps{"": stampOf(s.Table)}
	}
	t.streaming[s] = buffered(s.Table, t.sources[s], t.site.Now())
	return err
}

// partitions lists those of a table that can still be read.
func (t *Table) partitions(ctx context.Context, table *catalog.Table) (Stamps, error) {
	parts, err := t.site.inventory.partitions(ctx, t.warehouse, table)
	return outside(parts, *table.Partitioning, expired(table, t.site.Now())), err
}

func outside(parts Stamps, spec partition.Spec, set partition.Set) Stamps {
	kept := Stamps{}
	maps.Copy(kept, parts)
	maps.DeleteFunc(kept, func(id PartID, _ Stamp) bool { return set.Overlaps(id.values(spec)) })
	return kept
}

// rowsOf returns the values that some of the table's own partitions hold.
func (t *Table) rowsOf(parts []PartID) partition.Set {
	return unionOver(parts, func(id PartID) partition.Set { return id.values(t.Partitioning) })
}
