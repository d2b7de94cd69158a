package schema

import (
	"reflect"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"
)

func TestSchemaFileRoundTrip(t *testing.T) {
	const file = `[{"name": "id", "type": "integer", "mode": "required"},
		{"name": "code", "type": "STRING", "maxLength": "5", "policyTags": {"names": ["pii"]}},
		{"name": "order", "type": "RECORD", "mode": "REPEATED", "fields": [
			{"name": "stay", "type": "RANGE", "rangeElementType": {"type": "DATE"}},
				{"name": "paid", "type": "BOOLEAN"}]}]`
	var read, again Schema
	if err := json.Unmarshal([]byte(file), &read); err != nil {
		t.Fatal(err)
	}
	row := StructOf(read...)
	got, want := row.String(), "STRUCT<id INT64, code STRING, `order` ARRAY<STRUCT<stay RANGE<DATE>, paid BOOL>>>"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !read[0].Required || read[1].Limits.MaxLength != 5 || row.Leaves() != 4 || read.Index("CODE") != 1 {
		t.Errorf("details lost: %+v", read)
	}
	written, err := json.Marshal(read)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(written, &again); err != nil || !reflect.DeepEqual(read, again) {
		t.Errorf("%s reads back as %+v, %v", written, again, err)
	}
}

func TestBadFieldIsNamed(t *testing.T) {
	err := json.Unmarshal([]byte(`[{"name": "a", "type": "RECORD", "fields": [{"name": "b", "type": "TEXT"}]}]`),
		new(Schema))
	if err == nil || !strings.Contains(err.Error(), `field "b": unknown type "TEXT"`) {
		t.Errorf("got %v", err)
	}
}
