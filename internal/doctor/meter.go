package doctor

import (
	"context"
	"sync/atomic"

	"tidemark/internal/warehouse"
)

// meter adds up what the jobs of an examination bill.
type meter struct {
	warehouse.Warehouse

	billed atomic.Int64
}

func (m *meter) Run(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
	stats, err := m.Warehouse.Run(ctx, job)
	if !job.DryRun {
		m.billed.Add(stats.BytesBilled)
	}
	return stats, err
}

func (m *meter) exec(ctx context.Context, sql string) error {
	_, err := m.Run(ctx, warehouse.Job{SQL: sql})
	return err
}
