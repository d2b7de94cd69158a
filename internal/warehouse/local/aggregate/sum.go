package aggregate

import (
	"fmt"
	"math"
	"math/big"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/function"
)

func sum(c Call) string {
	total := c.of("sum")
	switch c.kind() {
	case schema.Int64:
		return c.unless(fmt.Sprintf("%s NOT BETWEEN %d AND %d", total, math.MinInt64, math.MaxInt64),
			"int64 overflow in SUM", "CAST("+total+" AS BIGINT)")
	case schema.Float64:
		return c.unless(overflowed(c, total), "double overflow in SUM", total)
	case schema.Numeric:
		small, large := splitBySize(c)
		return fmt.Sprintf("CASE WHEN %s IS NULL THEN %s ELSE %s END",
			large.SQL, small.SQL, c.finish(func(args []value.Value) (value.Value, error) {
				return function.RoundDecimal(addUp(append(args[0].(value.Array), args[1])), schema.Numeric)
			}, large, small))
	}
	return inGo(c, func(value.Array) int64 { return 1 })
}

func average(c Call) string {
	mean := c.of("avg")
	switch c.kind() {
	case schema.Int64:
		return mean
	case schema.Float64: // scaling by a power of two loses nothing
		return fmt.Sprintf("CASE WHEN %s THEN %s * 4294967296 ELSE %s END",
			overflowed(c, mean), c.apply("avg", c.x()+" / 4294967296"), mean)
	case schema.Numeric:
		small, large := splitBySize(c)
		return c.finish(func(args []value.Value) (value.Value, error) {
			items, _ := args[1].(value.Array)
			total := addUp(append(items, args[2]))
			return function.RoundDecimal(total.Quo(total, big.NewRat(int64(args[0].(value.Int)), 1)), schema.Numeric)
		}, function.Arg{SQL: "nullif(" + c.of("count") + ", 0)", Type: schema.Int64.Type()}, large, small)
	}
	return inGo(c, func(items value.Array) int64 { return int64(len(items)) })
}

// overflowed is the condition that finite numbers gave a result that is not.
func overflowed(c Call, result string) string {
	return fmt.Sprintf("NOT isfinite(%s) AND NOT %s", result, c.any("NOT isfinite("+c.x()+")"))
}

// splitBySize sums the NUMERICs that cannot overflow DuckDB's 128 bits on the way, and lists the rare others.
func splitBySize(c Call) (small, large function.Arg) {
	isSmall := "(" + c.x() + " BETWEEN -100000000000000000 AND 100000000000000000)"
	return function.Arg{SQL: c.where(isSmall).of("sum"), Type: c.Result}, c.where("NOT " + isSmall).values()
}

func addUp(items value.Array) *big.Rat {
	total := new(big.Rat)
	for _, item := range items {
		if d, ok := item.(value.Decimal); ok {
			total.Add(total, d.Rat)
		}
	}
	return total
}

// inGo adds up BIGNUMERICs or INTERVALs, and divides by a number.
func inGo(c Call, divisor func(value.Array) int64) string {
	return c.finish(func(args []value.Value) (value.Value, error) {
		items := args[0].(value.Array)
		if c.kind() == schema.BigNumeric {
			total := addUp(items)
			return function.RoundDecimal(total.Quo(total, big.NewRat(divisor(items), 1)), schema.BigNumeric)
		}
		var total civil.Span
		for _, item := range items {
			total.Add(item.(value.Interval), 1)
		}
		return total.Divide(divisor(items)).Interval()
	}, c.notNull().values())
}
