package run

import (
	"context"

	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/engine/strategy/archive"
	"tidemark/internal/engine/strategy/window"
	"tidemark/internal/project/graph"
)

// HasWindow reports whether an action is kept by strategy: window.
func (r *Runner) HasWindow(action *graph.Action) bool {
	_, takes := window.Strategy{}.Takes(strategy.Request{Action: action, Config: r.Configs[action.Target]})
	return takes
}

// ObserveWindow looks at a partitioned table as strategy: window does.
func (r *Runner) ObserveWindow(ctx context.Context, action *graph.Action) (*window.Observation, error) {
	in, subject, err := r.Look(ctx, r.Request(action))
	if err != nil {
		return nil, err
	}
	return window.Observe(ctx, in, subject)
}

// DecideWindow says what a run would compute, which then makes stale what is computed from that.
func (r *Runner) DecideWindow(o *window.Observation) (*window.Decision, error) {
	decision, err := window.Decide(o)
	if err == nil {
		r.Site.Foresee(o.Name(), inputs.Forecast{Rows: decision.Stale})
	}
	return decision, err
}

// ArchiveStatus says how far an archive has come.
func (r *Runner) ArchiveStatus(ctx context.Context, action *graph.Action) (*archive.Status, error) {
	in, subject, err := r.Look(ctx, r.Request(action))
	if err != nil {
		return nil, err
	}
	return archive.StatusOf(ctx, in, subject)
}
