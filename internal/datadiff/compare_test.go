package datadiff

import "testing"

func TestRepeats(t *testing.T) {
	if Repeats(sales()) || Repeats(sales(1, 1)) {
		t.Error("rows that differ in one column count as repeated")
	}
	if !Repeats(pick(sales(1, 2), 0, 1, 0)) {
		t.Error("a repeat that is not next to its original is missed")
	}
}
