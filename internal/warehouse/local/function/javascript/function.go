// Package javascript runs users' JavaScript functions, with BigQuery's encodings of SQL values.
package javascript

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/jsvm"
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
	*jsvm.VM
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
	program, err := compile("(function(" + strings.Join(params.Names(), ", ") + ") {" + body + "\n})")
	if err != nil {
		return nil, warehouse.Errorf(warehouse.InvalidQuery, "%v", err)
	}
	return &Function{params: params, result: result, program: program, now: now, timeLimit: timeLimit}, nil
}

func compile(code string) (*goja.Program, error) {
	tree, err := jsvm.Parse("UDF", code)
	if list, ok := errors.AsType[parser.ErrorList](err); ok {
		return nil, &goja.CompilerSyntaxError{CompilerError: goja.CompilerError{
			Message: list[0].Message, File: list[0].File, Offset: list[0].Offset,
		}}
	} else if err != nil {
		return nil, err
	}
	return jsvm.Compile(tree)
}

// CallEach applies the function to each row of arguments, until a call fails or takes too long, or ctx ends.
//
// The engine heeds an interruption only between operations, and one operation, such as a regular expression that
// backtracks, can take for ever. So the calls run on a goroutine that can be left behind. Rows come in batches
// because the change of thread costs more than a small call.
func (f *Function) CallEach(ctx context.Context, rows [][]value.Value) ([]value.Value, error) {
	m, ok := f.machines.Get().(*machine)
	if !ok {
		m = newMachine(f.now)
	}
	results := make([]value.Value, len(rows))
	overdue, done := time.NewTimer(f.timeLimit), make(chan error, 1)
	defer overdue.Stop()
	go func() {
		var err error
		defer func() {
			if r := recover(); r != nil {
				err = warehouse.Errorf(warehouse.Internal, "internal error in a JavaScript function: %v", r)
			}
			done <- err
		}()
		for i := 0; i < len(rows) && err == nil; i++ {
			overdue.Reset(f.timeLimit)
			results[i], err = f.call(m, rows[i])
		}
	}()
	select {
	case err := <-done:
		if err == nil {
			f.machines.Put(m)
		}
		return results, err
	case <-overdue.C:
		m.Interrupt(nil)
		return nil, warehouse.Errorf(warehouse.ResourcesExceeded,
			"User-defined function timed out after %s", f.timeLimit)
	case <-ctx.Done():
		m.Interrupt(nil)
		return nil, ctx.Err()
	}
}

func newMachine(now time.Time) *machine {
	m := &machine{}
	m.VM = jsvm.New(jsvm.Options{MaxCalls: maxCalls, Now: func() time.Time { return now }, Refuse: m.refuse})
	return m
}

func (m *machine) refuse(method string) {
	m.refused = warehouse.Unsupportedf("%s in a JavaScript function", method)
	panic(m.NewGoError(m.refused))
}

func (f *Function) call(m *machine, args []value.Value) (result value.Value, err error) {
	if thrown := m.Enter(func() { result, err = f.run(m, args) }); thrown != nil {
		err = m.explain(thrown)
	}
	return result, cmp.Or(m.refused, err)
}

func (f *Function) run(m *machine, args []value.Value) (value.Value, error) {
	if m.function == nil {
		jsvm.Must(m.RunProgram(environment()))
		m.function = jsvm.Must(m.RunProgram(f.program))
	}
	call, ok := goja.AssertFunction(m.function)
	if !ok {
		return nil, errors.New("SyntaxError: the body of the JavaScript function has unbalanced braces")
	}
	inputs := make([]goja.Value, len(args))
	for i, arg := range args {
		inputs[i] = m.encode(arg, f.params[i].Type)
	}
	return m.decode(jsvm.Must(call(goja.Undefined(), inputs...)), f.result)
}

func (m *machine) explain(thrown error) error {
	if _, ok := errors.AsType[*goja.StackOverflowError](thrown); ok {
		return errors.New("RangeError: Maximum call stack size exceeded")
	}
	message := "an exception was thrown"
	_ = m.Enter(func() { message = thrown.Error() }) // A value that cannot be printed keeps the plain message.
	if strings.Contains(message, "ReferenceError: Intl is not defined") {
		return warehouse.Unsupportedf("Intl in a JavaScript function")
	}
	return errors.New(strings.TrimSuffix(message, " (native)"))
}
