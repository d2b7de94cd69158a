package local

import (
	"context"
	"slices"
	"sync"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/warehouse/local/duck"
)

// locks gives BigQuery's rules for concurrent changes, which go by table where DuckDB's go by row.
// Plain statements that update, delete or redefine a table take turns. A transaction that does so
// is cancelled if another has the table, or anyone has changed it since the transaction began.
type locks struct {
	mu      sync.Mutex
	held    map[catalog.Name]*hold
	mutated map[catalog.Name]uint64 // when each table last was
	clock   uint64                  // counts commits
}

type hold struct {
	owner         *session
	inTransaction bool
	released      chan struct{}
}

func (l *locks) now() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.clock
}

// acquire waits for a name; the zero Name needs no waiting. t is the owner's transaction, if it is in one.
func (l *locks) acquire(ctx context.Context, name catalog.Name, owner *session, t *transaction) error {
	for name != (catalog.Name{}) {
		other, stale := l.take(name, owner, t)
		switch {
		case stale || t != nil && other != nil && other.inTransaction:
			return duck.ErrConflict
		case other == nil:
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-other.released:
		}
	}
	return nil
}

// try acquires a name if that takes no waiting.
func (l *locks) try(name catalog.Name, owner *session) bool {
	other, _ := l.take(name, owner, nil)
	return other == nil
}

// take gives the name to owner, unless another has it or has changed it since t began.
func (l *locks) take(name catalog.Name, owner *session, t *transaction) (other *hold, stale bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch h := l.held[name]; {
	case t != nil && l.mutated[name] > t.began:
		return nil, true
	case h != nil && h.owner != owner:
		return h, false
	case h == nil:
		if l.held == nil {
			l.held, l.mutated = map[catalog.Name]*hold{}, map[catalog.Name]uint64{}
		}
		l.held[name] = &hold{owner, t != nil, make(chan struct{})}
	}
	return nil, false
}

// release frees all that owner holds, after it has committed changes to the rows of some tables.
func (l *locks) release(owner *session, mutated []catalog.Name) {
	l.mu.Lock()
	l.clock++
	for _, name := range mutated {
		if l.held[name] != nil {
			l.mutated[name] = l.clock
		}
	}
	l.mu.Unlock()
	l.keepOnly(owner, nil)
}

func (l *locks) keepOnly(owner *session, names []catalog.Name) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for name, h := range l.held {
		if h.owner == owner && !slices.Contains(names, name) {
			delete(l.held, name)
			close(h.released)
		}
	}
}
