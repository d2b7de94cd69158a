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

// with returns a frame whose new variables end with it.
func (f frame) with(more Variables) frame {
	f.vars = maps.Clone(f.vars)
	maps.Copy(f.vars, more)
	return f
}

func (f frame) block(ctx context.Context, s *sqltree.Block) error {
	err := f.with(nil).steps(ctx, s.Body)
	// What the local warehouse lacks would not have failed in BigQuery, so no handler may hide it.
	if caught, ok := errors.AsType[*failure](err); ok && s.HasHandler && caught.cause.Reason != warehouse.Unsupported {
		handler := f.with(caught.variables())
		handler.handling = caught
		err = handler.steps(ctx, s.Handler)
	}
	if j, ok := errors.AsType[jump](err); ok && j.Label != "" && j.Label == s.Label {
		return nil
	}
	return err
}

// variables gives a handler its @@error. The stack trace is empty.
func (f *failure) variables() Variables {
	text, integer := schema.String.Type(), schema.Int64.Type()
	of := func(s string) *Variable { return &Variable{schema.Field{Type: text}, value.String(s)} }
	frame := schema.StructOf(
		schema.Field{Name: "line", Type: integer}, schema.Field{Name: "column", Type: integer},
		schema.Field{Name: "filename", Type: text}, schema.Field{Name: "location", Type: text})
	return Variables{
		"@@error.message": of(f.cause.Message), "@@error.statement_text": of(f.statement),
		"@@error.formatted_stack_trace": of(""),
		"@@error.stack_trace":           {schema.Field{Type: schema.ArrayOf(frame)}, value.Array{}},
	}
}

func (f frame) holds(ctx context.Context, condition sqltree.Fragment) (bool, error) {
	v, err := f.host.Evaluate(ctx, condition, schema.Field{Type: schema.Bool.Type()}, f.vars)
	return v.Value == value.Bool(true), err
}

func (f frame) branch(ctx context.Context, s *sqltree.If) error {
	if f.host.Guessing() {
		return ErrStopped
	}
	const subject = "@case_subject"
	test := f.holds
	if s.Subject.Given() {
		v, err := f.host.Evaluate(ctx, s.Subject, schema.Field{}, f.vars)
		if err != nil {
			return err
		}
		test = func(ctx context.Context, when sqltree.Fragment) (bool, error) {
			return f.with(Variables{subject: &v}).holds(ctx, sqltree.Fragment{
				Text: "(" + when.Text + ") = " + subject, Offset: when.Offset - 1,
			})
		}
	}
	for _, arm := range s.Arms {
		if taken, err := test(ctx, arm.Condition); err != nil {
			return err
		} else if taken {
			return f.steps(ctx, arm.Body)
		}
	}
	return f.steps(ctx, s.Else)
}

// round runs a loop's body once, and reports whether the loop goes on.
func (f frame) round(ctx context.Context, label string, body []sqltree.Step) (bool, error) {
	if f.host.Guessing() {
		return false, ErrStopped
	}
	err := f.steps(ctx, body)
	if j, ok := errors.AsType[jump](err); ok && j.Kind != sqltree.Return && (j.Label == "" || j.Label == label) {
		return j.Kind == sqltree.Continue, nil
	}
	return err == nil, err
}

func (f frame) loop(ctx context.Context, s *sqltree.Loop) error {
	for {
		if s.While.Given() {
			if goOn, err := f.holds(ctx, s.While); !goOn {
				return err
			}
		}
		if goOn, err := f.round(ctx, s.Label, s.Body); !goOn {
			return err
		}
		if s.Until.Given() {
			if done, err := f.holds(ctx, s.Until); done || err != nil {
				return err
			}
		}
	}
}

func (f frame) forEach(ctx context.Context, s *sqltree.For) error {
	var result warehouse.Result
	if err := f.host.Execute(ctx, &sqltree.SQL{Scripted: sqltree.Scripted{Fragment: s.Query}}, f.vars,
		&result); err != nil {
		return err
	}
	for _, row := range result.Rows {
		current := &Variable{
			schema.Field{Name: s.Variable, Type: schema.StructOf(result.Columns...)}, value.Struct(row),
		}
		if goOn, err := f.with(Variables{s.Variable: current}).round(ctx, s.Label, s.Body); !goOn {
			return err
		}
	}
	return nil
}

func (f frame) raise(ctx context.Context, s *sqltree.Raise) error {
	if !s.Message.Given() {
		return f.handling
	}
	message, err := f.host.Evaluate(ctx, s.Message, schema.Field{Type: schema.String.Type()}, f.vars)
	if err != nil {
		return err
	}
	return invalid("%s", value.Text(message.Value))
}

func (f frame) assert(ctx context.Context, s *sqltree.Assert) error {
	switch holds, err := f.holds(ctx, s.Condition); {
	case err != nil || holds || f.host.Guessing():
		return err
	case s.Description != "":
		return invalid("%s", s.Description)
	}
	return invalid("Assertion failed: %s", s.Condition.Text)
}
