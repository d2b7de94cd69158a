package printf

import (
	"math"
	"math/big"
	"testing"

	"tidemark/internal/bq/value"
)

func exact(text string) value.Value {
	r, _ := new(big.Rat).SetString(text)
	return value.Decimal{Rat: r}
}

func TestFormat(t *testing.T) {
	type values = []value.Value
	for _, test := range []struct {
		format string
		values values
		want   string
	}{
		{
			"%'d|%+05d|%-4d|%.3d|%%", values{value.Int(-1234567), value.Int(12), value.Int(7), value.Int(5)},
			"-1,234,567|+0012|7   |005|%",
		},
		{"%'x %#X %#o", values{value.Int(12345678), value.Int(255), value.Int(8)}, "bc:614e 0XFF 010"},
		{"%.1f %.1f %'.2f", values{value.Float(0.25), exact("0.25"), value.Float(1234.5)}, "0.2 0.3 1,234.50"},
		{"%e %.2E", values{value.Float(392.65), exact("-999.6")}, "3.926500e+02 -1.00E+03"},
		{
			"%g %g %#g %g", values{value.Float(1e6), exact("0.0001"), value.Float(1), exact("0")},
			"1e+06 0.0001 1.00000 0",
		},
		{"%05F", values{value.Float(math.Inf(-1))}, " -INF"},
		{"%*.*s|", values{value.Int(-4), value.Int(2), value.String("ééé")}, "éé  |"},
		{"%t", values{nil}, "NULL"},
		{"a%d", values{nil}, "NULL"},
		{"%x", values{value.Int(-1)}, "error"},
		{"%9999999d", values{value.Int(1)}, "error"},
		{"%", nil, "error"},
	} {
		got := "error"
		if pattern, err := Parse(test.format); err == nil {
			if v, err := pattern.Format(test.values,
				func(i int, _ byte) string { return value.Text(test.values[i]) }); err == nil {
				got = value.Text(v)
			}
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.format, got, test.want)
		}
	}
}

func TestModel(t *testing.T) {
	for _, test := range []struct {
		format string
		number value.Value
		want   string
	}{
		{"$999,999.99", exact("-12345.678"), " -$12,345.68"},
		{"9999", value.Int(0), "    0"},
		{"9099", value.Int(7), "  007"},
		{"9.99", exact("0.5"), "  .50"},
		{"99.9", value.Int(123), " ##.#"},
		{"FM999.990", exact("12.5"), "12.5"},
		{"999PR", value.Int(-12), " <12>"},
		{"999S", value.Int(12), " 12+"},
		{"B99.9", exact("0.2"), "     "},
		{"9.99EEEE", value.Float(1234), " 1.23E+03"},
		{"0Xxx", value.Int(2748), " 0Abc"},
		{"9999.9", value.Float(math.Inf(-1)), " -INF  "},
		{"S9S", value.Int(1), "error"},
		{"9X", value.Int(1), "error"},
		{"$", value.Int(1), "error"},
	} {
		got, err := Model(test.format, test.number)
		if err != nil {
			got = "error"
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.format, got, test.want)
		}
	}
}

func FuzzModel(f *testing.F) {
	f.Add("FM$9,990.09MI", 12.5)
	f.Fuzz(func(t *testing.T, format string, number float64) {
		if text, err := Model(format, value.Float(number)); err == nil && len(text) > len(format)+8 {
			t.Errorf("%q gave %q", format, text)
		}
	})
}
