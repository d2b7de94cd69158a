package jsvm

import "github.com/dop251/goja"

// guardChains limits the chains of objects that each pass an operation on to the next: bound functions,
// proxies, prototypes and iterators. A chain is refused as it is made, since any use of it would recurse.
func (g *guards) guardChains() {
	lengths := Must(g.New(g.Get("WeakMap")))
	get, set := g.builtin("WeakMap.prototype.get"), g.builtin("WeakMap.prototype.set")
	link := func(name string, made goja.Value, targets ...goja.Value) {
		length := 1
		for _, target := range targets {
			length = max(length, int(get.call(lengths, target).ToInteger())+1)
		}
		g.limit(length, name)
		set.call(lengths, made, g.ToValue(length))
	}

	for _, name := range []string{
		"Function.prototype.bind", "Iterator.prototype.map", "Iterator.prototype.filter",
		"Iterator.prototype.take", "Iterator.prototype.drop", "Iterator.prototype.flatMap",
	} {
		g.wrap(name, func(original builtin, call goja.FunctionCall) goja.Value {
			made := original(call)
			link(name, made, call.This)
			return made
		})
	}
	g.wrap("Object.create", func(original builtin, call goja.FunctionCall) goja.Value {
		made := original(call)
		if prototype := call.Argument(0); !goja.IsNull(prototype) {
			link("Object.create", made, prototype)
		}
		return made
	})
	g.wrap("Proxy.revocable", func(original builtin, call goja.FunctionCall) goja.Value {
		made := original(call)
		link("Proxy", made.ToObject(g.Runtime).Get("proxy"), call.Arguments...)
		return made
	})
	class := g.Get("Proxy").ToObject(g.Runtime)
	define(g.GlobalObject(), "Proxy", g.ToValue(g.NewProxy(class, &goja.ProxyTrapConfig{
		Construct: func(_ *goja.Object, args []goja.Value, _ *goja.Object) *goja.Object {
			made := Must(g.New(class, args...))
			link("Proxy", made, args...)
			return made
		},
	})), goja.FLAG_TRUE)
}
