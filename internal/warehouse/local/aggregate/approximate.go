package aggregate

import (
	"errors"
	"math"
	"math/big"
	"slices"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse/local/function"
	"tidemark/internal/warehouse/local/sketch"
)

// These give exact results, which are within any approximation's error.
var approximate = family{
	"approx_count_distinct": exact(func(c Call) string { c.Distinct = true; return c.of("count") }),
	"approx_quantiles":      quantiles,
	"approx_top_count":      topCount,
	"approx_top_sum":        topSum,
	"hll_count.init":        initSketch,
	"hll_count.merge": exact(func(c Call) string {
		return "coalesce(" + mergeSketches(c, sketch.Sketch.Count) + ", 0)"
	}),
	"hll_count.merge_partial": exact(func(c Call) string { return mergeSketches(c, sketch.Sketch.Bytes) }),
}

func initSketch(c Call) (sql string, err error) {
	const leastPrecision, mostPrecision = 10, 24
	if len(c.Args) > 1 {
		_, err = c.integer(1, leastPrecision, mostPrecision)
	}
	c.Distinct = true
	return c.finish(func(args []value.Value) (value.Value, error) {
		return sketch.Of(args[0].(value.Array), c.kind()).Bytes(), nil
	}, c.notNull().values()), err
}

func mergeSketches(c Call, result func(sketch.Sketch) value.Value) string {
	return c.finish(func(args []value.Value) (value.Value, error) {
		merged, err := sketch.Merge(args[0].(value.Array)...)
		return result(merged), err
	}, c.notNull().values())
}

// maxApproximateItems is BigQuery's limit on the number of quantiles or top values.
const maxApproximateItems = 100_000

func quantiles(c Call) (string, error) {
	n, err := c.integer(1, 1, maxApproximateItems)
	if c.Nulls != sqltree.RespectNulls {
		c = c.notNull()
	}
	return c.finish(func(args []value.Value) (value.Value, error) {
		items := args[0].(value.Array)
		slices.SortFunc(items, value.Compare)
		boundaries := make(value.Array, n+1)
		for i := range boundaries {
			rank := (int64(i)*int64(len(items)) + n - 1) / n
			boundaries[i] = items[max(rank-1, 0)]
		}
		return boundaries, nil
	}, c.values()), err
}

func topCount(c Call) (string, error) {
	n, err := c.integer(1, 1, maxApproximateItems)
	return c.finish(func(args []value.Value) (value.Value, error) {
		return top(args[0].(value.Array), n, func(item value.Value) value.Value { return item },
			func(group value.Array) (value.Value, error) {
				return value.Int(len(group)), nil
			})
	}, c.values()), err
}

func topSum(c Call) (string, error) {
	n, err := c.integer(2, 1, maxApproximateItems)
	return c.finish(func(args []value.Value) (value.Value, error) {
		return top(args[0].(value.Array), n, func(pair value.Value) value.Value { return pair.(value.Struct)[0] },
			func(group value.Array) (value.Value, error) {
				var total value.Value
				for _, pair := range group {
					var err error
					if total, err = addWeight(total, pair.(value.Struct)[1], c.Args[1].Type.Kind); err != nil {
						return nil, err
					}
				}
				return total, nil
			})
	}, c.pairs()), err
}

// top groups the items by their key, and returns the n heaviest keys with their weights.
func top(
	items value.Array, n int64, key func(value.Value) value.Value, weigh func(value.Array) (value.Value, error),
) (value.Value, error) {
	slices.SortFunc(items, func(a, b value.Value) int { return value.Compare(key(a), key(b)) })
	var weighed value.Array
	for len(items) > 0 {
		size := slices.IndexFunc(items, func(item value.Value) bool {
			return value.Compare(key(item), key(items[0])) != 0
		})
		if size < 0 {
			size = len(items)
		}
		weight, err := weigh(items[:size])
		if err != nil {
			return nil, err
		}
		weighed, items = append(weighed, value.Struct{key(items[0]), weight}), items[size:]
	}
	slices.SortStableFunc(weighed, func(a, b value.Value) int {
		return value.Compare(b.(value.Struct)[1], a.(value.Struct)[1])
	})
	return weighed[:min(int64(len(weighed)), n)], nil
}

var errWeight = errors.New("APPROX_TOP_SUM does not support negative or NaN weights")

func addWeight(total, weight value.Value, kind schema.Kind) (value.Value, error) {
	switch weight := weight.(type) {
	case value.Int:
		sum, _ := total.(value.Int)
		if weight < 0 {
			return nil, errWeight
		}
		if sum > math.MaxInt64-weight {
			return nil, errors.New("int64 overflow in APPROX_TOP_SUM")
		}
		return sum + weight, nil
	case value.Float:
		sum, _ := total.(value.Float)
		if weight < 0 || math.IsNaN(float64(weight)) {
			return nil, errWeight
		}
		return sum + weight, nil
	case value.Decimal:
		if weight.Rat.Sign() < 0 {
			return nil, errWeight
		}
		return function.RoundDecimal(new(big.Rat).Add(addUp(value.Array{total}), weight.Rat), kind)
	}
	return total, nil
}
