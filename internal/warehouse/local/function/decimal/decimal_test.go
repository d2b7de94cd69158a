package decimal

import (
	"math/big"
	"testing"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

func rat(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text)
	return r
}

func outcome(v value.Value, err error) string {
	if err != nil {
		return "error"
	}
	return value.Text(v)
}

func TestParse(t *testing.T) {
	const smallest = "-578960446186580977117854925043439539266.34992332820282019728792003956564819968"
	for _, test := range []struct {
		text string
		kind schema.Kind
		want string
	}{
		{" +1.50e1 ", schema.Numeric, "15"},
		{"-.0000000005", schema.Numeric, "-0.000000001"},
		{"7.", schema.Numeric, "7"},
		{"99999999999999999999999999999.9999999994", schema.Numeric, "99999999999999999999999999999.999999999"},
		{"99999999999999999999999999999.9999999995", schema.Numeric, "error"},
		{"1e-99999999999999999999", schema.Numeric, "0"},
		{"1e99999999999999999999", schema.Numeric, "error"},
		{".", schema.Numeric, "error"},
		{"1/2", schema.Numeric, "error"},
		{smallest, schema.BigNumeric, smallest},
		{smallest[1:], schema.BigNumeric, "error"},
	} {
		if got := outcome(Parse(test.text, test.kind)); got != test.want {
			t.Errorf("Parse(%q) = %s, want %s", test.text, got, test.want)
		}
	}
}

func TestParseLoosely(t *testing.T) {
	for text, want := range map[string]string{
		" - 1,2,,3.5 ": "-123.5", "12.5e-1-": "-1.25", "-1-": "error", "1.2,3": "error", "1 2": "error", ",": "error",
	} {
		if got := outcome(ParseLoosely(text, schema.Numeric)); got != want {
			t.Errorf("ParseLoosely(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestRound(t *testing.T) {
	for mode, want := range map[Mode]string{
		HalfAway: "-130", HalfEven: "-120", TowardZero: "-120", Floor: "-130", Ceiling: "-120",
	} {
		if got := Round(rat("-125"), -1, mode).RatString(); got != want {
			t.Errorf("mode %d: got %s, want %s", mode, got, want)
		}
	}
}

func TestPowers(t *testing.T) {
	check := func(want string, kind schema.Kind) func(*big.Rat, error) {
		return func(r *big.Rat, err error) {
			t.Helper()
			got := "error"
			if err == nil {
				got = outcome(Fit(r, kind))
			}
			if got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
	check("2.71828182845904523536028747135266249776", schema.BigNumeric)(Exp(rat("1")))
	check("0.69314718055994530941723212145817656808", schema.BigNumeric)(Ln(rat("2")))
	check("1.41421356237309504880168872420969807857", schema.BigNumeric)(Sqrt(rat("2")))
	check("-3", schema.BigNumeric)(Cbrt(rat("-27")))
	check("10", schema.BigNumeric)(Log(rat("1024"), rat("2")))
	check("0.000976563", schema.Numeric)(Pow(rat("0.5"), rat("10"))) // an exact tie
	check("-8", schema.Numeric)(Pow(rat("-2"), rat("3")))
	check("0", schema.Numeric)(Exp(rat("-1e20")))
	check("error", schema.Numeric)(Pow(rat("10"), rat("1e20")))
	check("error", schema.Numeric)(Pow(rat("-2"), rat("0.5")))
	check("error", schema.Numeric)(Log(rat("2"), rat("1")))
}
