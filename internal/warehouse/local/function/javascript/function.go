// Package javascript runs users' JavaScript functions, with BigQuery's encodings of SQL values.
package javascript

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dop251/goja"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/jsdepth"
	"tidemark/internal/warehouse"
)

// The limits of one call.
const (
	timeLimit = 30 * time.Second
	maxCalls  = 5000 // nested
)

// Function is a compiled function. It can be called from several threads at once.
type Function struct {
	params    schema.Schema
	result    schema.Type
	program   *goja.Program
	now       time.Time
	timeLimit time.Duration
	machines  sync.Pool
}

// machine is an interpreter, which serves one thread at a time.
type machine struct {
	*goja.Runtime
	function goja.Value
	refused  error // stays even if the code catches it
}

// Compile prepares the body of a function, whose clock stands still at now.
func Compile(params schema.Schema, result schema.Type, body string, now time.Time) (*Function, error) {
	for _, kind := range []schema.Kind{schema.Time, schema.Datetime, schema.Interval, schema.Range, schema.Geography} {
		if schema.StructOf(params...).Contains(kind) || result.Contains(kind) {
			return nil, warehouse.Unsupportedf("the type %s in a JavaScript function", kind)
		}
	}
	if err := jsdepth.Check(body); err != nil {
		return nil, warehouse.Errorf(warehouse.InvalidQuery, "%v", err)
	}
	program, err := goja.Compile("UDF", "(function("+strings.Join(params.Names(), ", ")+") {"+body+"\n})", false)
	if err != nil {
		return nil, warehouse.Errorf(warehouse.InvalidQuery, "%v", err)
	}
	return &Function{params: params, result: result, program: program, now: now, timeLimit: timeLimit}, nil
}

// Call applies the function.
func (f *Function) Call(args []value.Value) (result value.Value, err error) {
	m, ok := f.machines.Get().(*machine)
	if !ok {
		m = &machine{Runtime: goja.New()}
		m.SetMaxCallStackSize(maxCalls)
		m.SetTimeSource(func() time.Time { return f.now })
	}
	timer := time.AfterFunc(f.timeLimit, func() { m.Interrupt(nil) })
	// Reading the result can run the user's code too, so all of it happens inside one call.
	work, _ := goja.AssertFunction(m.ToValue(func(goja.FunctionCall) goja.Value {
		result, err = f.run(m, args)
		return goja.Undefined()
	}))
	if _, thrown := work(goja.Undefined()); thrown != nil {
		err = thrown
	}
	if m.refused != nil {
		timer.Stop()
		return nil, m.refused
	}
	if timer.Stop() && err == nil {
		f.machines.Put(m)
	}
	return result, f.explain(err)
}

func (f *Function) run(m *machine, args []value.Value) (_ value.Value, err error) {
	if m.function == nil {
		if err := m.prepare(); err != nil {
			return nil, err
		}
		if m.function, err = m.RunProgram(f.program); err != nil {
			return nil, err
		}
	}
	call, ok := goja.AssertFunction(m.function)
	if !ok {
		return nil, errors.New("SyntaxError: the body of the JavaScript function has unbalanced braces")
	}
	inputs := make([]goja.Value, len(args))
	for i, arg := range args {
		inputs[i] = m.encode(arg, f.params[i].Type)
	}
	output, err := call(goja.Undefined(), inputs...)
	if err != nil {
		return nil, err
	}
	return m.decode(output, f.result)
}

func (f *Function) explain(err error) error {
	if _, ok := errors.AsType[*goja.InterruptedError](err); ok {
		return warehouse.Errorf(warehouse.ResourcesExceeded, "User-defined function timed out after %s", f.timeLimit)
	}
	if _, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		return errors.New("RangeError: Maximum call stack size exceeded")
	}
	if err != nil && strings.Contains(err.Error(), "ReferenceError: Intl is not defined") {
		return warehouse.Unsupportedf("Intl in a JavaScript function")
	}
	if err != nil {
		return fmt.Errorf("%s", strings.TrimSuffix(err.Error(), " (native)"))
	}
	return nil
}
