// Package jsvm is the JavaScript engine as both projects and SQL functions get it.
//
// The engine counts JavaScript's calls, but its parser, its compiler and several built-in functions recurse in Go,
// where an overflow of the stack kills the process. Here they fail past MaxDepth instead.
package jsvm

import (
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
)

// MaxDepth is how deeply code, values and regular expressions may nest.
const MaxDepth = 10_000

// Options are what differs between the engine's hosts.
type Options struct {
	MaxCalls int              // nested
	Now      func() time.Time // nil for the real clock
	// Refuse throws. It is called in place of a method whose text would differ from V8's.
	Refuse func(method string)
}

// VM is one JavaScript world, for one goroutine at a time. Apart from Enter, its methods must be called
// within Enter or from JavaScript, and they throw as JavaScript does: by a panic that Enter returns.
type VM struct {
	*goja.Runtime

	guards  *guards
	enter   goja.Callable
	entered func()
}

// New returns a world in which nothing has run.
func New(options Options) *VM {
	vm := &VM{Runtime: goja.New()}
	vm.SetMaxCallStackSize(options.MaxCalls)
	vm.SetParserOptions(parser.WithDisableSourceMaps)
	if options.Now != nil {
		vm.SetTimeSource(options.Now)
	}
	vm.enter, _ = goja.AssertFunction(vm.ToValue(func(goja.FunctionCall) goja.Value {
		vm.entered()
		return goja.Undefined()
	}))
	vm.guards = installGuards(vm.Runtime)
	for _, method := range localeMethods {
		vm.guards.wrap(method, func(builtin, goja.FunctionCall) goja.Value {
			options.Refuse(method)
			return nil
		})
	}
	return vm
}

var localeMethods = []string{
	"Date.prototype.toLocaleString", "Date.prototype.toLocaleDateString", "Date.prototype.toLocaleTimeString",
	"Number.prototype.toLocaleString", "BigInt.prototype.toLocaleString",
}

// Enter runs f, which may call into JavaScript, and returns what it throws. Whatever reads a JavaScript object
// belongs in here, printing an exception included, since it may run a getter or a toString.
func (vm *VM) Enter(f func()) error {
	vm.entered = f
	_, err := vm.enter(goja.Undefined())
	return err
}

// ParseJSON is JSON.parse, whatever the code has done to that name.
func (vm *VM) ParseJSON(text string) goja.Value {
	return vm.guards.parse.call(goja.Undefined(), vm.ToValue(text))
}

// Stringify is JSON.stringify, whatever the code has done to that name.
func (vm *VM) Stringify(v goja.Value) string {
	return vm.guards.stringify.call(goja.Undefined(), v).String()
}

// Must rethrows what a call into JavaScript threw.
func Must[T any](result T, thrown error) T {
	if thrown != nil {
		panic(thrown)
	}
	return result
}
