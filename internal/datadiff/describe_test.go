package datadiff

import (
	"math"
	"math/big"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

func field(name string, kind schema.Kind) schema.Field {
	return schema.Field{Name: name, Type: kind.Type()}
}

// sales has a row for each number, in shops a, b, c…
func sales(yen ...int) warehouse.Result {
	r := warehouse.Result{Columns: schema.Schema{field("shop", schema.String), field("yen", schema.Int64)}}
	for i, n := range yen {
		r.Rows = append(r.Rows, []value.Value{value.String(rune('a' + i%26)), value.Int(n)})
	}
	return r
}

func cell(t schema.Type, v value.Value) warehouse.Result {
	return warehouse.Result{Columns: schema.Schema{{Name: "x", Type: t}}, Rows: [][]value.Value{{v}}}
}

func pick(r warehouse.Result, rows ...int) warehouse.Result {
	picked := warehouse.Result{Columns: r.Columns}
	for _, i := range rows {
		picked.Rows = append(picked.Rows, r.Rows[i])
	}
	return picked
}

func TestDescribe(t *testing.T) {
	many, lastDiffers := make([]int, 100_000), make([]int, 100_000)
	lastDiffers[99_999] = 1
	ab := schema.StructOf(field("a", schema.Int64), field("b", schema.Int64))
	ba := schema.StructOf(field("B", schema.Int64), field("a", schema.Int64))
	swapped := warehouse.Result{
		Columns: schema.Schema{field("YEN", schema.Float64), field("Shop", schema.String)},
		Rows:    [][]value.Value{{value.Float(1), value.String("a")}},
	}
	for name, c := range map[string]struct {
		want, got   warehouse.Result
		ordered     bool
		differences []string
	}{
		"any order":       {want: sales(1, 2), got: pick(sales(1, 2), 1, 0)},
		"columns by name": {want: sales(1), got: swapped},
		"two empty results": {
			want: warehouse.Result{Columns: schema.Schema{field("f0_", schema.Int64)}}, got: sales(),
		},
		"numbers by value": {
			want: cell(schema.Float64.Type(), value.Float(2.5)),
			got:  cell(schema.Numeric.Type(), value.Decimal{Rat: big.NewRat(5, 2)}),
		},
		"NaN": {
			want: cell(schema.Float64.Type(), value.Float(math.NaN())),
			got:  cell(schema.Float64.Type(), value.Float(math.NaN())),
		},
		"NULL has no type":   {want: cell(schema.Int64.Type(), nil), got: cell(schema.Date.Type(), nil)},
		"a NULL array is []": {want: cell(schema.ArrayOf(ab), nil), got: cell(schema.ArrayOf(ab), value.Array{})},
		"fields by name": {
			want: cell(ab, value.Struct{value.Int(1), nil}), got: cell(ba, value.Struct{nil, value.Int(1)}),
		},
		"under ORDER BY": {sales(1, 1), pick(sales(1, 1), 1, 0), true, []string{
			`row 0, column shop: expected "a", got "b"`, `row 1, column shop: expected "b", got "a"`,
		}},
		"the nearest row is blamed": {sales(1, 2), pick(sales(8, 9), 1, 0), false, []string{
			"row 0, column yen: expected 1, got 8", "row 1, column yen: expected 2, got 9",
		}},
		"duplicates count": {
			sales(1), pick(sales(1), 0, 0), false, []string{
				"expected 1 row, got 2", `unexpected row: {shop: "a", yen: 1}`,
			},
		},
		"a missing row": {
			sales(1, 2), sales(1), false, []string{"expected 2 rows, got 1", `row 1 is missing: {shop: "b", yen: 2}`},
		},
		"text is no date": {cell(schema.String.Type(), value.String("1970-01-01")),
			cell(schema.Date.Type(), value.Date(0)), false, []string{
				`row 0, column x: expected "1970-01-01", got DATE "1970-01-01"`,
			}},
		"other columns": {cell(schema.Int64.Type(), nil), sales(1), false, []string{
			"column x is expected, but the query lacks it",
			"column shop is in the query, but is not expected", "column yen is in the query, but is not expected",
		}},
		"every row is compared": {
			sales(many...), sales(lastDiffers...), false, []string{"row 99999, column yen: expected 0, got 1"},
		},
	} {
		if diff := cmp.Diff(c.differences, Describe(c.want, c.got, c.ordered)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
