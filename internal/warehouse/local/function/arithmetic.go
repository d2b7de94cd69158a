package function

import (
	"errors"
	"fmt"
	"math"
	"math/big"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/dialect"
	"tidemark/internal/warehouse/local/function/decimal"
)

func arithmetic() family {
	var (
		add = overloads(numbers(operator{"+", (*big.Rat).Add, func(x, y float64) float64 { return x + y }},
			as("$1 + $2"),
			shiftOverloads(1)))
		subtract = overloads(numbers(operator{"-", (*big.Rat).Sub, func(x, y float64) float64 { return x - y }},
			as("$1 - $2"),
			shiftOverloads(-1)))
		multiply = overloads(numbers(operator{"*", (*big.Rat).Mul, func(x, y float64) float64 { return x * y }},
			estimated("*", guarded("CAST($1 * $2 AS DECIMAL(38,9))", largeNumerics)), byKind{
				schema.Interval: inGo(multiplyInterval),
			}))
		divide = overloads(numbers(operator{"/", (*big.Rat).Quo, func(x, y float64) float64 { return x / y }},
			estimated("/", divideNumerics), byKind{schema.Interval: inGo(divideInterval)}))
		negate = inGo(negate, on(schema.Int64, as("- $1")), on(schema.Float64, as("- $1")),
			on(schema.Numeric, as("- $1")))
	)
	return family{
		"$add":          add,
		"$subtract":     subtract,
		"$multiply":     multiply,
		"$divide":       divide,
		"$unary_minus":  negate,
		"safe_add":      safely(add),
		"safe_subtract": safely(subtract),
		"safe_multiply": safely(multiply),
		"safe_divide":   safely(divide),
		"safe_negate":   safely(negate),
		"ieee_divide":   native("$1 / $2"),
		"div": inGo(operator{symbol: "/", exact: quotient}.apply,
			on(schema.Int64, divideIntegers("$1 // $2"))),
		"mod": inGo(operator{symbol: "/", exact: remainder}.apply, on(schema.Int64, divideIntegers("$1 % $2")),
			on(schema.Numeric, guarded("$1 % $2", "$2 = 0"))),
	}
}

// operator is an arithmetic operator on two numbers of one type.
type operator struct {
	symbol string
	exact  func(result, x, y *big.Rat) *big.Rat
	float  func(x, y float64) float64
}

// numbers adds an operator's overloads for numbers to its others.
func numbers(op operator, numeric shortcut, others byKind) byKind {
	infix := "$1 " + op.symbol + " $2"
	others[schema.Int64] = inGo(op.apply, func(c *Call) string {
		constant := func(i int) string {
			if n, ok := c.constInt(i); ok {
				return itoa(n)
			}
			return ""
		}
		if !c.Safe {
			c.Callbacks.Operators = append(c.Callbacks.Operators,
				dialect.Operator{Symbol: op.symbol, Left: constant(0), Right: constant(1), Offset: c.Offset})
		}
		return c.sql(infix)
	})
	others[schema.Numeric] = inGo(op.apply, numeric)
	others[schema.BigNumeric] = inGo(op.apply)
	others[schema.Float64] = inGo(op.apply, func(c *Call) string {
		if op.symbol == "/" && c.Safe {
			return c.sql("CASE WHEN $2 = 0 THEN NULL WHEN isinf($1 / $2) THEN $g ELSE $1 / $2 END")
		}
		return c.unless(c.sql(infix), c.sql("NOT isfinite("+infix+")"))
	})
	return others
}

func (op operator) apply(c *Call, a args) (value.Value, error) {
	failure := func(what string) error {
		return fmt.Errorf("%s: %s %s %s", what, value.Text(a[0]), op.symbol, value.Text(a[1]))
	}
	if c.Result.Kind == schema.Float64 {
		x, y := a.float(0), a.float(1)
		switch result := op.float(x, y); {
		case op.symbol == "/" && y == 0:
			return nil, failure("division by zero")
		case !finite(result) && finite(x) && finite(y):
			return nil, failure("double overflow")
		default:
			return value.Float(result), nil
		}
	}
	x, y := exactly(a[0]), exactly(a[1])
	if op.symbol == "/" && y.Sign() == 0 {
		return nil, failure("division by zero")
	}
	result, err := fit(op.exact(new(big.Rat), x, y), c.Result.Kind)
	if err != nil {
		return nil, failure(err.Error())
	}
	return result, nil
}

