// Package decimal is the arithmetic of NUMERIC and BIGNUMERIC, on exact fractions.
package decimal

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// Mode says which way a number is rounded.
type Mode uint8

// The ways to round.
const (
	HalfAway Mode = iota
	HalfEven
	TowardZero
	Floor
	Ceiling
)

// widest is more places than any decimal has on either side of its point.
const widest = 80

var numericLimit = pow10(38)

func pow10(n int64) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(n), nil) }

// Scale returns how many digits a NUMERIC or BIGNUMERIC keeps after the point.
func Scale(kind schema.Kind) int64 {
	if kind == schema.Numeric {
		return 9
	}
	return 38
}

// Fit rounds r half away from zero to a NUMERIC or BIGNUMERIC, or reports that it is too large.
func Fit(r *big.Rat, kind schema.Kind) (value.Value, error) {
	unit := pow10(Scale(kind))
	n := divide(new(big.Int).Mul(r.Num(), unit), r.Denom(), HalfAway)
	fits := n.CmpAbs(numericLimit) < 0
	if kind == schema.BigNumeric {
		fits = n.BitLen() < 256 || n.Sign() < 0 && new(big.Int).Not(n).BitLen() < 256
	}
	if !fits {
		return nil, fmt.Errorf("%s overflow", strings.ToLower(string(kind)))
	}
	return value.Decimal{Rat: new(big.Rat).SetFrac(n, unit)}, nil
}

// Round rounds r to a number of places after the point, or before it if places is negative.
func Round(r *big.Rat, places int64, mode Mode) *big.Rat {
	places = min(max(places, -widest), widest)
	if places >= 0 {
		unit := pow10(places)
		return new(big.Rat).SetFrac(divide(new(big.Int).Mul(r.Num(), unit), r.Denom(), mode), unit)
	}
	unit := pow10(-places)
	n := divide(r.Num(), new(big.Int).Mul(r.Denom(), unit), mode)
	return new(big.Rat).SetInt(n.Mul(n, unit))
}

// divide rounds a fraction, whose denominator is positive, to an integer.
func divide(num, denom *big.Int, mode Mode) *big.Int {
	n, rest := new(big.Int).QuoRem(num, denom, new(big.Int))
	sign := rest.Sign()
	half := rest.Lsh(rest, 1).CmpAbs(denom)
	var away bool
	switch mode {
	case HalfAway:
		away = half >= 0
	case HalfEven:
		away = half > 0 || half == 0 && n.Bit(0) == 1
	case Floor:
		away = sign < 0
	case Ceiling:
		away = sign > 0
	}
	if away {
		n.Add(n, big.NewInt(int64(sign)))
	}
	return n
}

var literal = regexp.MustCompile(`^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$`)

// Parse reads a number as CAST does.
func Parse(text string, kind schema.Kind) (value.Value, error) {
	if r, ok := parse(strings.Trim(text, " \t\n\v\f\r")); ok {
		if v, err := Fit(r, kind); err == nil {
			return v, nil
		}
	}
	return nil, fmt.Errorf("Invalid %s value: %s", kind, text)
}

func parse(text string) (*big.Rat, bool) {
	m := literal.FindStringSubmatch(text)
	if m == nil || m[2] == "" && m[3] == "" {
		return nil, false
	}
	exponent, _ := strconv.ParseInt(m[4], 10, 40) // none is zero, and a huge one is clamped
	digits := strings.TrimLeft(m[2]+m[3], "0")
	magnitude := int64(len(digits)-len(m[3])) + exponent
	switch {
	case digits == "" || magnitude < -widest:
		return new(big.Rat), true
	case magnitude > widest:
		return nil, false
	}
	return new(big.Rat).SetString(fmt.Sprintf("%s0.%se%d", m[1], digits[:min(len(digits), 2*widest)], magnitude))
}

// ParseLoosely reads a number as PARSE_NUMERIC does: commas may stand before the point, and the sign
// at either end, apart from the digits.
func ParseLoosely(text string, kind schema.Kind) (value.Value, error) {
	m := looseLiteral.FindStringSubmatch(text)
	if m != nil && (m[1] == "" || m[4] == "") {
		if v, err := Parse(m[1]+m[4]+strings.ReplaceAll(m[2], ",", "")+m[3], kind); err == nil {
			return v, nil
		}
	}
	return nil, fmt.Errorf("Invalid input to PARSE_%s: %q", kind, text)
}

var looseLiteral = regexp.MustCompile(`^[\s\v]*([+-]?)[\s\v]*([\d,]*)(\.?\d*(?:[eE][+-]?\d+)?)[\s\v]*([+-]?)[\s\v]*$`)
