package printf

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"tidemark/internal/bq/value"
)

// number holds the digits of a rounded number. A float's ties go to even, and the others' away from zero.
type number struct {
	negative        bool
	special         string // inf or nan, in place of digits
	whole, fraction string
	scientific      bool
	exponent        int
}

func (n number) suffix() string {
	if !n.scientific {
		return ""
	}
	return fmt.Sprintf("e%+03d", n.exponent)
}

func fromText(text string) number {
	var n number
	text, n.negative = strings.CutPrefix(strings.ToLower(strings.TrimPrefix(text, "+")), "-")
	if text == "inf" || text == "nan" {
		n.special = text
		return n
	}
	text, exponent, scientific := strings.Cut(text, "e")
	n.whole, n.fraction, _ = strings.Cut(text, ".")
	n.exponent, _ = strconv.Atoi(exponent)
	n.scientific = scientific
	return n
}

func fraction(v value.Value) *big.Rat {
	if n, ok := v.(value.Int); ok {
		return big.NewRat(int64(n), 1)
	}
	return v.(value.Decimal).Rat
}

func fromFloat(f value.Float, verb byte, places int) number {
	n := fromText(strconv.FormatFloat(float64(f), verb, places, 64))
	n.negative = f < 0
	return n
}

func fixed(v value.Value, places int) number {
	if f, ok := v.(value.Float); ok {
		return fromFloat(f, 'f', places)
	}
	return fromText(fraction(v).FloatString(places))
}

func scientific(v value.Value, places int) number {
	if f, ok := v.(value.Float); ok {
		return fromFloat(f, 'e', places)
	}
	// The estimate is at most one too low, or becomes so by rounding.
	approximate, _ := fraction(v).Float64()
	exponent := 0
	if approximate != 0 {
		exponent = int(math.Floor(math.Log10(math.Abs(approximate)))) - 1
	}
	for ; ; exponent++ {
		scale, _ := new(big.Rat).SetString("1e" + strconv.Itoa(-exponent))
		if n := fromText(scale.Mul(scale, fraction(v)).FloatString(places)); len(n.whole) == 1 {
			n.scientific, n.exponent = true, exponent
			return n
		}
	}
}
