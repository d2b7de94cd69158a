package jsvm

import (
	"slices"
	"strconv"

	"github.com/dop251/goja"
)

func (g *guards) parseJSON(original builtin, call goja.FunctionCall) goja.Value {
	text := primitive(call.Argument(0))
	g.limit(jsonDepth(longText(text)), "JSON.parse")
	parsed := original.call(call.This, text)
	reviver, ok := goja.AssertFunction(call.Argument(1))
	if !ok {
		return parsed
	}
	root := g.NewObject()
	put(root, "", parsed)
	return g.revive(reviver, root, "")
}

func jsonDepth(text string) (deepest int) {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}

// revive replaces the engine's own walk, which has no end once a reviver has put a cycle in its way.
func (g *guards) revive(reviver goja.Callable, holder *goja.Object, key string) goja.Value {
	v := holder.Get(key)
	if v == nil {
		v = goja.Undefined()
	}
	if object, ok := v.(*goja.Object); ok {
		g.descend("JSON.parse")
		defer g.ascend()
		for _, key := range g.keysOf(object) {
			if revived := g.revive(reviver, object, key); goja.IsUndefined(revived) {
				_ = object.Delete(key) // The standard ignores a frozen object.
			} else {
				put(object, key, revived)
			}
		}
	}
	return Must(reviver(holder, g.ToValue(key), v))
}

func (g *guards) keysOf(object *goja.Object) (keys []string) {
	if !g.isArray.call(nil, object).ToBoolean() {
		return object.Keys()
	}
	for i := range object.Get("length").ToInteger() {
		keys = append(keys, strconv.FormatInt(i, 10))
	}
	return keys
}

// put leaves a frozen object as it is.
func put(object *goja.Object, key string, v goja.Value) {
	_ = object.DefineDataProperty(key, v, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
}

// stringifyJSON watches the depth from a replacer, which sees each value before the engine goes into it.
func (g *guards) stringifyJSON(original builtin, call goja.FunctionCall) goja.Value {
	value, replacer, indent := call.Argument(0), call.Argument(1), call.Argument(2)
	if g.isArray.call(nil, replacer).ToBoolean() {
		// A list of keys cannot be given together with a function, so the depth takes a pass of its own.
		g.stringifyWatched(original, value, g.keeping(replacer.(*goja.Object)), goja.Undefined())
		return original.call(call.This, value, replacer, indent)
	}
	replace := func(call goja.FunctionCall) goja.Value { return call.Argument(1) }
	if theirs, ok := goja.AssertFunction(replacer); ok {
		replace = func(call goja.FunctionCall) goja.Value { return Must(theirs(call.This, call.Arguments...)) }
	}
	return g.stringifyWatched(original, value, replace, indent)
}

// writing is the state of the innermost JSON.stringify.
type writing struct {
	replace builtin
	open    []goja.Value // the objects that are being written, outermost first
}

func (g *guards) stringifyWatched(original builtin, value goja.Value, replace builtin, indent goja.Value) goja.Value {
	defer func(outer writing) { g.writing = outer }(g.writing)
	g.writing = writing{replace: replace, open: make([]goja.Value, 0, 4)}
	return original.call(goja.Undefined(), value, g.watcher, indent)
}

func (g *guards) watch(call goja.FunctionCall) goja.Value {
	w := &g.writing
	for len(w.open) > 0 && w.open[len(w.open)-1] != call.This {
		w.open = w.open[:len(w.open)-1]
	}
	v := w.replace(call)
	if _, ok := v.(*goja.Object); ok {
		w.open = append(w.open, v)
		g.limit(len(w.open), "JSON.stringify")
	}
	return v
}

// keeping returns a replacer that leaves out what a list of keys does.
func (g *guards) keeping(list *goja.Object) builtin {
	kept := []string{""} // the key of the whole value
	for _, index := range g.keysOf(list) {
		if key := list.Get(index); key != nil {
			kept = append(kept, key.String())
		}
	}
	return func(call goja.FunctionCall) goja.Value {
		if slices.Contains(kept, call.Argument(0).String()) || g.isArray.call(nil, call.This).ToBoolean() {
			return call.Argument(1)
		}
		return goja.Undefined()
	}
}
