package value

import (
	"math"
	"math/big"
	"testing"

	"tidemark/internal/bq/schema"
)

func TestLiteral(t *testing.T) {
	dates := schema.RangeOf(schema.Date.Type())
	for _, c := range []struct {
		value Value
		typ   schema.Type
		want  string
	}{
		{nil, dates, "CAST(NULL AS RANGE<DATE>)"},
		{Range{Start: Date(MinDate)}, dates, `RANGE<DATE> "[0001-01-01, UNBOUNDED)"`},
		{Timestamp(-1000), schema.Timestamp.Type(), `TIMESTAMP "1969-12-31T23:59:59.999Z"`},
		{Datetime(MaxMicros), schema.Datetime.Type(), `DATETIME "9999-12-31T23:59:59.999999"`},
		{Decimal{big.NewRat(-5, 4)}, schema.Numeric.Type(), `NUMERIC "-1.25"`},
		{Interval{-14, 3, -61_500_000}, schema.Interval.Type(), `INTERVAL "-1-2 3 -0:1:1.500" YEAR TO SECOND`},
		{
			Array{Float(1), Float(math.Inf(-1))}, schema.ArrayOf(schema.Float64.Type()),
			`ARRAY<FLOAT64>[1e+00, CAST("-Infinity" AS FLOAT64)]`,
		},
	} {
		if got := Literal(c.value, c.typ); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestCompare(t *testing.T) {
	for _, ascending := range [][]Value{
		{nil, Float(math.NaN()), Float(math.Inf(-1)), Float(0)},
		{Interval{Days: 29}, Interval{Months: 1}, Interval{Days: 30, Micros: 1}},
		{Range{End: Date(1)}, Range{}, Range{Date(0), Date(9)}, Range{Start: Date(0)}},
	} {
		for i := 1; i < len(ascending); i++ {
			if a, b := ascending[i-1], ascending[i]; Compare(a, b) >= 0 || Compare(b, a) <= 0 || Compare(b, b) != 0 {
				t.Errorf("%s must sort before %s", Text(a), Text(b))
			}
		}
	}
}
