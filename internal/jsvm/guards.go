package jsvm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"
)

// guards stand in for the built-in functions that recurse in Go. They throw a RangeError, as V8 does.
type guards struct {
	*goja.Runtime

	depth   int // of the guarded calls under way
	writing writing
	watcher goja.Value // watch, as a function of JavaScript's, which is costly to make

	// These are taken before any code can replace them.
	parse, stringify, isArray builtin
	rangeError                goja.Value
}

// builtin is a function of the engine's own.
type builtin func(goja.FunctionCall) goja.Value

func (f builtin) call(this goja.Value, args ...goja.Value) goja.Value {
	return f(goja.FunctionCall{This: this, Arguments: args})
}

// guard is called in place of a built-in function.
type guard func(original builtin, call goja.FunctionCall) goja.Value

func installGuards(r *goja.Runtime) *guards {
	g := &guards{Runtime: r, rangeError: r.Get("RangeError")}
	g.watcher = g.ToValue(g.watch)
	g.isArray = g.builtin("Array.isArray")
	g.parse = g.wrap("JSON.parse", g.parseJSON)
	g.stringify = g.wrap("JSON.stringify", g.stringifyJSON)
	g.wrap("Array.prototype.flat", g.flat)
	// These reach themselves again through a value, with no call of JavaScript's between.
	for _, name := range []string{
		"Array.prototype.join", "Array.prototype.toLocaleString", "Error.prototype.toString",
		"Object.prototype.toLocaleString", "RegExp.prototype.toString",
	} {
		g.wrap(name, func(original builtin, call goja.FunctionCall) goja.Value {
			g.descend(name)
			defer g.ascend()
			return original(call)
		})
	}
	g.guardChains()
	g.guardSources()
	return g
}

func (g *guards) descend(name string) {
	g.limit(g.depth+1, name)
	g.depth++
}

func (g *guards) ascend() { g.depth-- }

func (g *guards) limit(depth int, name string) {
	if depth > MaxDepth {
		g.throw(fmt.Sprintf("%s: too deeply nested; at most %d levels are allowed", name, MaxDepth))
	}
}

func (g *guards) throw(message string) { panic(Must(g.New(g.rangeError, g.ToValue(message)))) }

// flat walks the array first, since one that holds itself twice would fill the memory before it reached any limit.
func (g *guards) flat(original builtin, call goja.FunctionCall) goja.Value {
	if levels := call.Argument(0); !goja.IsUndefined(levels) && levels.ToInteger() > MaxDepth {
		g.walkArrays(call.This)
	}
	return original(call)
}

func (g *guards) walkArrays(v goja.Value) {
	if array, ok := v.(*goja.Object); ok && g.isArray.call(nil, v).ToBoolean() {
		g.descend("Array.prototype.flat")
		defer g.ascend()
		for i := range array.Get("length").ToInteger() {
			g.walkArrays(array.Get(strconv.FormatInt(i, 10)))
		}
	}
}

// owner finds the object that has a property such as "Array.prototype.join".
func (g *guards) owner(path string) (object *goja.Object, key string) {
	keys := strings.Split(path, ".")
	object = g.GlobalObject()
	for _, key := range keys[:len(keys)-1] {
		object = object.Get(key).ToObject(g.Runtime)
	}
	return object, keys[len(keys)-1]
}

func (g *guards) builtin(path string) builtin {
	object, key := g.owner(path)
	return object.Get(key).Export().(func(goja.FunctionCall) goja.Value)
}

// wrap puts a guard in the place of a function, and returns the guarded function.
func (g *guards) wrap(path string, guard guard) builtin {
	original := g.builtin(path)
	guarded := func(call goja.FunctionCall) goja.Value { return guard(original, call) }
	object, key := g.owner(path)
	define(object, key, g.standIn(g.ToValue(guarded), object.Get(key)), goja.FLAG_TRUE)
	return guarded
}

// wrapClass returns a stand-in for a constructor. It shows inspect the arguments, which it may change.
func (g *guards) wrapClass(class *goja.Object, inspect func(args []goja.Value)) *goja.Object {
	call, _ := goja.AssertFunction(class)
	construct, _ := goja.AssertConstructor(class)
	standIn := g.standIn(g.ToValue(func(c goja.ConstructorCall) *goja.Object {
		args := slices.Clone(c.Arguments)
		inspect(args)
		if c.NewTarget == nil {
			return Must(call(goja.Undefined(), args...)).(*goja.Object)
		}
		return Must(construct(c.NewTarget, args...))
	}), class)
	prototype := class.Get("prototype").(*goja.Object)
	Must(standIn, standIn.Set("prototype", prototype))
	Must(standIn, standIn.SetPrototype(class)) // for its static members
	define(prototype, "constructor", standIn, goja.FLAG_NOT_SET)
	return standIn
}

// standIn gives a function the name and length of another.
func (g *guards) standIn(function, original goja.Value) *goja.Object {
	object := function.ToObject(g.Runtime)
	for _, key := range []string{"name", "length"} {
		define(object, key, original.ToObject(g.Runtime).Get(key), goja.FLAG_FALSE)
	}
	return object
}

// define sets a property that is hidden from enumeration, as the built-in ones are.
func define(object *goja.Object, key string, v goja.Value, writable goja.Flag) {
	Must(object, object.DefineDataProperty(key, v, writable, goja.FLAG_TRUE, goja.FLAG_FALSE))
}
