package project

import (
	"path"

	"github.com/dop251/goja"

	"tidemark/internal/diag"
	"tidemark/internal/project/literal"
	"tidemark/internal/project/script"
	"tidemark/internal/project/source"
	"tidemark/internal/project/sqlx"
)

// CoreVersion is the version of Dataform's compiler whose behaviour this package follows.
const CoreVersion = "3.0.62"

// engine is the JavaScript runtime with Dataform's API in it.
type engine struct {
	*script.Runtime
	c *compiler

	session  *goja.Object // the global `dataform`
	vars     goja.Value
	includes *goja.Object // their exports by name, until they become globals

	builders  map[*goja.Object]*draft
	prototype map[kinds]*goja.Object
	context   *goja.Object // what every `ctx` inherits
	scope     *scope       // the evaluation in progress
	tracers   map[*diag.File]*sqlx.Tracer
}

func newEngine(c *compiler, files []*file) *engine {
	e := &engine{
		Runtime: script.New(c.ctx, c.dir, script.Options{Now: c.options.Now, Console: c.options.Console}), c: c,
		builders: map[*goja.Object]*draft{}, prototype: map[kinds]*goja.Object{},
		tracers: map[*diag.File]*sqlx.Tracer{},
	}
	for _, f := range files {
		if f.program != nil {
			e.Add(f.program)
		}
	}
	e.run(func() {
		e.includes, e.session, e.context = e.NewObject(), e.NewObject(), e.newContext()
		e.installAPI(e.session)
		e.Put(e.session, "projectConfig", e.NewDynamicObject(projectConfig{e}))
		e.Put(e.session, "rootDir", e.ToValue(c.dir.Path))
		e.Put(e.session, "actions", e.ReadOnly("dataform.actions", nil))
		e.Put(e.GlobalObject(), "dataform", e.session)

		core := e.NewObject()
		e.Put(core, "session", e.session)
		e.Put(core, "version", e.ToValue(CoreVersion))
		e.Provide("@dataform/core", core)
	})
	return e
}

// do runs f, which may call into JavaScript, and returns what it throws.
func (e *engine) do(f func()) *diag.Diagnostic {
	thrown := e.Do(f)
	if thrown != nil && e.c.ctx.Err() != nil && e.c.interruption == nil {
		e.c.interruption = thrown
	}
	for _, d := range e.Refused {
		if d != thrown {
			e.c.fileProblems(d)
		}
	}
	e.Refused = nil
	return thrown
}

// run is do, with what is thrown reported against the file being compiled.
func (e *engine) run(f func()) {
	if thrown := e.do(f); thrown != nil {
		e.c.fileProblems(thrown)
	}
}

// load evaluates a JavaScript file.
func (e *engine) load(f *file) {
	e.run(func() {
		if exports := e.Load(f.path); f.isInclude() {
			e.Put(e.includes, baseName(f.path), exports)
		}
	})
}

// finishIncludes makes globals of the includes and the API, the first time it is called.
func (e *engine) finishIncludes() {
	if e.includes == nil {
		return
	}
	e.run(func() {
		for _, name := range e.includes.Keys() {
			e.Put(e.GlobalObject(), name, e.includes.Get(name))
		}
		e.installAPI(e.GlobalObject())
	})
	e.includes = nil
}

// evaluate runs f with a `ctx` for the scope, and reports what it throws.
func (e *engine) evaluate(s *scope, f func(ctx goja.Value)) {
	outer := e.scope
	e.scope = s
	thrown := e.do(func() { f(e.CreateObject(e.context)) })
	e.scope = outer
	if thrown != nil {
		e.c.report(s.action, thrown)
	}
}

// sql returns the snippet for an argument that is SQL, or a function of `ctx` that returns it.
// Where several statements are allowed, an array of them will do as well.
func (e *engine) sql(argument goja.Value, several bool) snippet {
	at := e.Caller()
	return func(s *scope) (texts []diag.Text) {
		e.evaluate(s, func(ctx goja.Value) {
			value := argument
			if script.IsFunction(value) {
				value = e.Call(value, ctx)
			}
			if goja.IsUndefined(value) || goja.IsNull(value) {
				return
			}
			values := []goja.Value{value}
			if several {
				values = script.Items(value)
			}
			for _, v := range values {
				if !goja.IsString(v) {
					e.Throw(diag.New(at, "SQL must be a string, not %v", e.ToLiteral(v, at).Kind))
				}
				texts = append(texts, s.trace(e.tracer(at.File), v.String(), at))
			}
		})
		return texts
	}
}

func (e *engine) tracer(file *diag.File) *sqlx.Tracer {
	if e.tracers[file] == nil {
		var code []diag.Range
		if file != nil && path.Ext(file.Path) == ".js" {
			code = append(code, source.Content(file))
		}
		e.tracers[file] = sqlx.NewTracer(code...)
	}
	return e.tracers[file]
}

// argument returns an argument of a call as a field named after the function.
func (e *engine) argument(name string, value goja.Value) literal.Field {
	at := e.Caller()
	return literal.Field{Key: name, KeyRange: at, Value: e.ToLiteral(value, at)}
}
