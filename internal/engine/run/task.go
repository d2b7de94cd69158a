package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/ledger"
	"tidemark/internal/engine/plan"
	"tidemark/internal/warehouse"
)

// task is one action on its way to a Result.
type task struct {
	*Runner
	*Result

	dataset dataset
	follows bool // other actions of this run come before it
	settled bool // it is an assertion that has been checked already

	ledger    *ledger.Ledger
	committed warehouse.Stats // of the latest job that claimed the ledger's turn
}

func (t *task) run(ctx context.Context) *Result {
	began := time.Now()
	err := t.inTurn(ctx, t.attempt)
	t.Duration = time.Since(began)
	t.foresee()
	switch {
	case err != nil:
		t.fail(ctx, err)
	case t.Plan.Method == plan.Disabled:
		t.Status, t.Reason = Unchanged, "disabled"
	case t.Plan.Method == plan.Keep:
		t.Status, t.Reason = Unchanged, t.Plan.Reason
	default:
		t.Status = OK
	}
	return t.Result
}

func (t *task) attempt(ctx context.Context) error {
	if t.Action.Archive != nil {
		return t.archive(ctx)
	}
	if config, ok := t.windowConfig(); ok {
		return t.keep(ctx, config)
	}
	if err := t.plan(ctx); err != nil {
		return err
	}
	return t.steps(ctx)
}

func (t *task) plan(ctx context.Context) (err error) {
	state := plan.State{Dataset: t.dataset.found, Analyzer: t.Analyzer, Settled: t.settled}
	if !t.Action.Disabled {
		if t.dataset.err != nil {
			return t.dataset.err
		}
		if state.Table, err = t.table(ctx); err != nil {
			return err
		}
		t.Before = state.Table
	}
	if t.Analyzer != nil && t.Mode != PlanOnly && t.Options.Guards(t.Action, state.Table) {
		if err := t.guard(ctx); err != nil {
			return err
		}
		state.Ledger = t.ledger
	}
	if probe, ok := plan.ProbeFor(t.Action, state.Table, t.Options); ok {
		var result warehouse.Result
		switch err := t.send(ctx, probe.SQL, warehouse.Job{Output: &result}); {
		case err == nil:
			state.Columns = result.Columns
		case probe.Required && !t.excuses(err, false):
			return &noted{err, "why", "onSchemaChange needs the query's columns before anything is written. They are found " +
				"with the variables, temporary tables and temporary functions of the pre-operations, but none of their other effects."}
		}
	}
	if t.Plan, err = plan.For(t.Action, state, t.Options); err != nil {
		return err
	}
	t.Warnings = append(t.Warnings, t.Plan.Warnings...)
	return nil
}

// table returns the action's table as it stands, or nil.
func (t *task) table(ctx context.Context) (*catalog.Table, error) {
	if t.Action.Table == nil || t.dataset.found == nil {
		return nil, nil
	}
	table, err := t.Warehouse.Table(ctx, plan.Name(t.Action.Target))
	if warehouse.Is(err, warehouse.NotFound) {
		return nil, nil
	}
	return table, err
}

func (t *task) steps(ctx context.Context) error {
	switch t.Mode {
	case PlanOnly:
		return nil
	case DryRun, Preview:
		return t.rehearse(ctx)
	}
	for _, step := range t.Plan.Steps {
		if err := t.persist(ctx, step); err != nil {
			return err
		}
		t.StepsDone++
	}
	return nil
}

// rehearse dry-runs the steps.
func (t *task) rehearse(ctx context.Context) error {
	for i, step := range t.Plan.Steps {
		if step.Trial.IsBlank() {
			continue
		}
		err := t.send(ctx, step.Trial, warehouse.Job{DryRun: true})
		switch {
		case err == nil:
			t.Stats.Partial = t.Stats.Partial || step.PartialTrial
			t.Estimated = t.Estimated || step.Estimated
			t.priceBaseline(ctx, step)
		case t.excuses(err, i > 0):
			return nil
		case t.follows:
			return &noted{err, "note", "Nothing was built, so this was checked against the tables as they stand now."}
		default:
			return err
		}
	}
	return nil
}

// priceBaseline finds, for a preview, what a step would cost had it not been rewritten.
func (t *task) priceBaseline(ctx context.Context, step plan.Step) {
	if t.Mode != Preview || step.Baseline.IsBlank() {
		return
	}
	stats, err := t.Warehouse.Run(ctx, warehouse.Job{SQL: step.Baseline.String(), Params: t.Params, DryRun: true})
	stats.Partial = stats.Partial || step.PartialTrial
	t.Baseline = &Baseline{stats, err}
}