func finite(f float64) bool { return !math.IsInf(f, 0) && !math.IsNaN(f) }

// exactly returns a number, which must be finite, as a fraction.
func exactly(v value.Value) *big.Rat {
	switch v := v.(type) {
	case value.Int:
		return big.NewRat(int64(v), 1)
	case value.Float:
		return new(big.Rat).SetFloat64(float64(v))
	}
	return v.(value.Decimal).Rat
}

// fit rounds a fraction half away from zero to a number of some kind.
func fit(r *big.Rat, kind schema.Kind) (value.Value, error) {
	switch kind {
	case schema.Float64:
		f, _ := r.Float64()
		if !finite(f) {
			return nil, errors.New("double overflow")
		}
		return value.Float(f), nil
	case schema.Int64:
		n := decimal.Round(r, 0, decimal.HalfAway).Num()
		if !n.IsInt64() {
			return nil, errors.New("int64 overflow")
		}
		return value.Int(n.Int64()), nil
	}
	return decimal.Fit(r, kind)
}

// RoundDecimal rounds r half away from zero to a NUMERIC or BIGNUMERIC, or reports that it is too large.
func RoundDecimal(r *big.Rat, kind schema.Kind) (value.Value, error) { return decimal.Fit(r, kind) }

func quotient(result, x, y *big.Rat) *big.Rat {
	return decimal.Round(result.Quo(x, y), 0, decimal.TowardZero)
}

func remainder(result, x, y *big.Rat) *big.Rat {
	return result.Sub(x, result.Mul(quotient(result, x, y), y))
}

func negate(c *Call, a args) (value.Value, error) {
	switch v := a[0].(type) {
	case value.Float:
		return -v, nil
	case value.Interval:
		return value.Interval{Months: -v.Months, Days: -v.Days, Micros: -v.Micros}, nil
	}
	return fit(new(big.Rat).Neg(exactly(a[0])), c.Result.Kind)
}

// divideIntegers leaves to Go the divisors for which DuckDB can fail.
func divideIntegers(template string) shortcut {
	return func(c *Call) string { return c.unless(c.sql(template), c.outside(1, 1, math.MaxInt64)) }
}

// estimated multiplies or divides NUMERICs as floats, wherever their error cannot reach the last place.
// DuckDB's 128-bit division, which the exact way needs, is ten times slower.
func estimated(symbol string, exact shortcut) shortcut {
	return func(c *Call) string {
		return c.let(c.sql("CAST($1 AS DOUBLE) %s CAST($2 AS DOUBLE) * 1e9", symbol), func(units string) string {
			return fmt.Sprintf("CASE WHEN abs(%s - round(%[1]s)) + abs(%[1]s) * 2e-15 < 0.5 "+
				"THEN CAST(CAST(round(%[1]s) AS BIGINT) AS DECIMAL(38,0)) * 0.000000001 ELSE %[2]s END",
				units, exact(c))
		})
	}
}

// largeNumerics have a product that DuckDB cannot hold with its 18 places.
const largeNumerics = "$1 NOT BETWEEN -9999999999 AND 9999999999 OR $2 NOT BETWEEN -9999999999 AND 9999999999"

// divideNumerics works on whole numbers of the last place, since DuckDB would divide as floats.
func divideNumerics(c *Call) string {
	halves := c.sql("CAST($1 * 2000000000 AS HUGEINT) * 1000000000 // CAST($2 * 1000000000 AS HUGEINT)")
	return c.unless(c.let(halves, func(n string) string {
		return c.sql("CAST((%s + sign(%s)) // 2 AS DECIMAL(38,0)) * 0.000000001", n, n)
	}), c.sql("$2 = 0"), c.sql(largeNumerics))
}
