package function

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/function/decimal"
)

func mathematics() family {
	const (
		anyNumber = "isfinite($1)"
		positive  = "$1 BETWEEN 1e-300 AND 1e300"
		moderate  = "abs($1) BETWEEN 1e-300 AND 700"
	)
	reciprocal := func(f func(float64) float64) func(float64) float64 {
		return func(x float64) float64 { return 1 / f(x) }
	}
	var (
		ceil  = rounding("ceil", decimal.Ceiling)
		ln    = orDecimal(libm("ln($1)", positive, math.Log), decimal.Ln)
		log10 = func(x *big.Rat) (*big.Rat, error) { return decimal.Log(x, big.NewRat(10, 1)) }
		pow   = orDecimals(libm2("pow($1, $2)", "isfinite(pow($1, $2))", math.Pow), decimal.Pow)
		log   = orDecimals(libm2("ln($1) / ln($2)", positive+" AND $2 BETWEEN 1.001 AND 1e300", logarithm), decimal.Log)
	)
	return family{
		"abs": inGo(abs, on(schema.Int64, as("abs($1)")), on(schema.Float64, as("abs($1)")),
			on(schema.Numeric, as("abs($1)"))),
		"sign": inGo(sign, on(schema.Int64, as("CAST(sign($1) AS BIGINT)")),
			on(schema.Float64, guarded("CAST(sign($1) AS DOUBLE)", "isnan($1)"))),
		"is_inf":  native("isinf($1)"),
		"is_nan":  native("isnan($1)"),
		"rand":    native("random()"),
		"round":   rounding("round", decimal.HalfAway),
		"trunc":   rounding("trunc", decimal.TowardZero),
		"floor":   rounding("floor", decimal.Floor),
		"ceil":    ceil,
		"ceiling": ceil,
		"sqrt":    orDecimal(libm("sqrt($1)", "$1 >= 0", math.Sqrt), decimal.Sqrt),
		"cbrt":    orDecimal(libm("cbrt($1)", anyNumber, math.Cbrt), decimal.Cbrt),
		"exp":     orDecimal(libm("exp($1)", "$1 < 709", math.Exp), decimal.Exp),
		"ln":      ln,
		"log10":   orDecimal(libm("log10($1)", positive, math.Log10), log10),
		"log": func(c *Call) (string, error) {
			if len(c.Args) == 1 {
				return ln(c)
			}
			return log(c)
		},
		"pow":                pow,
		"power":              pow,
		"sin":                libm("sin($1)", anyNumber, math.Sin),
		"cos":                libm("cos($1)", anyNumber, math.Cos),
		"tan":                libm("tan($1)", anyNumber, math.Tan),
		"csc":                libm("1 / sin($1)", "abs($1) BETWEEN 1e-300 AND 1e308", reciprocal(math.Sin)),
		"sec":                libm("1 / cos($1)", anyNumber, reciprocal(math.Cos)),
		"cot":                libm("1 / tan($1)", "abs($1) BETWEEN 1e-300 AND 1e308", reciprocal(math.Tan)),
		"asin":               libm("asin($1)", "abs($1) <= 1", math.Asin),
		"acos":               libm("acos($1)", "abs($1) <= 1", math.Acos),
		"atan":               libm("atan($1)", anyNumber, math.Atan),
		"atan2":              native("atan2($1, $2)"),
		"sinh":               libm("sinh($1)", "isfinite(sinh($1))", math.Sinh),
		"cosh":               libm("cosh($1)", "isfinite(cosh($1))", math.Cosh),
		"tanh":               libm("tanh($1)", anyNumber, math.Tanh),
		"csch":               libm("1 / sinh($1)", moderate, reciprocal(math.Sinh)),
		"sech":               libm("1 / cosh($1)", moderate, reciprocal(math.Cosh)),
		"coth":               libm("1 / tanh($1)", moderate, reciprocal(math.Tanh)),
		"asinh":              libm("asinh($1)", anyNumber, math.Asinh),
		"acosh":              libm("acosh($1)", "$1 BETWEEN 1 AND 1e308", math.Acosh),
		"atanh":              libm("atanh($1)", "abs($1) < 1", math.Atanh),
		"range_bucket":       inGo(rangeBucket),
		"cosine_distance":    inGo(cosineDistance),
		"euclidean_distance": inGo(euclideanDistance),
	}
}

// libm computes a function with the C library wherever its domain is sure, even on constants:
// BigQuery does too, and Go's last digits differ. Go takes the errors and the special values.
func libm(template, domain string, f func(float64) float64) lowering {
	return libm2(template, domain, func(x, _ float64) float64 { return f(x) })
}

func libm2(template, domain string, f func(x, y float64) float64) lowering {
	exact := strict(func(c *Call, a args) (value.Value, error) {
		x, y := a.float(0), a.float(len(a)-1)
		result := f(x, y)
		if !finite(result) && finite(x) && finite(y) || c.Name == "sqrt" && x < 0 {
			return nil, fmt.Errorf("Floating point error in function: %s%s", c.title(), value.Text(value.Struct(a)))
		}
		return value.Float(result), nil
	})
	return func(c *Call) (string, error) { return c.compute(exact, guarded(template, "NOT ("+domain+")")), nil }
}

