package aggregate

import (
	"fmt"
	"math"
	"math/big"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// The names are DuckDB's too. Each statistic is defined by the moments of its pairs;
// one argument is paired with itself.
var statistical = family{
	"var_pop":     statistic("var_pop", 1, func(m moments) *big.Float { return m.over(m.xy, m.n) }),
	"var_samp":    statistic("var_samp", 2, sampleCovariance),
	"variance":    statistic("var_samp", 2, sampleCovariance),
	"stddev_pop":  statistic("stddev_pop", 1, func(m moments) *big.Float { return root(m.over(m.xy, m.n)) }),
	"stddev_samp": statistic("stddev_samp", 2, sampleDeviation),
	"stddev":      statistic("stddev_samp", 2, sampleDeviation),
	"covar_pop":   statistic("covar_pop", 1, func(m moments) *big.Float { return m.over(m.xy, m.n) }),
	"covar_samp":  statistic("covar_samp", 2, sampleCovariance),
	"corr":        statistic("corr", 2, correlation),
}

func sampleCovariance(m moments) *big.Float { return m.over(m.xy, m.n-1) }

func sampleDeviation(m moments) *big.Float { return root(sampleCovariance(m)) }

func correlation(m moments) *big.Float {
	if m.xx.Sign() == 0 || m.yy.Sign() == 0 {
		return nil
	}
	spread := root(m.over(new(big.Rat).Mul(m.xx, m.yy), 1))
	return spread.Quo(m.over(m.xy, 1), spread)
}

func root(f *big.Float) *big.Float { return f.Sqrt(f) }

// statistic is NULL for fewer than the least number of rows, and NaN if an input is not finite or define gives nil.
func statistic(duckName string, least int, define func(moments) *big.Float) lowering {
	return exact(func(c Call) string {
		var args, finite []string
		for _, arg := range c.Args {
			c = c.where(arg.SQL + " IS NOT NULL")
			args = append(args, arg.SQL)
			finite = append(finite, "isfinite("+arg.SQL+")")
		}
		if c.kind() == schema.Float64 {
			allFinite := "(" + strings.Join(finite, " AND ") + ")"
			return fmt.Sprintf("CASE WHEN %s < %d THEN NULL WHEN %s THEN 'nan'::DOUBLE ELSE %s END",
				c.of("count"), least, c.any("NOT "+allFinite),
				c.where(allFinite).apply(duckName, strings.Join(args, ", ")))
		}
		if len(c.Args) == 1 {
			c.Args = append(c.Args[:1:1], c.Args[0])
		}
		return c.finish(func(args []value.Value) (value.Value, error) {
			pairs := args[0].(value.Array)
			if len(pairs) < least {
				return nil, nil
			}
			result := define(momentsOf(pairs))
			if result == nil {
				return value.Float(math.NaN()), nil
			}
			f, _ := result.Float64()
			return value.Float(f), nil
		}, c.pairs())
	})
}

// moments holds the exact sums of the products of deviations from the mean.
type moments struct {
	n          int64
	xx, yy, xy *big.Rat
}

func momentsOf(pairs value.Array) moments {
	n := big.NewRat(int64(len(pairs)), 1)
	centered := func(i, j int) *big.Rat {
		a, b, products := new(big.Rat), new(big.Rat), new(big.Rat)
		for _, pair := range pairs {
			x, y := pair.(value.Struct)[i].(value.Decimal).Rat, pair.(value.Struct)[j].(value.Decimal).Rat
			a.Add(a, x)
			b.Add(b, y)
			products.Add(products, new(big.Rat).Mul(x, y))
		}
		return products.Sub(products, a.Quo(a.Mul(a, b), n))
	}
	return moments{int64(len(pairs)), centered(0, 0), centered(1, 1), centered(0, 1)}
}

func (moments) over(sum *big.Rat, n int64) *big.Float {
	return new(big.Float).SetPrec(128).SetRat(new(big.Rat).Quo(sum, big.NewRat(n, 1)))
}
