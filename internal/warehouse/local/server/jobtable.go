package server

import (
	"context"
	"slices"
	"sync"
	"time"

	bq "google.golang.org/api/bigquery/v2"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// Finished jobs are forgotten, oldest first, past any of these.
const (
	keepFor     = time.Hour
	keepJobs    = 10_000 // children included
	keepResults = 512 << 20
)

// job is a top-level job or a child of one. Until done is closed, the job table's lock guards its
// fields. Its resource is replaced and never changed.
type job struct {
	resource *bq.Job
	result   *warehouse.Result
	table    catalog.Name // that holds its result, if it was given a destination
	err      error
	children []*job
	pinned   bool // its location was given, so it is found only there

	done   chan struct{}
	cancel context.CancelFunc
	ended  time.Time
	size   int64 // of its results and its children's
}

type jobKey struct{ project, id string }

func keyOf(reference *bq.JobReference) jobKey { return jobKey{reference.ProjectId, reference.JobId} }

type jobTable struct {
	mu    sync.Mutex
	byKey map[jobKey]*job
	top   []*job // in order of creation
	size  int64
}

func (t *jobTable) add(j *job) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	reference := j.resource.JobReference
	if t.byKey[keyOf(reference)] != nil {
		return warehouse.Errorf(warehouse.Duplicate, "Already Exists: Job %s:%s.%s",
			reference.ProjectId, reference.Location, reference.JobId)
	}
	if t.byKey == nil {
		t.byKey = map[jobKey]*job{}
	}
	t.forgetOld()
	t.byKey[keyOf(reference)], t.top = j, append(t.top, j)
	return nil
}

func (t *jobTable) forgetOld() {
	t.top = slices.DeleteFunc(t.top, func(j *job) bool {
		if j.ended.IsZero() || time.Since(j.ended) < keepFor && len(t.byKey) < keepJobs && t.size < keepResults {
			return false
		}
		for _, gone := range append(j.children, j) {
			delete(t.byKey, keyOf(gone.resource.JobReference))
		}
		t.size -= j.size
		return true
	})
}

// finish gives a job the outcome that another holds.
func (t *jobTable) finish(j, outcome *job) {
	size := sizeOf(outcome.result)
	for _, child := range outcome.children {
		if child.result != outcome.result {
			size += sizeOf(child.result)
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	j.resource = outcome.resource
	j.result = outcome.result
	j.err = outcome.err
	j.children = outcome.children
	j.ended = time.Now()
	j.size = size
	j.table = outcome.table
	t.size += size
	for _, child := range j.children {
		child.done, child.cancel = j.done, j.cancel
		t.byKey[keyOf(child.resource.JobReference)] = child
	}
	close(j.done)
}

func sizeOf(result *warehouse.Result) (size int64) {
	if result == nil {
		return 0
	}
	const cellOverhead = 32
	for _, row := range result.Rows {
		size += value.Size(value.Struct(row), schema.StructOf(result.Columns...)) + cellOverhead*int64(len(row))
	}
	return size
}

// find returns a job with its resource as it is now.
func (t *jobTable) find(key jobKey) (*job, *bq.Job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if j := t.byKey[key]; j != nil {
		return j, j.resource
	}
	return nil, nil
}

// result returns the rows of a query that has ended, or nil.
func (t *jobTable) result(key jobKey) *warehouse.Result {
	t.mu.Lock()
	defer t.mu.Unlock()
	if j := t.byKey[key]; j != nil {
		return j.result
	}
	return nil
}

// list returns a project's top-level jobs or the children of one, newest first.
func (t *jobTable) list(parent jobKey) []*bq.Job {
	t.mu.Lock()
	defer t.mu.Unlock()
	jobs := t.top
	if parent.id != "" {
		jobs = nil
		if t.byKey[parent] != nil {
			jobs = t.byKey[parent].children
		}
	}
	var resources []*bq.Job
	for _, j := range slices.Backward(jobs) {
		if j.resource.JobReference.ProjectId == parent.project {
			resources = append(resources, j.resource)
		}
	}
	return resources
}
