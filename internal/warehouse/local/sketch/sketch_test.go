package sketch

import (
	"testing"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

func ofNumbers(numbers ...value.Value) value.Value { return Of(numbers, schema.Int64).Bytes() }

func TestMergeGivesTheSketchOfAllTheValues(t *testing.T) {
	one, two, three := value.Int(1), value.Int(2), value.Int(3)
	merged, err := Merge(ofNumbers(two, one, one), ofNumbers(), ofNumbers(three, two))
	if err != nil || merged.Count() != three || merged.Bytes() != ofNumbers(one, two, three) {
		t.Errorf("got a count of %v, and %v", merged.Count(), err)
	}
}

func TestMergeRefuses(t *testing.T) {
	sound := ofNumbers(value.Int(1)).(value.Bytes)
	for name, other := range map[string]value.Value{
		"another type": Of(value.Array{value.String("1")}, schema.String).Bytes(),
		"a cut sketch": sound[:len(sound)-1],
		"other bytes":  value.Bytes("abc"),
	} {
		if _, err := Merge(sound, other); err == nil || warehouse.Is(err, warehouse.Unsupported) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := Merge(value.Bytes(bigQueryMark + "abc")); !warehouse.Is(err, warehouse.Unsupported) {
		t.Errorf("a sketch of BigQuery's: got %v", err)
	}
}
