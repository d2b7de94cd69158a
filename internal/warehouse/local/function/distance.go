package function

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

func cosineDistance(c *Call, a args) (value.Value, error) {
	pairs, err := coordinates(c, a)
	if err != nil {
		return nil, err
	}
	var dot, left, right float64
	for _, p := range pairs {
		dot, left, right = dot+p[0]*p[1], left+p[0]*p[0], right+p[1]*p[1]
	}
	if left == 0 || right == 0 {
		return nil, errors.New("Cannot compute cosine distance against zero vector")
	}
	return value.Float(1 - dot/(math.Sqrt(left)*math.Sqrt(right))), overflowed(pairs, left+right)
}

func euclideanDistance(c *Call, a args) (value.Value, error) {
	pairs, err := coordinates(c, a)
	if err != nil {
		return nil, err
	}
	var sum float64
	for _, p := range pairs {
		sum += (p[0] - p[1]) * (p[0] - p[1])
	}
	return value.Float(math.Sqrt(sum)), overflowed(pairs, sum)
}

func overflowed(pairs [][2]float64, sum float64) error {
	if finite(sum) || slices.ContainsFunc(pairs, func(p [2]float64) bool { return !finite(p[0]) || !finite(p[1]) }) {
		return nil
	}
	return errors.New("double overflow in a distance")
}

// coordinates pairs up two vectors: arrays of numbers, or sparse ones of (dimension, number).
func coordinates(c *Call, a args) ([][2]float64, error) {
	sparse := c.Args[0].Type.Elem.Kind == schema.Struct
	if left, right := len(a[0].(value.Array)), len(a[1].(value.Array)); !sparse && left != right {
		return nil, fmt.Errorf("Array length mismatch: %d and %d", left, right)
	}
	byDimension := map[value.Value][2]float64{}
	for side := range 2 {
		seen := map[value.Value]bool{}
		for i, item := range a[side].(value.Array) {
			entry, ok := item.(value.Struct)
			if !ok {
				entry = value.Struct{value.Int(i), item}
			}
			switch {
			case args(entry).hasNull():
				return nil, fmt.Errorf("Cannot compute %s with a NULL element", c.title())
			case seen[entry[0]]:
				return nil, fmt.Errorf("Duplicate index %s found in the input array", value.Text(entry[0]))
			}
			pair := byDimension[entry[0]]
			pair[side] = args(entry).float(1)
			byDimension[entry[0]], seen[entry[0]] = pair, true
		}
	}
	var pairs [][2]float64
	for _, dimension := range slices.SortedFunc(maps.Keys(byDimension), value.Compare) {
		pairs = append(pairs, byDimension[dimension])
	}
	return pairs, nil
}

func editDistance(_ *Call, a args) (value.Value, error) {
	limit := a.intOr(2, math.MaxInt64)
	if limit < 0 {
		return nil, errors.New("max_distance must be non-negative")
	}
	left, right := a.units(0), a.units(1)
	row := make([]int64, len(right)+1)
	for j := range row {
		row[j] = int64(j)
	}
	for _, x := range left {
		diagonal := row[0]
		row[0]++
		for j, y := range right {
			if x != y {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
		if slices.Min(row) >= limit {
			break
		}
	}
	return value.Int(min(row[len(right)], limit)), nil
}
