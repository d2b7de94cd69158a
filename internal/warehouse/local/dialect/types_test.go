package dialect

import (
	"bytes"
	"math/big"
	"testing"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

func TestBigNumericsSortAsTheirBytes(t *testing.T) {
	var previous []byte
	for _, text := range []string{"-5e38", "-1", "-1e-38", "0", "1e-38", "0.5", "256", "5e38"} {
		number, _ := new(big.Rat).SetString(text)
		stored := EncodeBigNumeric(value.Decimal{Rat: number})
		if bytes.Compare(previous, stored) >= 0 {
			t.Errorf("%s does not sort after the number before it", text)
		}
		if back := DecodeBigNumeric(stored); back.Rat.Cmp(number) != 0 {
			t.Errorf("%s comes back as %s", text, back.Rat)
		}
		previous = stored
	}
}

func TestUnboundedRangeIsNotTheWholeCalendar(t *testing.T) {
	first, last := value.Date(value.MinDate), value.Date(value.MaxDate)
	for _, r := range []value.Range{{}, {Start: first}, {End: last}, {Start: first, End: last}} {
		if back := DecodeRange(EncodeRange(r, schema.Date), schema.Date); back != r {
			t.Errorf("%v comes back as %v", r, back)
		}
	}
}
