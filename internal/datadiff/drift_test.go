package datadiff

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

func TestBetween(t *testing.T) {
	float, ints := schema.Float64.Type(), schema.ArrayOf(schema.Int64.Type())
	for name, c := range map[string]struct {
		table, refreshed warehouse.Result
		want             Drift
	}{
		"the last bits of a sum": {
			table: cell(float, value.Float(0.30000000000000004)), refreshed: cell(float, value.Float(0.3)),
		},
		"the order in an array": {
			table:     cell(ints, value.Array{value.Int(2), value.Int(1)}),
			refreshed: cell(ints, value.Array{value.Int(1), value.Int(2)}),
		},
		"a cent in a million": {
			cell(float, value.Float(1000000.01)), cell(float, value.Float(1e6)), Drift{
				1, 0, 1, []string{"lost: {x: 1000000}", "extra: {x: 1000000.01}"},
			},
		},
		"doubled": {pick(sales(1), 0, 0), sales(1), Drift{Doubled: 1, Lines: []string{`doubled: {shop: "a", yen: 1}`}}},
		"emptied": {sales(), sales(1), Drift{Lost: 1, Lines: []string{`lost: {shop: "a", yen: 1}`}}},
		"wrong":   {sales(1), sales(2), Drift{1, 0, 1, []string{`wrong: {shop: "a", yen: 1} should have yen: 2`}}},
	} {
		if diff := cmp.Diff(c.want, Between(c.table, c.refreshed)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
