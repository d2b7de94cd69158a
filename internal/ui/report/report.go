// Package report gathers what is known of a project, from its files and from its warehouse, as the data of a web page.
// What cannot be found out becomes a gap on the page, and holds nothing else back.
package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/check"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/run"
	"tidemark/internal/project/graph"
	"tidemark/internal/ui/report/page"
	"tidemark/internal/warehouse"
)

// Request says what to report on.
type Request struct {
	Graph    *graph.Graph
	Archives []*graph.Action
	Check    check.Options
	// Warehouse may be nil, and then Runner is not used.
	Warehouse warehouse.Warehouse
	Runner    *run.Runner
	// State is the dataset that holds the snapshots.
	State catalog.Name
}

// Report is the data of a page, as it is gathered.
type Report struct {
	page.Data

	request Request
	entries []entry // one for each of Models
	byName  map[catalog.Name]int
	files   map[string]int
}

// entry is what a model is made from.
type entry struct {
	name    catalog.Name
	action  *graph.Action  // nil for a table that is read without being declared
	stored  *catalog.Table // nil if the warehouse has none
	routine bool           // the action creates a function or procedure under the name
}

// Gather fails only if ctx ends, or a drawing cannot be made.
func Gather(ctx context.Context, request Request) (*Report, error) {
	r := &Report{request: request, byName: map[catalog.Name]int{}, files: map[string]int{}}
	r.Made = timestamp(request.Check.Now) + " UTC"
	r.addActions()
	if err := r.check(ctx); err != nil {
		return nil, err
	}
	if request.Warehouse != nil {
		r.request.Warehouse = &remembering{Warehouse: request.Warehouse}
		if r.describeTables(ctx) {
			r.addCalendars(ctx)
			r.addDrift(ctx)
		}
		r.addSnapshots(ctx)
	}
	r.addStoredColumns()
	return r, cmp.Or(context.Cause(ctx), r.draw())
}

// Lack notes something that the page cannot show.
func (r *Report) Lack(topic page.Topic, what, fix string) {
	r.Gaps = append(r.Gaps, page.Gap{Topic: topic, What: what, Fix: fix})
}

// Fail notes something that the page cannot show because of an error.
func (r *Report) Fail(topic page.Topic, what string, err error) {
	r.Gaps = append(r.Gaps, failure(topic, what, err))
}

func failure(topic page.Topic, what string, err error) page.Gap {
	d := diag.From(err)
	gap := page.Gap{Topic: topic, What: fmt.Sprintf("%s: %s", what, d.Error()), Failed: true}
	for _, note := range d.Notes {
		if note.Kind == "fix" {
			gap.Fix = note.Text
		}
	}
	return gap
}

// Failures lists the gaps that come from errors, those of single models included.
func (r *Report) Failures() []page.Gap {
	gaps := slices.Clone(r.Gaps)
	for _, m := range r.Models {
		gaps = append(gaps, m.Gaps...)
	}
	return slices.DeleteFunc(gaps, func(gap page.Gap) bool { return !gap.Failed })
}

// nameOf returns the name of a target's table, as the analysis resolves it.
func (r *Report) nameOf(target graph.Target) catalog.Name {
	name := plan.Name(target)
	name.Project = cmp.Or(name.Project, r.request.Check.Project)
	return name
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }

// concurrently calls do with each number below n, as many at a time as a run has jobs.
func concurrently(n int, do func(int)) {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range n {
		group.Go(func() error { do(i); return nil })
	}
	_ = group.Wait() // none fails
}
