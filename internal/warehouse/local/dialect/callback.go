package dialect

import (
	"context"
	"strconv"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// Impl computes a function in Go. DuckDB calls it from several threads at once, and reuses args.
type Impl func(args []value.Value) (value.Value, error)

// Callback is a Go function that a statement calls.
type Callback struct {
	Args   []schema.Type
	Result schema.Type
	Run    Impl
	// RunEach stands in for Run where a call may never end. It takes many rows, and returns when ctx ends.
	RunEach func(ctx context.Context, rows [][]value.Value) ([]value.Value, error)
}

// Callbacks collects the Go functions of one statement.
//
// A function registered with DuckDB is invisible to transactions that are already open. So a fixed
// set of dispatchers, one for each result type, finds the callback by its position in this list.
type Callbacks struct {
	List      []Callback
	Operators []Operator // these fail without a callback
}

// Call adds a callback and returns the SQL that applies it to args.
func (c *Callbacks) Call(callback Callback, args ...string) string {
	c.List = append(c.List, callback)
	call := "(" + strings.Join(append([]string{strconv.Itoa(len(c.List) - 1)}, args...), ", ") + ")"
	if Dispatchable(callback.Result) {
		return Dispatcher(callback.Result) + call
	}
	return FromJSON(Dispatcher(schema.String.Type())+call, callback.Result)
}

// Dispatchable reports whether a dispatcher returns t itself. Other results travel as JSON.
func Dispatchable(t schema.Type) bool { return !t.Contains(schema.Struct) && !t.Contains(schema.Range) }

// Dispatcher names the DuckDB function that runs callbacks with results of type t.
func Dispatcher(t schema.Type) string {
	if t.Kind == schema.Array {
		return Dispatcher(*t.Elem) + "_list"
	}
	name, _, _ := strings.Cut(Type(t), "(")
	return "go_" + strings.ToLower(name)
}
