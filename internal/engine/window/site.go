package window

import (
	"context"
	"slices"
	"sync"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

// Site is what the window tables of one command share. It is safe for concurrent use.
type Site struct {
	Configs          map[graph.Target]Config
	Project, Dataset string // of names in SQL that have none
	Params           []warehouse.Param
	Options          plan.Options
	Now              func() time.Time

	inventory inventory
	forecasts sync.Map // of catalog.Name to Forecast
}

// Expect says which actions are about to be opened, so that their sources can be listed together.
func (s *Site) Expect(actions []*graph.Action) {
	for _, action := range actions {
		if s.Configs[action.Target].Action == nil {
			continue
		}
		for _, source := range action.Dependencies {
			if name := s.qualified(source); !slices.Contains(s.inventory.expected, name) {
				s.inventory.expected = append(s.inventory.expected, name)
			}
		}
	}
}

func (s *Site) qualified(target graph.Target) catalog.Name {
	return plan.Name(target).OrIn(s.Project)
}

// Forecast is what a run would do to a table before those that read it are opened.
type Forecast struct {
	Rows    partition.Set // of its partition column
	Unknown bool
}

// Foresee notes what a command that writes nothing has planned for a table.
func (s *Site) Foresee(target graph.Target, f Forecast) { s.forecasts.Store(s.qualified(target), f) }

// Foretell is Foresee for what a run would do to this table.
func (s *Survey) Foretell() { s.site.Foresee(s.Action.Target, Forecast{Rows: s.Stale}) }

// ExpectTables says which tables are about to be asked for, so that one query can list all those of a dataset.
func (s *Site) ExpectTables(tables []*catalog.Table) {
	for _, table := range tables {
		s.inventory.expected = append(s.inventory.expected, table.Name)
	}
}

// Held counts the rows in each partition of any partitioned table, less those that have expired.
func (s *Site) Held(ctx context.Context, w warehouse.Warehouse, table *catalog.Table) (map[partition.Key]int64, error) {
	parts, err := s.inventory.partitions(ctx, w, table)
	rows, spec, gone := map[partition.Key]int64{}, table.Partitioning, expired(table, s.Now())
	for id, stamp := range parts {
		if key := spec.ParseID(string(id)); !gone.Covers(spec.Values(key)) {
			rows[key] += stamp.rows()
		}
	}
	return rows, err
}