// excuses reports whether a run that writes nothing passes over err, because what is missing
// may be made by something that a real run does first. If so, it records why the action has no full price.
func (t *task) excuses(err error, afterOwnStep bool) bool {
	lacksInput := t.Mode.previews() && (t.follows || afterOwnStep)
	lacksDataset := t.Action.Operation != nil && t.dataset.found == nil
	if !warehouse.Is(err, warehouse.NotFound) || !lacksInput && !lacksDataset {
		return false
	}
	t.Stats.Partial, t.Reason = true, err.Error()
	return true
}

// persist performs a step, and tries again as often as is allowed and safe.
func (t *task) persist(ctx context.Context, step plan.Step) error {
	const longestPause = time.Minute
	for attempt, pause := 0, t.Backoff; ; attempt, pause = attempt+1, min(2*pause, longestPause) {
		err := t.perform(ctx, step)
		_, refused := errors.AsType[*warehouse.Error](err) // any other error leaves the outcome unknown
		if !refused || warehouse.Is(err, warehouse.Unsupported) || errors.Is(err, errOvertaken) || attempt == t.Retries {
			return err
		}
		if !step.Atomic() {
			return &noted{err, "note", "It was not tried again, because part of its script may have been committed."}
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		t.Retried++
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

func (t *task) perform(ctx context.Context, step plan.Step) error {
	switch step.Kind {
	case plan.CountRows:
		return t.count(ctx, step.SQL)
	case plan.Document:
		return t.document(ctx)
	case plan.PatchFields:
		return t.patch(ctx, step.Purpose, step.FieldsPatch)
	}
	var job warehouse.Job
	if step.Estimated {
		job.PriceBy = step.Trial.String()
	}
	if step.Claims {
		return t.claim(ctx, step.SQL, job)
	}
	return t.send(ctx, step.SQL, job)
}

// send runs the user's SQL with the settings of job.
func (t *task) send(ctx context.Context, sql diag.Text, job warehouse.Job) error {
	job.SQL, job.Params = sql.String(), slices.Concat(t.Params, job.Params)
	if _, err := t.submit(ctx, job); err != nil {
		return &inScript{err, sql}
	}
	return nil
}

// submit runs a job as the action's, and adds what it cost to the action's statistics.
func (t *task) submit(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
	stats, err := t.Warehouse.Run(ctx, t.owned(job))
	t.Stats = sum(t.Stats, stats)
	return stats, err
}

// owned gives a job the action's labels and reservation.
func (t *task) owned(job warehouse.Job) warehouse.Job {
	job.Reservation, job.Labels = t.Action.Reservation, map[string]string{}
	maps.Copy(job.Labels, t.Labels)
	if table := t.Action.Table; table != nil {
		for _, label := range table.Labels {
			job.Labels[label.Key] = label.Value
		}
	}
	return job
}

func (t *task) count(ctx context.Context, sql diag.Text) error {
	var result warehouse.Result
	if err := t.send(ctx, sql, warehouse.Job{Output: &result}); err != nil {
		return err
	}
	if len(result.Rows) != 1 || len(result.Rows[0]) != 1 {
		return fmt.Errorf("the warehouse answered a count with %d rows", len(result.Rows))
	}
	count := result.Rows[0][0]
	if count == value.Int(0) {
		return nil
	}
	t.Reason = value.Text(count) + " rows break the assertion"
	if count == value.Int(1) {
		t.Reason = "1 row breaks the assertion"
	}
	return &noted{errors.New(t.Reason), "see", "SELECT * FROM " + plan.Name(t.Action.Target).SQL()}
}

func (t *task) document(ctx context.Context) error {
	var warnings diag.List
	err := t.patch(ctx, "set descriptions, labels and policy tags", func(table *catalog.Table) (patch *warehouse.Patch) {
		patch, warnings = plan.Patch(t.Action, table)
		return patch
	})
	t.Warnings = append(t.Warnings, warnings...)
	return err
}

// patch changes the table's metadata. A patch holds the whole schema, so if
// the table changes between reading and patching, it is read again.
func (t *task) patch(ctx context.Context, purpose string, patchFor func(*catalog.Table) *warehouse.Patch) error {
	const attempts = 5
	name := plan.Name(t.Action.Target)
	for attempt := 1; ; attempt++ {
		table, err := t.Warehouse.Table(ctx, name)
		if err != nil {
			return err
		}
		if patch := patchFor(table); patch != nil {
			err = t.Warehouse.PatchTable(ctx, name, *patch)
		}
		if err == nil {
			return nil
		}
		if !warehouse.Is(err, warehouse.StaleETag) || attempt == attempts {
			return &noted{err, "note", "What failed was the step to " + purpose + "."}
		}
	}
}
