package bigquery

import (
	"context"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/warehouse"
)

// BigQuery allows so many changes to one table's metadata, loads among them, in such a time.
const (
	updatesPerPeriod = 5
	updatePeriod     = 10 * time.Second
)

// pacer keeps the updates of each table within the limit.
type pacer struct {
	mu    sync.Mutex
	turns map[catalog.Name][]time.Time // the latest, oldest first
}

// wait returns when the table may be updated, or when ctx ends.
func (p *pacer) wait(ctx context.Context, table catalog.Name) {
	p.mu.Lock()
	turn, earlier := time.Now(), p.turns[table]
	if len(earlier) == updatesPerPeriod {
		if free := earlier[0].Add(updatePeriod); free.After(turn) {
			turn = free
		}
		earlier = earlier[1:]
	}
	p.turns[table] = append(earlier, turn)
	p.mu.Unlock()
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(turn)):
	}
}

// persist makes attempts at a job, each with a new id, while BigQuery fails it for a reason that passes.
// An attempt reports whether it is sure to have changed nothing.
func (w *Warehouse) persist(ctx context.Context, attempt func() (harmless bool, err error)) error {
	var deadline time.Time // counted from the first failure, since a job may run for hours before it
	internal := 0
	_, err := retry(ctx, betweenJobs, func() (bool, error) {
		harmless, err := attempt()
		if deadline.IsZero() {
			deadline = time.Now().Add(w.options.Patience)
		}
		if warehouse.Is(err, internalFaults...) {
			internal++
		}
		if harmless && warehouse.Is(err, passing...) && internal <= internalRetries && time.Now().Before(deadline) {
			return harmless, err
		}
		return harmless, backoff.Permanent(err)
	})
	return err
}

var (
	// DDL and DML count towards a table's rate limit, whoever sends them.
	rateLimits     = []warehouse.Reason{"rateLimitExceeded", "jobRateLimitExceeded"}
	backendFaults  = []warehouse.Reason{"backendError", "jobBackendError"}
	internalFaults = []warehouse.Reason{warehouse.Internal, "jobInternalError"}
)

// internalRetries is how often a job is sent again after an internal error, which some queries meet every time.
const internalRetries = 5
