package inputs

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"testing"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// listed is a warehouse in which each table has the partitions 2024-01-01 and 2024-01-09.
type listed struct {
	warehouse.Warehouse

	queries int
}

func daily(name string) *catalog.Table {
	return &catalog.Table{
		Name:         catalog.Name{Project: "p", Dataset: "d", Object: name},
		Partitioning: &partition.Spec{Column: "day", Kind: schema.Date, Unit: partition.Day},
	}
}

func (*listed) Table(_ context.Context, name catalog.Name) (*catalog.Table, error) {
	return daily(name.Object), nil
}

func (w *listed) Run(_ context.Context, job warehouse.Job) (stats warehouse.Stats, err error) {
	w.queries++
	for _, name := range regexp.MustCompile(`"(\w+)"`).FindAllStringSubmatch(job.SQL, -1) {
		for _, id := range []value.String{"20240101", "20240109"} {
			err = errors.Join(err,
				job.Output.Row([]value.Value{id, value.Int(1), value.Int(2), value.Int(3), value.String(name[1])}))
		}
	}
	return stats, err
}

func TestOneListingServesADatasetUntilATableChanges(t *testing.T) {
	site := &Site{Project: "p", Now: func() time.Time { return time.Date(2024, 1, 10, 0, 0, 0, 0, time.UTC) }}
	site.Expect(catalog.Name{Dataset: "d", Object: "b"})
	changed, expiring, w := daily("a"), daily("b"), &listed{}
	changed.Rows, expiring.PartitionExpiry = 1, 72*time.Hour
	for i, c := range []struct {
		table          *catalog.Table
		parts, queries int
	}{{daily("a"), 2, 1}, {daily("b"), 2, 1}, {expiring, 1, 1}, {changed, 2, 2}} {
		if parts, err := site.Reader(w).Partitions(t.Context(), c.table); err != nil || len(parts) != c.parts ||
			w.queries != c.queries {
			t.Errorf("look %d: %v after %d queries, %v", i, parts, w.queries, err)
		}
	}
}

func TestAStreamedPartIsAlwaysAChange(t *testing.T) {
	now := Stamps{"a": {1, 2, 3}, "b": {1, 2, 3}}
	changed, gone := now.Since(Stamps{"a": now["a"], "b": now["b"].Unsettled(), "c": Stamp{}.Unsettled()})
	if !slices.Equal(changed, []PartID{"b"}) || !slices.Equal(gone, []PartID{"c"}) {
		t.Errorf("changed %v, gone %v", changed, gone)
	}
}
