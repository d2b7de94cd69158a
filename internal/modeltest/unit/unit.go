// Package unit runs unit tests: a model over given inputs, against the rows expected.
package unit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/datadiff"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/modeltest/sandbox"
	"tidemark/internal/modeltest/suite"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/build"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/tableio"
)

// Runner makes unit tests ready to run.
type Runner struct {
	// A test that writes a table gets a sandbox. Their origin answers those that only query.
	Sandboxes *sandbox.Maker
}

// Test returns the test that an action of the kind "test" defines.
func (r Runner) Test(action *graph.Action) suite.Test {
	t := test{r, action}
	run := func(ctx context.Context) suite.Outcome {
		differences, err := t.run(ctx)
		if err == nil {
			return suite.Outcome{Differences: differences}
		}
		outcome := suite.Broken(err)
		outcome.Failure.Message = action.Target.Name + ": " + outcome.Failure.Message
		return outcome
	}
	return suite.Test{Kind: suite.Unit, Name: action.Target.Name, File: action.File, Run: run}
}

type test struct {
	Runner
	*graph.Action
}

func (t test) run(ctx context.Context) ([]string, error) {
	got, ordered, err := t.actual(ctx)
	if err != nil {
		return nil, err
	}
	want, err := t.query(ctx, t.Sandboxes.Origin.Warehouse, t.Action.Test.Expected)
	if err != nil {
		return nil, err
	}
	return datadiff.Describe(want, got, ordered), nil
}

func (t test) actual(ctx context.Context) (got warehouse.Result, ordered bool, err error) {
	spec := t.Action.Test
	if spec.Model == nil || spec.Model.Kind != graph.KindIncremental {
		// A query that stands alone is tested as Dataform would, without pre-operations that may need more inputs.
		got, err = t.query(ctx, t.Sandboxes.Origin.Warehouse, spec.Query)
		if spec.Model == nil || !warehouse.Is(err, warehouse.InvalidQuery, warehouse.Invalid, warehouse.NotFound) {
			return got, isOrdered(spec.Query.String()), err
		}
	}
	err = t.Sandboxes.With(ctx, func(box *sandbox.Box) (err error) {
		got, err = t.build(ctx, box)
		return err
	})
	return got, false, err
}

// build runs the model as `run` would, and returns the rows that its table then holds.
func (t test) build(ctx context.Context, box *sandbox.Box) (warehouse.Result, error) {
	model := t.Action.Test.Model
	if !t.Action.Test.Existing.IsBlank() {
		if err := t.fill(ctx, box); err != nil {
			return warehouse.Result{}, err
		}
	}
	if err := box.Build(ctx, sandbox.Run{Literal: model.Kind != graph.KindIncremental}, model); err != nil {
		return warehouse.Result{}, err
	}
	return tableio.Read(ctx, box, plan.Name(model.Target))
}

// fill has the model's first pass make an empty table, and puts the existing rows in it by name.
func (t test) fill(ctx context.Context, box *sandbox.Box) error {
	empty, table, existing := *t.Action.Test.Model, *t.Action.Test.Model.Table, t.Action.Test.Existing
	empty.Table, table.Full.Query = &table, build.NoRows(table.Full.Query)
	if err := box.Build(ctx, sandbox.Run{}, &empty); err != nil {
		return err
	}
	given, err := t.query(ctx, box, existing)
	if err != nil || len(given.Rows) == 0 {
		return err
	}
	// A column of NULLs has the wrong type, and is NULL if it is left out.
	var names []string
	for i, column := range given.Columns {
		if slices.ContainsFunc(given.Rows, func(row []value.Value) bool { return row[i] != nil }) {
			names = append(names, column.Name)
		}
	}
	list := sqltext.IdentList(names)
	insert := diag.Plain(fmt.Sprintf("INSERT %s (%s)", plan.Name(empty.Target).SQL(), list))
	_, err = t.query(ctx, box, build.Format("%s\n%s", insert, build.Over("SELECT "+list+" FROM ", existing, "")))
	return err
}

func (t test) query(ctx context.Context, w warehouse.Warehouse, sql diag.Text) (warehouse.Result, error) {
	result, err := warehouse.Query(ctx, w, warehouse.Job{SQL: sql.String(), Params: t.Sandboxes.Origin.Params})
	if err != nil {
		return result, errors.Join(warehouse.Diagnose(err, sql, t.Range), err)
	}
	return result, nil
}

// isOrdered reports whether the outermost query has an ORDER BY. Only then has its result an order.
func isOrdered(query string) bool {
	code := sqltext.Code(query)
	// Parentheses around the whole query do not count, so the outermost level is the lowest that holds a word.
	depth, outermost, ordered := 0, len(code), false
	for i, t := range code {
		switch {
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		case t.Kind != sqltext.Word, depth > outermost:
		case depth < outermost:
			outermost, ordered = depth, false
		case t.Is("BY") && code[i-1].Is("ORDER"):
			ordered = true
		}
	}
	return ordered
}
