package aggregate

import (
	"errors"
	"fmt"
	"math"
	"math/big"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse/local/dialect"
	"tidemark/internal/warehouse/local/function"
)

var windowed = family{
	"row_number": numbering, "rank": numbering, "dense_rank": numbering, "percent_rank": numbering,
	"cume_dist": numbering,
	"ntile": func(c Call) (string, error) {
		buckets, err := c.integer(0, 1, math.MaxInt64)
		return c.apply("ntile", fmt.Sprint(buckets)), err
	},
	"lag": neighbour, "lead": neighbour,
	"first_value": exact(func(c Call) string { return c.apply(c.Name, c.x()+c.InputOrder+c.nulls()) }),
	"last_value":  exact(func(c Call) string { return c.apply(c.Name, c.x()+c.InputOrder+c.nulls()) }),
	"nth_value": func(c Call) (string, error) {
		n, err := c.integer(1, 1, math.MaxInt64)
		return c.apply("nth_value", fmt.Sprint(c.x(), ", ", min(n, farAway), c.InputOrder, c.nulls())), err
	},
	"percentile_cont": percentileCont,
	"percentile_disc": percentileDisc,
}

// farAway is more rows than any partition has, and small enough for DuckDB to add to a row's number.
const farAway = 1 << 61

func numbering(c Call) (string, error) { return c.apply(c.Name, ""), nil }

func (c Call) nulls() string {
	if c.Nulls == sqltree.IgnoreNulls {
		return " IGNORE NULLS"
	}
	return ""
}

func neighbour(c Call) (string, error) {
	args := c.x()
	if len(c.Args) > 1 {
		distance, err := c.integer(1, 0, math.MaxInt64)
		if err != nil {
			return "", err
		}
		args += fmt.Sprint(", ", min(distance, farAway))
	}
	if len(c.Args) > 2 {
		args += ", " + c.Args[2].SQL
	}
	return c.apply(c.Name, args), nil
}

// ranking gives the values of a partition by their rank.
type ranking struct {
	Call
	fraction *big.Rat
	size     function.Arg // how many values count
}

func newRanking(c Call) (ranking, error) {
	given, err := c.constant(1)
	if err != nil {
		return ranking{}, err
	}
	fraction := exactly(given)
	if fraction == nil || fraction.Sign() < 0 || fraction.Cmp(big.NewRat(1, 1)) > 0 {
		return ranking{}, errors.New("the percentile must be between 0 and 1")
	}
	counted := c.x()
	if c.Nulls == sqltree.RespectNulls {
		counted = "*"
	}
	size := c.Precompute("nullif(count(" + counted + ") OVER (" + c.PartitionBy + "), 0)")
	return ranking{c, fraction, function.Arg{SQL: size, Type: schema.Int64.Type()}}, nil
}

// exactly returns a number as a fraction, or nil if it is not finite.
func exactly(v value.Value) *big.Rat {
	if d, ok := v.(value.Decimal); ok {
		return d.Rat
	}
	return new(big.Rat).SetFloat64(float64(v.(value.Float)))
}

// at returns the value at a rank, from 0, that depends on the partition's size.
func (r ranking) at(rank func(size int64) int64) function.Arg {
	index := r.Call
	index.Result = schema.Int64.Type()
	position := index.finish(func(args []value.Value) (value.Value, error) {
		return value.Int(rank(int64(args[0].(value.Int))) + 1), nil
	}, r.size)
	return function.Arg{Type: r.Args[0].Type, SQL: fmt.Sprintf(
		"nth_value(%s, %s) OVER (%s ORDER BY %s ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)",
		r.x(), position, r.PartitionBy, dialect.SortKey(r.x(), r.Args[0].Type, false, r.Nulls == sqltree.RespectNulls))}
}

// split returns the whole and the fractional part of the percentile times n.
func (r ranking) split(n int64) (int64, *big.Rat) {
	product := new(big.Rat).Mul(r.fraction, big.NewRat(n, 1))
	whole := new(big.Int).Quo(product.Num(), product.Denom())
	return whole.Int64(), product.Sub(product, new(big.Rat).SetInt(whole))
}

func percentileDisc(c Call) (string, error) {
	r, err := newRanking(c)
	if err != nil {
		return "", err
	}
	return r.at(func(size int64) int64 {
		whole, rest := r.split(size)
		return max(whole+int64(rest.Sign())-1, 0)
	}).SQL, nil
}

func percentileCont(c Call) (string, error) {
	r, err := newRanking(c)
	if err != nil {
		return "", err
	}
	below := func(size int64) int64 { whole, _ := r.split(size - 1); return whole }
	return c.finish(func(args []value.Value) (value.Value, error) {
		_, weight := r.split(int64(args[0].(value.Int)) - 1)
		return interpolate(args[1], args[2], weight, c.Result.Kind)
	}, r.size, r.at(below), r.at(func(size int64) int64 { return below(size) + 1 })), nil
}

func interpolate(lo, hi value.Value, weight *big.Rat, kind schema.Kind) (value.Value, error) {
	switch {
	case weight.Sign() == 0:
		return lo, nil
	case lo == nil:
		return hi, nil
	}
	a, b := exactly(lo), exactly(hi)
	if a == nil || b == nil {
		return lo.(value.Float) + hi.(value.Float), nil
	}
	between := new(big.Rat).Sub(b, a)
	between.Add(a, between.Mul(between, weight))
	if kind == schema.Float64 {
		f, _ := between.Float64()
		return value.Float(f), nil
	}
	return function.RoundDecimal(between, kind)
}
