package workspace

import (
	"context"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/repair"
	"tidemark/internal/engine/run"
	"tidemark/internal/engine/strategy/window"
	"tidemark/internal/project/graph"
)

// Inspector looks at tables while nothing writes them. It remembers the partitions that it has listed, and what it
// finds stale in one table makes stale what is computed from that.
type Inspector struct{ runner *run.Runner }

// Inspector returns one that has seen nothing yet.
func (w *Workspace) Inspector() Inspector {
	return Inspector{w.runner(RunOptions{Mode: commit.Preview})}
}

// Expect says that a table's partitions will be asked for, so that those of a dataset are listed together.
func (i Inspector) Expect(table catalog.Name) { i.runner.Site.Expect(table) }

// Partitions lists those that a table holds.
func (i Inspector) Partitions(ctx context.Context, table *catalog.Table) (inputs.Stamps, error) {
	return i.reader().Partitions(ctx, table)
}

// Compare sets the schema of a table that outlives a run beside what fills it.
func (i Inspector) Compare(ctx context.Context, action *graph.Action) (*repair.Comparison, error) {
	return repair.Compare(ctx, i.reader(), action)
}

// Observe looks at a partitioned table as strategy: window does.
func (i Inspector) Observe(ctx context.Context, action *graph.Action) (*window.Observation, error) {
	in, subject, err := i.runner.Look(ctx, i.runner.Request(action))
	if err != nil {
		return nil, err
	}
	return window.Observe(ctx, in, subject)
}

// Decide says what a run would compute of a window table.
func (i Inspector) Decide(table *window.Observation) (*window.Decision, error) {
	decision, err := window.Decide(table)
	if err == nil {
		i.runner.Site.Foresee(table.Name(), inputs.Forecast{Rows: decision.Stale})
	}
	return decision, err
}

func (i Inspector) reader() *inputs.Reader { return i.runner.Site.Reader(i.runner.Warehouse) }
