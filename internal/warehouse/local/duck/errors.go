package duck

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local/dialect"
)

// ErrConflict means that another transaction changed what this one needs.
var ErrConflict = errors.New("concurrent update")

// explain turns DuckDB's error into the context's, a callback's, or one in BigQuery's terms.
func (c *calls) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, rest, found := strings.Cut(err.Error(), failureMark); found {
		var number int
		if _, err := fmt.Sscanf(rest, "%d", &number); err == nil && number < len(c.failures) {
			return c.failures[number]
		}
	}
	message := plainMessage(err)
	var kind duckdb.ErrorType
	if failure, ok := errors.AsType[*duckdb.Error](err); ok {
		kind = failure.Type
	}
	switch kind {
	case duckdb.ErrorTypeTransaction:
		return fmt.Errorf("%w: %s", ErrConflict, message)
	case duckdb.ErrorTypeOutOfMemory:
		return warehouse.Errorf(warehouse.ResourcesExceeded,
			"Resources exceeded during query execution: the local warehouse may use %s of memory; "+
				"set TIDEMARK_MEMORY to allow more", MemoryLimit())
	case duckdb.ErrorTypeInvalidInput, duckdb.ErrorTypeOutOfRange, duckdb.ErrorTypeConversion,
		duckdb.ErrorTypeDivideByZero, duckdb.ErrorTypeDecimal:
		return c.reworded(message)
	case duckdb.ErrorTypeIO, duckdb.ErrorTypeFatal:
		return warehouse.Errorf(warehouse.Internal, "the local warehouse failed: %s", message)
	}
	// The SQL was valid, or the analyzer would have refused it.
	return warehouse.Unsupportedf("this statement, on which DuckDB says: %s", message)
}

// plainMessage drops the class of an error, and the excerpt of SQL that the user did not write.
func plainMessage(err error) string {
	message, _, _ := strings.Cut(err.Error(), "\n\nLINE ")
	if _, rest, found := strings.Cut(message, " Error: "); found {
		return rest
	}
	return message
}

func (c *calls) reworded(message string) error {
	failure := warehouse.Errorf(warehouse.InvalidQuery, "%s", message)
	switch {
	case strings.HasPrefix(message, "More than one row returned by a subquery"):
		failure.Message = "Scalar subquery produced more than one element"
	case strings.HasPrefix(message, "Overflow in") && strings.Contains(message, "INT64"):
		_, operation, _ := strings.Cut(message, "(")
		operation = strings.TrimRight(operation, ")!")
		failure.Message = "int64 overflow: " + operation
		if offset, ok := dialect.Blame(c.operators, operation); ok {
			failure.Offset = offset
		}
	}
	return failure
}
