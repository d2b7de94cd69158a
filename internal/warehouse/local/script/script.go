// Package script interprets BigQuery's procedural language: variables, control flow, handlers and procedures.
// It leaves SQL to its Host.
package script

import (
	"context"
	"errors"
	"maps"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
)

// Variable is a value with its declared type.
type Variable struct {
	schema.Field
	Value value.Value
}

// Variables holds what SQL can read, by the names of sqltree.Variable.
type Variables map[string]*Variable

// Host runs the SQL of a script. It supplies the system variables, bar those of a handler.
type Host interface {
	Parse(sql string) ([]sqltree.Step, error)
	Type(name sqltree.Fragment) (schema.Field, error)
	// Procedure finds a procedure.
	Procedure(ctx context.Context, path []string) (*sqltree.Routine, error)

	// Execute runs a statement. The result of a query goes to output, or with none it becomes the script's.
	Execute(ctx context.Context, step *sqltree.SQL, vars Variables, output warehouse.RowWriter) error
	// Evaluate computes an expression, for a variable of the given type unless that is the zero Field.
	Evaluate(ctx context.Context, sql sqltree.Fragment, want schema.Field, vars Variables) (Variable, error)
	SetSystemVariable(name string, v value.Value) error
	Transact(ctx context.Context, action sqltree.TransactionAction) error

	// Guessing reports whether this is a dry run that has skipped a write, and can no longer trust what it computes.
	Guessing() bool
}

// ErrStopped ends a dry run at a branch that it cannot decide.
var ErrStopped = errors.New("the dry run stops here")

// Run runs the steps of a script. An error is a *warehouse.Error with its offset, ErrStopped, or the context's.
func Run(ctx context.Context, host Host, steps []sqltree.Step, params Variables) error {
	top := frame{host: host, vars: maps.Clone(params)}
	if top.vars == nil {
		top.vars = Variables{}
	}
	return returned(top.steps(ctx, steps))
}

// frame is the state of a block. It is passed by value; a block that declares variables clones vars.
type frame struct {
	host     Host
	vars     Variables
	handling *failure
	calls    int // procedures that are running
}

// jump is BREAK, CONTINUE or RETURN on its way out, as an error.
type jump struct{ *sqltree.Jump }

func (j jump) Error() string { return j.Text }

// returned ends the way of a RETURN.
func returned(err error) error {
	if _, ok := errors.AsType[jump](err); ok {
		return nil
	}
	return err
}

// failure is an error that a handler can catch.
type failure struct {
	cause     *warehouse.Error
	statement string
}

func (f *failure) Error() string { return f.cause.Error() }

func (f *failure) Unwrap() error { return f.cause }

func (f frame) steps(ctx context.Context, steps []sqltree.Step) error {
	for _, step := range steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := f.step(ctx, step); err != nil {
			return placed(err, step)
		}
	}
	if len(steps) == 0 { // lest an empty loop never end
		return ctx.Err()
	}
	return nil // the last step may have committed, however ctx stands now
}

// placed ties an error to the step that raised it, unless an inner one has claimed it.
func placed(err error, step sqltree.Step) error {
	_, claimed := errors.AsType[*failure](err)
	cause, ours := errors.AsType[*warehouse.Error](err)
	if claimed || !ours {
		return err
	}
	if cause.Offset == warehouse.NoOffset {
		cause.Offset = step.Span().Start
	}
	return &failure{cause, step.Source().Text}
}

// outside moves an error in a text that is not the script's own to the step that ran that text.
func outside(err error, step sqltree.Step) error {
	if cause, ours := errors.AsType[*warehouse.Error](err); ours {
		cause.Offset = step.Span().Start
	}
	return err
}

func invalid(format string, args ...any) error {
	return warehouse.Errorf(warehouse.InvalidQuery, format, args...)
}

func (f frame) step(ctx context.Context, step sqltree.Step) error {
	switch s := step.(type) {
	case *sqltree.SQL:
		return f.host.Execute(ctx, s, f.vars, nil)
	case *sqltree.Transaction:
		return f.host.Transact(ctx, s.Action)
	case *sqltree.Declare:
		return f.declare(ctx, s)
	case *sqltree.Set:
		return f.set(ctx, s)
	case *sqltree.Block:
		return f.block(ctx, s)
	case *sqltree.If:
		return f.branch(ctx, s)
	case *sqltree.Loop:
		return f.loop(ctx, s)
	case *sqltree.For:
		return f.forEach(ctx, s)
	case *sqltree.Raise:
		return f.raise(ctx, s)
	case *sqltree.Assert:
		return f.assert(ctx, s)
	case *sqltree.ExecuteImmediate:
		return f.executeImmediate(ctx, s)
	case *sqltree.CallProcedure:
		return f.call(ctx, s)
	default:
		return jump{step.(*sqltree.Jump)}
	}
}
