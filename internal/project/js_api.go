package project

import (
	"cmp"
	"path"

	"github.com/dop251/goja"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/literal"
	"tidemark/internal/project/script"
)

// installAPI adds publish and its kin to an object.
func (e *engine) installAPI(object *goja.Object) {
	for _, f := range []struct {
		name string
		kind graph.Kind
	}{
		{"publish", graph.KindView}, {"operate", graph.KindOperations}, {"assert", graph.KindAssertion},
		{"test", graph.KindTest},
	} {
		e.Method(object, f.name, func(call goja.FunctionCall) goja.Value {
			return e.define(f.kind, call.Argument(0), call.Argument(1))
		})
	}
	e.Method(object, "declare", func(call goja.FunctionCall) goja.Value {
		if !isConfig(call.Argument(0)) {
			e.Throw(diag.New(diag.Range{}, "declare takes an object, such as {schema: \"raw\", name: \"orders\"}"))
		}
		return e.define(graph.KindDeclaration, goja.Undefined(), call.Argument(0))
	})
	e.Method(object, "getContents", e.getContents)
	e.Method(object, "notebook", e.unsupported("notebooks are not supported"))
	e.Method(object, "jitData", e.unsupported("compilation at run time (jitData) is not supported"))
}

func (e *engine) unsupported(message string) func(goja.FunctionCall) goja.Value {
	return func(goja.FunctionCall) goja.Value {
		e.Refuse(diag.New(diag.Range{}, "%s", message))
		return nil
	}
}

func isConfig(v goja.Value) bool {
	_, isObject := v.(*goja.Object)
	return isObject && !script.IsFunction(v) && !script.IsArray(v)
}

// define adds an action and returns its builder. The argument is its config or its SQL.
func (e *engine) define(kind graph.Kind, name, argument goja.Value) goja.Value {
	c := e.c
	d := c.newDraft(kind, e.Caller())
	d.File = cmp.Or(e.Loading(), d.File)
	config := literal.Value{Kind: literal.Object, Range: d.Range}
	if isConfig(argument) {
		config = e.ToLiteral(argument, d.Range)
	} else if argument.ToBoolean() {
		d.query = e.sql(argument, kind == graph.KindOperations)
	}
	c.reading(d, func(r *configReader) {
		if f := config.Field("type"); d.isTable() && f.Kind != literal.Undefined {
			known, _ := r.kind(f, relations)
			d.Kind = cmp.Or(known, graph.KindIncremental) // which takes the most keys
		}
		r.configure(config,
			r.String(literal.Field{Key: "the name", KeyRange: d.Range, Value: e.ToLiteral(name, d.Range)}))
	})
	c.add(d)
	return e.builder(d)
}

func (e *engine) getContents(call goja.FunctionCall) goja.Value {
	name := call.Argument(0).String()
	file := e.Within(path.Dir(cmp.Or(e.Loading(), *e.c.file.Load())), path.Join(".", name))
	if path.Ext(file) != ".md" {
		e.Throw(diag.New(diag.Range{}, "getContents reads only .md files, not %q", name))
	}
	return e.Load(file).ToObject(e.Runtime.Runtime).Get("contents")
}
