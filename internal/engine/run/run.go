// Package run carries out a project's actions: in dependency order and in parallel, each planned
// just before it starts. It knows the warehouse only through its interface.
package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/window"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

// Mode says how far a run goes.
type Mode int

// The modes. All but Execute write nothing.
const (
	Execute Mode = iota
	// DryRun has the warehouse check and price each step. An action whose input is not built yet fails.
	DryRun
	// Preview is DryRun, except that such an action only has no price, and a failure holds nothing back.
	Preview
	// PlanOnly is Preview with no checks or prices.
	PlanOnly
)

func (m Mode) previews() bool { return m == Preview || m == PlanOnly }

// Observer hears of a run's progress. Committed may be called concurrently with any method.
type Observer interface {
	Started(*graph.Action)
	Committed(Batch)
	Finished(*Result)
}

// Runner holds what is the same for all actions of a run.
type Runner struct {
	Warehouse warehouse.Warehouse
	Mode      Mode
	Options   plan.Options
	Analyzer  plan.Analyzer // may be nil, and then nothing is rewritten
	Windows   *window.Site  // may be nil, and then no table has strategy: window
	Backfill  *Backfill     // may be nil
	Location  string        // of new datasets
	Now       func() time.Time
	Params    []warehouse.Param
	Labels    map[string]string // of every job; an action's own take precedence

	Concurrency int           // how many actions may run at once; at least one does
	Retries     int           // how often a failed step is tried again, if it is sure to have changed nothing
	Backoff     time.Duration // the pause before the first retry; it doubles with each
	Observer    Observer      // may be nil
}

// Run runs actions, which must be listed after their dependencies. A dependency that is not listed
// counts as done. A failure skips what depends on it and lets the rest go on. When ctx
// ends, Run starts nothing more, and returns once the actions in flight have been rolled back.
func (r *Runner) Run(ctx context.Context, actions []*graph.Action) *Report {
	began := time.Now()
	datasets := r.prepareDatasets(ctx, actions)
	if r.Windows != nil {
		r.Windows.Expect(actions)
	}
	queue := newQueue(actions)
	results := make(map[*graph.Action]*Result, len(actions))
	finish := func(result *Result) {
		results[result.Action] = result
		queue.done(result.Action)
		if r.Observer != nil {
			r.Observer.Finished(result)
		}
	}

	finished := make(chan *Result)
	for running := 0; running > 0 || queue.hasReady(); {
		if !queue.hasReady() || running >= max(r.Concurrency, 1) {
			finish(<-finished)
			running--
			continue
		}
		action := queue.next()
		if skipped := r.skip(ctx, action, queue.dependencies[action], results); skipped != nil {
			finish(skipped)
			continue
		}
		if r.Observer != nil {
			r.Observer.Started(action)
		}
		running++
		t := &task{
			Runner: r, Result: &Result{Action: action},
			dataset: datasets[plan.Name(action.Target).Parent()], follows: len(queue.dependencies[action]) > 0,
			settled: settled(action, queue.dependencies[action], results),
		}
		go func() { finished <- t.run(ctx) }()
	}

	report := &Report{Duration: time.Since(began)}
	for _, action := range actions {
		report.Results = append(report.Results, results[action])
	}
	return report
}

// skip returns the result of an action that must not start, or nil.
func (r *Runner) skip(ctx context.Context, action *graph.Action, dependencies []*graph.Action, results map[*graph.Action]*Result) *Result {
	if ctx.Err() != nil {
		return &Result{Action: action, Status: Skipped, Reason: stopReason(ctx)}
	}
	if r.Mode.previews() {
		return nil
	}
	for _, dependency := range dependencies {
		switch before := results[dependency]; before.Status {
		case Failed:
			return &Result{Action: action, Status: Skipped, Reason: dependency.Target.Short() + " failed"}
		case Skipped:
			return &Result{Action: action, Status: Skipped, Reason: before.Reason}
		}
	}
	return nil
}

// stopReason says why ctx ended.
func stopReason(ctx context.Context) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "the run timed out"
	}
	return "the run was interrupted"
}

// dataset is the outcome of looking for a dataset, and of creating it.
type dataset struct {
	found *catalog.Dataset // nil if it is missing and this run writes nothing
	err   error
}

// prepareDatasets creates the missing datasets before anything runs, since an operation may write to another action's.
func (r *Runner) prepareDatasets(ctx context.Context, actions []*graph.Action) map[catalog.Name]dataset {
	datasets := map[catalog.Name]dataset{}
	for _, action := range actions {
		name := plan.Name(action.Target).Parent()
		if _, seen := datasets[name]; seen || action.Disabled || name.Dataset == "" {
			continue
		}
		found, err := r.Warehouse.Dataset(ctx, name)
		if warehouse.Is(err, warehouse.NotFound) {
			found, err = r.createDataset(ctx, name)
		}
		if err != nil {
			err = fmt.Errorf("dataset %s: %w", name, err)
		}
		datasets[name] = dataset{found, err}
	}
	return datasets
}

func (r *Runner) createDataset(ctx context.Context, name catalog.Name) (*catalog.Dataset, error) {
	if r.Mode != Execute {
		return nil, nil
	}
	if _, err := r.Warehouse.Run(ctx, warehouse.Job{SQL: warehouse.CreateDataset(name, r.Location), Labels: r.Labels}); err != nil {
		return nil, err
	}
	return r.Warehouse.Dataset(ctx, name)
}
