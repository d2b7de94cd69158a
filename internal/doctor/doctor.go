// Package doctor tries, on tiny tables of its own, each permission and each behaviour of a warehouse that a
// project's runs rely on. It writes to no other table, and reads no row of one.
package doctor

import (
	"context"
	"slices"
	"sync"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/warehouse"
)

// Needs is what the runs of a project ask of a warehouse. Every name has its project.
type Needs struct {
	Project  string // runs the jobs
	Location string // of the jobs; if it is empty, each runs where its tables are
	Sources  []Source
	Targets  []Target
	// StateDataset holds ledgers and snapshots, in the project of each target.
	StateDataset string
	// Simulated is set for a warehouse that has no accounts, and so is not BigQuery.
	Simulated bool
}

// Source is a table, view or wildcard that runs read and do not build.
type Source struct {
	Name     catalog.Name
	Declared bool   // if not, only SQL names it, and an operation may be what makes it
	Watched  bool   // a window table follows its changes
	Region   string // set if it is a project's history of jobs
}

// Target is a dataset that runs write to.
type Target struct {
	Name    catalog.Name
	Tables  bool // it gets more than views
	Kept    bool // some of its tables outlive a run, and so have ledgers
	Windows bool // some are window tables, whose partitions are listed
}

// minimum is what BigQuery bills for reading a tiny table.
const minimum = 10 << 20

// Bill is the most that Examine bills, in bytes.
func (n Needs) Bill() int64 {
	reads := len(n.Targets)*(readsOfWriting+1) + len(n.states())*(readsOfWriting+readsOfLedger)
	for _, source := range n.Sources {
		if source.Watched {
			reads += mostListings
		}
	}
	for _, b := range behaviours() {
		reads += b.reads
	}
	return int64(reads) * minimum
}

// states lists the state datasets that the targets need.
func (n Needs) states() (states []Target) {
	for _, target := range n.Targets {
		name := n.stateOf(target)
		if i := slices.IndexFunc(states, func(s Target) bool { return s.Name == name }); i >= 0 {
			states[i].Kept = states[i].Kept || target.Kept
		} else if target.Tables {
			states = append(states, Target{Name: name, Kept: target.Kept})
		}
	}
	return states
}

func (n Needs) stateOf(target Target) catalog.Name {
	return catalog.Name{Project: target.Name.Project, Dataset: n.StateDataset}
}

// Report is the outcome of an examination.
type Report struct {
	Checks []Check
	Billed int64
}

// Count returns how many checks ended in a status.
func (r *Report) Count(status Status) (n int) {
	for _, c := range r.Checks {
		if c.Status == status {
			n++
		}
	}
	return n
}

// exam is an examination under way.
type exam struct {
	Needs

	w       *meter
	scratch *scratch
	show    func(Check)
	checks  []Check
}

// Examine makes the checks, and shows each as soon as those before it are done.
// If ctx ends, it makes no more, and still drops what it has made.
func Examine(ctx context.Context, w warehouse.Warehouse, needs Needs, show func(Check)) *Report {
	e := &exam{Needs: needs, w: &meter{Warehouse: w}, show: show}
	e.scratch = newScratch(e.w)
	if e.account(ctx) {
		locations := e.locations(ctx)
		e.each(ctx, tasks(e.Sources, func(s Source) []Check { return e.source(ctx, s, locations) }))
		e.behaviours(ctx, e.datasets(ctx, locations))
		e.add(e.scratch.clear(context.WithoutCancel(ctx)))
	}
	return &Report{Checks: e.checks, Billed: e.w.billed.Load()}
}

func (e *exam) add(checks ...Check) {
	for _, c := range checks {
		e.checks = append(e.checks, c)
		e.show(c)
	}
}

// A job takes BigQuery a second or two however small it is, so several run at once.
const concurrency = 8

type task func() []Check

func tasks[T any](items []T, do func(T) []Check) (list []task) {
	for _, item := range items {
		list = append(list, func() []Check { return do(item) })
	}
	return list
}

// each adds the checks of some tasks in order. It leaves out those that an interrupt may have spoilt.
func (e *exam) each(ctx context.Context, list []task) {
	results := make([]chan []Check, len(list))
	for i := range results {
		results[i] = make(chan []Check, 1)
	}
	go atOnce(len(list), func(i int) {
		defer close(results[i])
		if ctx.Err() == nil {
			results[i] <- list[i]()
		}
	})
	for _, result := range results {
		if checks := <-result; ctx.Err() == nil {
			e.add(checks...)
		}
	}
}

// atOnce calls do with each number below n, a few at a time.
func atOnce(n int, do func(int)) {
	var running sync.WaitGroup
	slots := make(chan struct{}, concurrency)
	for i := range n {
		slots <- struct{}{}
		running.Go(func() {
			do(i)
			<-slots
		})
	}
	running.Wait()
}