func logarithm(x, base float64) float64 {
	if base == 0 || math.IsInf(base, 0) {
		return math.NaN()
	}
	return math.Log(x) / math.Log(base)
}

func orDecimal(float lowering, f func(*big.Rat) (*big.Rat, error)) lowering {
	return orDecimals(float, func(x, _ *big.Rat) (*big.Rat, error) { return f(x) })
}

func orDecimals(float lowering, f func(x, y *big.Rat) (*big.Rat, error)) lowering {
	exact := inGo(func(c *Call, a args) (value.Value, error) {
		result, err := f(a.rat(0), a.rat(len(a)-1))
		if err != nil {
			return nil, fmt.Errorf("%w: %s%s", err, c.title(), value.Text(value.Struct(a)))
		}
		return fit(result, c.Result.Kind)
	})
	return overloads(byKind{schema.Float64: float, schema.Numeric: exact, schema.BigNumeric: exact})
}

func abs(c *Call, a args) (value.Value, error) {
	if c.Result.Kind == schema.Float64 {
		return value.Float(math.Abs(a.float(0))), nil
	}
	return fit(new(big.Rat).Abs(exactly(a[0])), c.Result.Kind)
}

func sign(c *Call, a args) (value.Value, error) {
	n := a[0]
	if f, ok := n.(value.Float); isNaN(n) {
		return n, nil
	} else if ok {
		n = min(max(f, -1), 1)
	}
	return fit(big.NewRat(int64(exactly(n).Sign()), 1), c.Result.Kind)
}

func rounding(name string, mode decimal.Mode) lowering {
	return inGo(func(c *Call, a args) (value.Value, error) {
		places, mode := a.intOr(1, 0), mode
		switch named := strings.ToUpper(a.textOr(2, "ROUND_HALF_AWAY_FROM_ZERO")); named {
		case "ROUND_HALF_AWAY_FROM_ZERO":
		case "ROUND_HALF_EVEN":
			mode = decimal.HalfEven
		default:
			return nil, fmt.Errorf("Invalid rounding mode: %s", named)
		}
		if c.Result.Kind == schema.Float64 {
			return roundFloat(a.float(0), places, mode)
		}
		return fit(decimal.Round(a.rat(0), places, mode), c.Result.Kind)
	}, func(c *Call) string {
		places, known := c.constInt(1)
		switch kind := c.kind(0); {
		case len(c.Args) == 1 && kind == schema.Float64:
			return c.sql(name + "($1)")
		case len(c.Args) == 1 && kind == schema.Numeric:
			return c.sql("CAST(" + name + "($1) AS DECIMAL(38,9))")
		case len(c.Args) != 2 || name != "round" || !known || places < 0 || places > 9:
			return ""
		case kind == schema.Numeric:
			return c.sql("CAST(round($1, %s) AS DECIMAL(38,9))", itoa(places))
		case kind == schema.Float64:
			scale := "1e" + itoa(places)
			return c.let(c.sql("$1 * %s", scale), func(x string) string {
				return c.unless(c.sql("round(%s) / %s", x, scale),
					c.sql("abs(%s) >= 1e15 OR %s - floor(%s) = 0.5", x, x, x))
			})
		}
		return ""
	})
}

// roundFloat scales with the 64 bits of precision that BigQuery uses, which decide the near ties.
func roundFloat(x float64, places int64, mode decimal.Mode) (value.Value, error) {
	switch {
	case !finite(x) || places > 323:
		return value.Float(x), nil
	case places < -308:
		return value.Float(0), nil
	}
	unit, exactUnit, ten := big.NewFloat(1).SetPrec(64), big.NewRat(1, 1), big.NewRat(10, 1)
	for range places {
		unit.Quo(unit, big.NewFloat(10))
		exactUnit.Quo(exactUnit, ten)
	}
	for range -places {
		unit.Mul(unit, big.NewFloat(10))
		exactUnit.Mul(exactUnit, ten)
	}
	units, _ := unit.Quo(big.NewFloat(x), unit).Rat(nil)
	result, _ := exactUnit.Mul(exactUnit, decimal.Round(units, 0, mode)).Float64()
	if !finite(result) {
		return nil, fmt.Errorf("Floating point overflow in function: ROUND(%g, %d)", x, places)
	}
	return value.Float(math.Copysign(result, x)), nil
}

func rangeBucket(_ *Call, a args) (value.Value, error) {
	if isNaN(a[0]) {
		return nil, nil
	}
	bounds := a[1].(value.Array)
	switch {
	case args(bounds).hasNull() || slices.ContainsFunc(bounds, isNaN):
		return nil, errors.New("Elements in input array to RANGE_BUCKET cannot be NULL or NaN")
	case !slices.IsSortedFunc(bounds, value.Compare):
		return nil, errors.New("Elements in input array to RANGE_BUCKET must be in ascending order")
	}
	if i := slices.IndexFunc(bounds, func(bound value.Value) bool { return value.Compare(bound, a[0]) > 0 }); i >= 0 {
		return value.Int(i), nil
	}
	return value.Int(len(bounds)), nil
}
