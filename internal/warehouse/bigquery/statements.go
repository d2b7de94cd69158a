package bigquery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	bq "cloud.google.com/go/bigquery"
	"github.com/cenkalti/backoff/v5"
	"google.golang.org/api/iterator"

	"tidemark/internal/warehouse"
)

// listPatience is how long the children of a script that has ended may take to be listed.
const listPatience = 30 * time.Second

// statement is a job that has ended: a child of a script, or one that was sent.
type statement struct {
	*bq.Job
	status  *bq.JobStatus
	counted countedJob
}

func (s statement) failed() bool {
	return s.status == nil || s.status.Statistics == nil || s.status.Err() != nil
}

func (s statement) kind() string { return queryStatistics(s.status).StatementType }

func (s statement) isScript() bool {
	return s.status.Statistics != nil && (s.kind() == scriptType || s.status.Statistics.NumChildJobs > 0)
}

func (s statement) isSelect() bool {
	if s.failed() {
		return false
	}
	script := s.status.Statistics.ScriptStatistics
	return s.kind() == "SELECT" && (script == nil || script.EvaluationKind != "EXPRESSION")
}

func (s statement) transaction() string {
	if info := s.status.Statistics.TransactionInfo; info != nil {
		return info.TransactionID
	}
	return ""
}

// statements lists what a job ran, last first: its children, or else itself. After an error, some may be missing.
func (w *Warehouse) statements(ctx context.Context, job statement) (list []statement, err error) {
	if !job.isScript() {
		// Only the finished job's configuration names the table.
		if !job.failed() && queryStatistics(job.status).DMLStats != nil {
			finished, err := w.find(ctx, bq.JobIDConfig{JobID: job.ID(), Location: job.Location()})
			if err != nil {
				return nil, err
			}
			job.Job = finished
		}
		return []statement{job}, nil
	}
	patience, expected := min(listPatience, w.options.Patience), job.status.Statistics.NumChildJobs
	deadline := time.Now().Add(patience)
	return retry(ctx, betweenPolls, func() ([]statement, error) {
		list, err := call(ctx, w.options.Patience, job.children)
		if warehouse.Is(err, warehouse.AccessDenied) {
			err = fmt.Errorf("listing its child jobs was refused, which bigquery.jobs.list allows: %w", err)
		}
		if err != nil || int64(len(list)) >= expected {
			return list, backoff.Permanent(err)
		}
		err = fmt.Errorf("after %s BigQuery lists only %d of its %d statements", patience, len(list), expected)
		if time.Now().After(deadline) {
			return list, backoff.Permanent(err)
		}
		return list, err
	})
}

// children lists those of a script's jobs that are shown as ended.
func (s statement) children(ctx context.Context) (list []statement, err error) {
	type page struct {
		Jobs []countedJob `json:"jobs"`
	}
	counted := map[string]countedJob{}
	children := s.Children(overhearing(ctx, func(p page) {
		for _, job := range p.Jobs {
			counted[job.Reference.JobId] = job
		}
	}))
	for {
		child, err := children.Next()
		if errors.Is(err, iterator.Done) {
			return list, nil
		} else if err != nil {
			return nil, err
		}
		if status := child.LastStatus(); status != nil && status.Done() {
			list = append(list, statement{child, status, counted[child.ID()]})
		}
	}
}

// stoppedShort reports whether a script is seen to have failed in statements that cannot have committed anything.
// After a fault of BigQuery's own, the mere lack of a COMMIT among its children is not relied on.
func stoppedShort(statements []statement) (seen bool) {
	for _, s := range statements {
		if !s.failed() {
			continue
		}
		kind := s.kind()
		if kind != "SELECT" && (kind == "" || kind == "COMMIT_TRANSACTION" || s.transaction() == "") {
			return false
		}
		seen = true
	}
	return seen
}

// lasting keeps the statements that succeeded, may have had an effect,
// and ran outside a transaction or in one that was committed.
func lasting(statements []statement) (list []statement) {
	kept := map[string]bool{"": true}
	for _, s := range statements { // a COMMIT comes before its statements here
		if s.failed() {
			continue
		}
		switch s.kind() {
		case "COMMIT_TRANSACTION":
			kept[s.transaction()] = true
		case "SELECT", "ASSERT", "BEGIN_TRANSACTION", "ROLLBACK_TRANSACTION":
		default:
			if kept[s.transaction()] {
				list = append(list, s)
			}
		}
	}
	return list
}

// writes adds up the rows that DML changed in each table.
func writes(statements []statement) (list []warehouse.Write) {
	for _, s := range statements {
		counts, table := queryStatistics(s.status).DMLStats, queryConfig(s.Job).Dst
		if counts == nil || table == nil {
			continue
		}
		i := slices.IndexFunc(list, func(w warehouse.Write) bool { return w.Table == nameOf(table) })
		if i < 0 {
			i, list = len(list), append(list, warehouse.Write{Table: nameOf(table)})
		}
		list[i].Inserted += counts.InsertedRowCount
		list[i].Updated += counts.UpdatedRowCount
		list[i].Deleted += counts.DeletedRowCount
	}
	return list
}
