package project

import (
	"github.com/dop251/goja"

	"tidemark/internal/diag"
	"tidemark/internal/project/literal"
)

// newContext returns the functions of `ctx`. They act on whichever action is being
// evaluated, so one set serves all, and they work detached from the object.
func (e *engine) newContext() *goja.Object {
	ctx := e.NewObject()
	define := func(name string, f func(s *scope, call goja.FunctionCall) string) {
		e.Method(ctx, name, func(call goja.FunctionCall) goja.Value { return e.ToValue(f(e.current(), call)) })
	}
	for _, name := range []string{"ref", "resolve"} {
		define(name, func(s *scope, call goja.FunctionCall) string {
			if r, ok := e.reference(s, name, call); ok {
				return s.refer(name, r)
			}
			return ""
		})
	}
	for _, name := range []string{"self", "name", "schema", "database"} {
		define(name, func(s *scope, _ goja.FunctionCall) string { return s.Name(name, nil, e.Caller()) })
	}
	e.Method(ctx, "when", func(call goja.FunctionCall) goja.Value {
		switch {
		case call.Argument(0).ToBoolean():
			return call.Argument(1)
		case goja.IsUndefined(call.Argument(2)):
			return e.ToValue("")
		}
		return call.Argument(2)
	})
	// Helpers that serve every kind of action test whether it is there.
	incremental := e.ToValue(func(goja.FunctionCall) goja.Value { return e.ToValue(e.current().incremental) })
	e.Getter(ctx, "incremental", func(goja.FunctionCall) goja.Value {
		if s := e.current(); !s.action.isTable() && !s.underTest {
			return goja.Undefined()
		}
		return incremental
	})
	for _, m := range methods() {
		if m.inContext {
			define(m.name, func(s *scope, call goja.FunctionCall) string {
				if s.underTest {
					return ""
				}
				if !m.kinds.has(s.action.Kind) {
					e.Throw(diag.New(diag.Range{}, "ctx.%s does not apply to the type %q", m.name, s.action.Kind))
				}
				e.call(m, s.action, call)
				return ""
			})
		}
	}
	return ctx
}

func (e *engine) current() *scope {
	if e.scope == nil {
		e.Throw(diag.New(diag.Range{}, "ctx was used after its action had been evaluated"))
	}
	return e.scope
}

// reference reads the arguments of ref or resolve.
func (e *engine) reference(s *scope, function string, call goja.FunctionCall) (reference, bool) {
	at := e.Caller()
	f := literal.Field{
		Key: "the arguments of " + function, KeyRange: at, Value: literal.Value{Kind: literal.List, Range: at},
	}
	for _, argument := range call.Arguments {
		f.Items = append(f.Items, e.ToLiteral(argument, at))
	}
	if len(f.Items) == 1 {
		f.Value = f.Items[0]
	}
	var r literal.Reader
	found, ok := readReference(&r, f)
	for _, d := range r.Problems {
		e.c.report(s.action, d)
	}
	return found, ok
}
