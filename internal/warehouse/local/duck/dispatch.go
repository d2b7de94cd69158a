package duck

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/duckdb/duckdb-go/v2"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local/dialect"
)

// calls gives the dispatchers the callbacks of the running statement, through its context.
type calls struct {
	callbacks []dialect.Callback
	operators []dialect.Operator

	mu       sync.Mutex
	failures []error
}

type callsKey struct{}

func newCalls(s Statement) *calls {
	if s.Callbacks == nil {
		return &calls{}
	}
	return &calls{callbacks: s.Callbacks.List, operators: s.Callbacks.Operators}
}

func (c *calls) in(ctx context.Context) context.Context { return context.WithValue(ctx, callsKey{}, c) }

// failureMark starts the text by which DuckDB reports a callback's error; its number follows. The first
// error is not always the cause: DuckDB also tries constant expressions that it may never need.
const failureMark = "Go failure #"

func (c *calls) remember(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failures = append(c.failures, err)
	return errors.New(failureMark + strconv.Itoa(len(c.failures)-1))
}

func registerDispatchers(conn *sql.Conn) error {
	var failures []error
	checked := func(info duckdb.TypeInfo, err error) duckdb.TypeInfo {
		failures = append(failures, err)
		return info
	}
	simple := func(t duckdb.Type) duckdb.TypeInfo { return checked(duckdb.NewTypeInfo(t)) }
	config := duckdb.ScalarFuncConfig{
		InputTypeInfos: []duckdb.TypeInfo{simple(duckdb.TYPE_INTEGER)}, VariadicTypeInfo: simple(duckdb.TYPE_ANY),
		SpecialNullHandling: true,
	}
	register := func(t schema.Type, result duckdb.TypeInfo) {
		config.ResultTypeInfo = result
		failures = append(failures, duckdb.RegisterScalarUDF(conn, dialect.Dispatcher(t), &dispatcher{config}))
	}
	for kind, result := range map[schema.Kind]duckdb.TypeInfo{
		schema.Bool: simple(duckdb.TYPE_BOOLEAN), schema.Int64: simple(duckdb.TYPE_BIGINT),
		schema.Float64: simple(duckdb.TYPE_DOUBLE),
		schema.Numeric: checked(duckdb.NewDecimalInfo(38, 9)), schema.String: simple(duckdb.TYPE_VARCHAR),
		schema.Bytes: simple(duckdb.TYPE_BLOB),
		schema.Date:  simple(duckdb.TYPE_DATE), schema.Time: simple(duckdb.TYPE_TIME),
		schema.Timestamp: simple(duckdb.TYPE_TIMESTAMP),
		schema.Interval:  simple(duckdb.TYPE_INTERVAL),
	} {
		register(kind.Type(), result)
		register(schema.ArrayOf(kind.Type()), checked(duckdb.NewListInfo(result)))
	}
	return errors.Join(failures...)
}

// dispatcher is a DuckDB function whose first argument says which callback to run on the others.
type dispatcher struct{ config duckdb.ScalarFuncConfig }

func (d *dispatcher) Config() duckdb.ScalarFuncConfig { return d.config }

func (*dispatcher) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{ChunkContextExecutor: dispatch}
}

func dispatch(ctx context.Context, chunk *duckdb.ChunkIteratorState) (err error) {
	c := ctx.Value(callsKey{}).(*calls)
	defer func() {
		if r := recover(); r != nil { // it must not unwind through DuckDB
			err = warehouse.Errorf(warehouse.Internal, "internal error in a function: %v", r)
		}
		if err != nil {
			err = c.remember(err)
		}
	}()
	cells, args := make([]driver.Value, chunk.ColumnCount()-1), make([]value.Value, chunk.ColumnCount()-1)
	var callback dialect.Callback // the same for every row
	var batch [][]value.Value
	for row, err := range chunk.Rows() {
		if err != nil {
			return fmt.Errorf("read a function's arguments: %w", err)
		}
		callback = c.callbacks[(*row.GetValuePtr(0)).(int32)]
		for i := range cells {
			cells[i] = *row.GetValuePtr(i + 1)
		}
		if err := decodeAll(args, cells, callback.Args); err != nil {
			return err
		}
		if callback.RunEach != nil {
			batch = append(batch, slices.Clone(args))
			continue
		}
		result, err := callback.Run(args)
		if err != nil {
			return err
		}
		if err := row.SetResult(encode(result, callback.Result)); err != nil {
			return fmt.Errorf("return a function's result: %w", err)
		}
	}
	if batch != nil {
		return runBatch(ctx, callback, batch, chunk)
	}
	return ctx.Err()
}

func runBatch(
	ctx context.Context, callback dialect.Callback, batch [][]value.Value, chunk *duckdb.ChunkIteratorState,
) error {
	results, err := callback.RunEach(ctx, batch)
	if err != nil {
		return err
	}
	for row, err := range chunk.Rows() {
		if err == nil {
			err = row.SetResult(encode(results[0], callback.Result))
		}
		if err != nil {
			return fmt.Errorf("return a function's result: %w", err)
		}
		results = results[1:]
	}
	return nil
}
