package run

import (
	"context"
	"errors"

	"tidemark/internal/diag"
	"tidemark/internal/warehouse"
)

// inScript is an error together with the SQL that its offset refers to.
type inScript struct {
	error

	sql diag.Text
}

func (e *inScript) Unwrap() error { return e.error }

// noted is an error with a paragraph for its diagnostic.
type noted struct {
	error

	kind, text string
}

func (e *noted) Unwrap() error { return e.error }

// fail turns what went wrong into the action's diagnostic.
func (t *task) fail(ctx context.Context, err error) {
	t.Status, t.Unsupported, t.NotFound = Failed, warehouse.Is(err, warehouse.Unsupported), warehouse.Is(err, warehouse.NotFound)
	if planned, ok := errors.AsType[*diag.Diagnostic](err); ok {
		t.Failure, t.Reason = planned, planned.Message
		return
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = &noted{errors.New(stopReason(ctx)), "note", "Its open statement and transaction were rolled back."}
	}
	var sql diag.Text
	if e, ok := errors.AsType[*inScript](err); ok {
		sql = e.sql
	}
	t.Failure, t.Reason = warehouse.Diagnose(err, sql, t.Action.Range), err.Error()
	t.Failure.Message = t.Action.Target.Short() + ": " + t.Failure.Message
	if e, ok := errors.AsType[*noted](err); ok {
		t.Failure.Note(e.kind, "%s", e.text)
	}
	for _, w := range t.Stats.Writes {
		if w.Inserted+w.Updated+w.Deleted > 0 && w.Table.Dataset != t.Options.StateDatasetOrDefault() {
			t.Failure.Note("kept", "what it had committed to %s stays: rows inserted %d, updated %d, deleted %d.",
				w.Table, w.Inserted, w.Updated, w.Deleted)
		}
	}
}
