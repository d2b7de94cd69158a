package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/infoschema"
)

// history is what a job will add to INFORMATION_SCHEMA.JOBS:
// its own row, and if it is a script, one for each statement.
type history struct {
	job      infoschema.Job
	children []infoschema.Job
	// The ids of statements count those that Job.Observe hears of, as the REST interface does.
	statements, others int
}

func (w *Warehouse) newHistory(job Job) *history {
	return &history{job: infoschema.Job{
		Project: cmp.Or(job.Project, w.options.Project), Location: cmp.Or(job.Location, w.options.Location),
		ID: cmp.Or(job.ID, "local_"+rand.Text()), Type: "QUERY", SQL: job.SQL, Labels: job.Labels,
		Started: w.options.Now(),
	}}
}

// IsScript reports whether a job is more than one statement, the temporary functions before it aside.
func IsScript(steps []sqltree.Step) bool {
	steps = slices.DeleteFunc(slices.Clone(steps), func(step sqltree.Step) bool {
		if len(steps) == 1 {
			return false
		}
		words := sqltext.Code(step.Source().Text)
		return len(words) > 2 && words[0].Is("CREATE") && (words[1].Is("TEMP") || words[1].Is("TEMPORARY")) &&
			words[2].Is("FUNCTION")
	})
	if len(steps) == 1 {
		_, plain := steps[0].(*sqltree.SQL)
		return !plain
	}
	return len(steps) > 1
}

// remember notes a statement that has ended, or with observed unset an expression or a failure.
func (s *session) remember(child infoschema.Job, observed bool) {
	h := s.history
	if observed {
		child.ID, h.statements = fmt.Sprintf("script_job_%s_%d", h.job.ID, h.statements), h.statements+1
	} else {
		child.ID, h.others = fmt.Sprintf("script_job_%s_x%d", h.job.ID, h.others), h.others+1
	}
	child.Type, child.Parent, child.Project, child.Labels = "QUERY", h.job.ID, h.job.Project, h.job.Labels
	child.Ended = s.warehouse.options.Now()
	if child.Started.IsZero() {
		child.Started = child.Ended
	}
	if s.transaction != nil || child.StatementType == "COMMIT_TRANSACTION" {
		child.Transaction = fmt.Sprint(h.job.ID, "_", s.transactions)
	}
	if extra := s.systemText("@@query_label"); extra != "" {
		child.Labels = map[string]string{}
		maps.Copy(child.Labels, h.job.Labels)
		for label := range strings.SplitSeq(extra, ",") {
			key, text, _ := strings.Cut(strings.TrimSpace(label), ":")
			child.Labels[key] = text
		}
	}
	h.children = append(h.children, child)
}

// account fills in what a statement that has run read and wrote.
func (st *statement) account(child *infoschema.Job, tree sqltree.Node) {
	child.BytesProcessed, child.BytesBilled = st.cost.bytes, warehouse.Billed(st.cost.bytes, st.cost.tables)
	child.Destination, child.Referenced = st.write.Table, nil
	switch n := tree.(type) {
	case *sqltree.Insert, *sqltree.Update, *sqltree.Delete, *sqltree.Merge, *sqltree.Truncate:
		child.Changed = new(st.write) // a copy, or the history would keep the session alive
	case *sqltree.CreateTable:
		child.Destination = n.Name
	}
	for _, s := range st.scans {
		if s.Name.Dataset != "" {
			child.Referenced = append(child.Referenced, s.Name)
		}
	}
	slices.SortFunc(child.Referenced, catalog.Name.Compare)
	child.Referenced = slices.Compact(child.Referenced)
}

func failureOf(err error) *warehouse.Error {
	if failure, ok := errors.AsType[*warehouse.Error](err); ok || err == nil {
		return failure
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return warehouse.Errorf("stopped", "Job execution was cancelled")
	}
	return warehouse.Errorf(warehouse.Invalid, "%v", err)
}

// record adds a job that has ended to the history.
func (w *Warehouse) record(ctx context.Context, h *history, script bool, outcome error) {
	job := h.job
	job.Ended, job.Failure, job.Location = w.options.Now(), failureOf(outcome), cmp.Or(job.Location, defaultLocation)
	children := h.children
	for i, child := range children {
		children[i].Location = job.Location
		job.BytesProcessed, job.BytesBilled = job.BytesProcessed+child.BytesProcessed, job.BytesBilled+child.BytesBilled
		if !script {
			job.StatementType = child.StatementType
			job.Referenced = child.Referenced
			job.Destination = child.Destination
			job.Changed = child.Changed
		}
	}
	if script {
		job.StatementType = "SCRIPT"
	} else {
		children = nil
	}
	if opened, err := w.store(context.WithoutCancel(ctx), false); err == nil {
		opened.RecordJobs(append(children, job)...)
	}
}
