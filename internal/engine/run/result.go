package run

import (
	"slices"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

// Status is how an action ended.
type Status string

// The statuses. OK and Unchanged let an action's dependents run.
const (
	OK        Status = "ok"
	Unchanged Status = "unchanged" // there was nothing to do
	Failed    Status = "failed"
	Skipped   Status = "skipped" // it was not started
)

// Result is what became of one action.
type Result struct {
	Action *graph.Action
	Status Status
	// Reason says why the status is not OK, or what a dry run could not find out.
	Reason string

	Before    *catalog.Table // the table that the plan was made for; nil if there was none
	Plan      *plan.Plan     // nil if the action was skipped, or could not be planned
	StepsDone int
	Retried   int
	Overtaken int // how often another runner got in first, and the action was planned again
	Stats     warehouse.Stats
	Estimated bool      // a dry run's bytes are those of other statements that read the same partitions
	Baseline  *Baseline // set by a preview, if the plan has a rewrite or a window
	Duration  time.Duration

	Failure     *diag.Diagnostic // set if Status is Failed
	Unsupported bool             // the failure is SQL that the local warehouse lacks
	NotFound    bool             // the failure is a table, dataset or routine that does not exist
	Warnings    diag.List
}

// Baseline is the dry run of an action without its rewrites, or of the rebuild of a window table.
type Baseline struct {
	Stats warehouse.Stats
	Err   error
}

// Written returns the changes to the rows of the action's own table.
func (r *Result) Written() (warehouse.Write, bool) {
	// A rebuild may write under another name first.
	own := plan.Name(r.Action.Target)
	for _, name := range []catalog.Name{own, plan.TrialName(own)} {
		for _, w := range r.Stats.Writes {
			if w.Table.Dataset == name.Dataset && w.Table.Object == name.Object && (name.Project == "" || w.Table.Project == name.Project) {
				return w, true
			}
		}
	}
	return warehouse.Write{}, false
}

// Report holds the results of a run, in the order of its actions.
type Report struct {
	Results  []*Result
	Duration time.Duration
}

// Count returns the number of actions that ended with a status.
func (r *Report) Count(status Status) int {
	n := 0
	for _, result := range r.Results {
		if result.Status == status {
			n++
		}
	}
	return n
}

// Succeeded reports whether every action was carried out, or had nothing to do.
func (r *Report) Succeeded() bool { return r.Count(Failed)+r.Count(Skipped) == 0 }

// OnlyUnsupported reports whether there are failures, and all are SQL that the local warehouse lacks.
func (r *Report) OnlyUnsupported() bool {
	return r.Count(Failed) > 0 &&
		!slices.ContainsFunc(r.Results, func(result *Result) bool { return result.Status == Failed && !result.Unsupported })
}

// Diagnostics returns the warnings of all actions, then their failures.
func (r *Report) Diagnostics() diag.List {
	var warnings, failures diag.List
	for _, result := range r.Results {
		warnings = append(warnings, result.Warnings...)
		if result.Failure != nil {
			failures = append(failures, result.Failure)
		}
	}
	return append(warnings, failures...)
}

// Cost adds up the bytes of all actions.
func (r *Report) Cost() warehouse.Stats {
	var total warehouse.Stats
	for _, result := range r.Results {
		s := result.Stats
		total = sum(total, warehouse.Stats{BytesProcessed: s.BytesProcessed, BytesBilled: s.BytesBilled, Partial: s.Partial})
	}
	return total
}

// BaselineCost is Cost had nothing been rewritten. It reports false if nothing was, or if that could not be priced.
func (r *Report) BaselineCost() (total warehouse.Stats, ok bool) {
	var plain Report
	for _, result := range r.Results {
		if b := result.Baseline; b != nil {
			if b.Err != nil {
				return total, false
			}
			result, ok = &Result{Stats: b.Stats}, true
		}
		plain.Results = append(plain.Results, result)
	}
	return plain.Cost(), ok
}

// sum adds the statistics of a later job to total. Jobs do not say which partitions they
// read, so where two read one table, the count is an upper bound.
func sum(total, later warehouse.Stats) warehouse.Stats {
	total.BytesProcessed += later.BytesProcessed
	total.BytesBilled += later.BytesBilled
	total.Ended = later.Ended
	total.Partial = total.Partial || later.Partial
	for _, read := range later.Reads {
		i := slices.IndexFunc(total.Reads, func(r warehouse.Read) bool { return r.Table == read.Table })
		if i < 0 {
			total.Reads = append(total.Reads, read)
			continue
		}
		r := &total.Reads[i]
		r.PartitionsTotal = max(r.PartitionsTotal, read.PartitionsTotal)
		r.PartitionsRead = min(r.PartitionsRead+read.PartitionsRead, r.PartitionsTotal)
	}
	for _, write := range later.Writes {
		i := slices.IndexFunc(total.Writes, func(w warehouse.Write) bool { return w.Table == write.Table })
		if i < 0 {
			total.Writes = append(total.Writes, write)
			continue
		}
		w := &total.Writes[i]
		w.Inserted += write.Inserted
		w.Updated += write.Updated
		w.Deleted += write.Deleted
	}
	return total
}
