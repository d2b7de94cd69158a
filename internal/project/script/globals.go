package script

import (
	"fmt"
	"strings"

	"github.com/dop251/goja"

	"tidemark/internal/diag"
)

func (r *Runtime) installGlobals(options Options) {
	global := r.GlobalObject()
	r.Put(global, "global", global)

	console := r.NewObject()
	for _, name := range []string{"log", "info", "warn", "error", "debug", "trace", "dir", "table"} {
		r.Method(console, name, func(call goja.FunctionCall) goja.Value {
			if options.Console != nil {
				for line := range strings.SplitSeq(r.display(call.Arguments), "\n") {
					_, _ = fmt.Fprintln(options.Console, diag.Printable(line))
				}
			}
			return goja.Undefined()
		})
	}
	r.Put(global, "console", console)

	// As in Dataform, the environment is hidden.
	process := r.NewObject()
	r.Put(process, "env", r.NewObject())
	r.Put(process, "argv", r.NewArray())
	r.Put(global, "process", process)

	// The engine lacks these or gives other text than Node.js, which would compile to other SQL.
	for _, name := range []string{"Intl", "Buffer"} {
		r.Put(global, name, r.ReadOnly(name, nil))
	}
}

func (r *Runtime) refuseLocale(method string) {
	r.Refuse(diag.New(diag.Range{}, "%s is not supported", method).
		Note("fix", "build the text from parts that no locale affects, such as toISOString or toFixed."))
}

// display joins the arguments of console.log, showing objects as JSON.
func (r *Runtime) display(args []goja.Value) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if object, ok := arg.(*goja.Object); ok && (object.ClassName() == "Object" || object.ClassName() == "Array") {
			if r.Try(func() { words[i] = r.Stringify(object) }) == nil {
				continue
			}
		}
		words[i] = arg.String()
	}
	return strings.Join(words, " ")
}

// ReadOnly returns an object of which only the properties that get knows are supported. Any other
// use throws, so that code that relies on it cannot silently compile to something else.
func (r *Runtime) ReadOnly(name string, get func(key string) goja.Value) *goja.Object {
	return r.NewDynamicObject(readOnly{r, name, get})
}

type readOnly struct {
	r    *Runtime
	name string
	get  func(key string) goja.Value
}

func (o readOnly) Get(key string) goja.Value {
	if o.get != nil {
		if value := o.get(key); value != nil {
			return value
		}
	}
	if key != "toJSON" && key != "toString" && key != "valueOf" {
		o.r.Refuse(diag.New(diag.Range{}, "%s.%s is not supported", o.name, key))
	}
	return nil
}

func (o readOnly) Set(key string, _ goja.Value) bool { return o.Delete(key) }

func (o readOnly) Delete(key string) bool {
	o.r.Refuse(diag.New(diag.Range{}, "changing %s.%s is not supported", o.name, key))
	return false
}

func (o readOnly) Has(key string) bool { return o.get != nil && o.get(key) != nil }

func (readOnly) Keys() []string { return nil }
