package cli

import (
	"context"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/live"
)

// writer is the write protocol on this connection, under a clock.
func (c *connection) writer(mode commit.Mode, now func() time.Time) commit.Writer {
	defaults := catalog.Name{Project: c.project, Dataset: c.dataset}
	return commit.Writer{Warehouse: c, Mode: mode, Site: &inputs.Site{
		Project: c.project, Params: c.params, Now: now,
		OpenCatalog: func(ctx context.Context, w warehouse.Warehouse) inputs.Catalog {
			return live.New(ctx, w, defaults, c.params)
		},
	}}
}
