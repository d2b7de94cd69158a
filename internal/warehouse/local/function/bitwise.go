package function

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

func bitwise() family {
	return family{
		"$bitwise_and":        bitOperator("$1 & $2", func(x, y int64) int64 { return x & y }),
		"$bitwise_or":         bitOperator("$1 | $2", func(x, y int64) int64 { return x | y }),
		"$bitwise_xor":        bitOperator("xor($1, $2)", func(x, y int64) int64 { return x ^ y }),
		"$bitwise_not":        bitOperator("~ $1", func(x, _ int64) int64 { return ^x }),
		"$bitwise_left_shift": inGo(shiftBits((*big.Int).Lsh), shiftIntegers("$1 << $2", math.MaxInt32, 31)),
		// DuckDB would keep the sign.
		"$bitwise_right_shift": inGo(shiftBits((*big.Int).Rsh), shiftIntegers("$1 >> $2", math.MaxInt64, 63)),
		"bit_count":            inGo(bitCount, on(schema.Int64, as("CAST(bit_count($1) AS BIGINT)"))),
	}
}

func bitOperator(template string, op func(x, y int64) int64) lowering {
	return inGo(func(c *Call, a args) (value.Value, error) {
		last := len(a) - 1
		if c.Result.Kind == schema.Int64 {
			return value.Int(op(a.int(0), a.int(last))), nil
		}
		left, right := []byte(a.text(0)), a.text(last)
		if len(left) != len(right) {
			return nil, fmt.Errorf("Bitwise binary operator for BYTES requires equal length of the inputs. "+
				"Got %d bytes on the left hand side and %d bytes on the right hand side.", len(left), len(right))
		}
		for i := range left {
			left[i] = byte(op(int64(left[i]), int64(right[i])))
		}
		return value.Bytes(left), nil
	}, on(schema.Int64, as(template)))
}

func shiftBits(shift func(result, x *big.Int, n uint) *big.Int) impl {
	return func(c *Call, a args) (value.Value, error) {
		if a.int(1) < 0 {
			return nil, errors.New("Bitwise shift by negative offset.")
		}
		n, size := new(big.Int), 8
		if c.Result.Kind == schema.Int64 {
			n.SetUint64(uint64(a.int(0)))
		} else {
			size = len(a.text(0))
			n.SetBytes([]byte(a.text(0)))
		}
		kept := shift(n, n, uint(min(a.int(1), int64(8*size)))).FillBytes(make([]byte, 2*size))[size:]
		if c.Result.Kind == schema.Int64 {
			return value.Int(n.SetBytes(kept).Uint64()), nil
		}
		return value.Bytes(kept), nil
	}
}

func shiftIntegers(template string, largest, furthest int64) shortcut {
	return on(schema.Int64, func(c *Call) string {
		return c.unless(c.sql(template), c.outside(0, 0, largest), c.outside(1, 0, furthest))
	})
}

func bitCount(c *Call, a args) (value.Value, error) {
	if c.kind(0) == schema.Int64 {
		return value.Int(bits.OnesCount64(uint64(a.int(0)))), nil
	}
	count := 0
	for _, b := range []byte(a.text(0)) {
		count += bits.OnesCount8(b)
	}
	return value.Int(count), nil
}
