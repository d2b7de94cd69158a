package schemafile

import (
	"reflect"
	"strings"
	"testing"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
)

func sample(t *testing.T) (Tables, string) {
	t.Helper()
	name := catalog.Name{Project: "example.com:shop", Dataset: "raw", Object: "events_*"}
	tables := Tables{name: {
		Name: name, Kind: catalog.Wildcard, RequirePartitionFilter: true,
		Partitioning: &partition.Spec{Column: "day", Kind: schema.Date, Unit: partition.Month},
		Schema: schema.Schema{
			{Name: "day", Type: schema.Date.Type(), Required: true},
			{Name: "items", Type: schema.ArrayOf(schema.StructOf(schema.Field{Name: "n", Type: schema.Int64.Type()}))},
		},
	}}
	text, err := tables.Format()
	if err != nil {
		t.Fatal(err)
	}
	return tables, text
}

func TestRoundTrip(t *testing.T) {
	want, text := sample(t)
	for _, saved := range []string{text, diag.BOM + strings.ReplaceAll(text, "\n", "\r\n")} {
		if got, err := Parse(diag.NewFile(Name, saved)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("read %q as %v, %v", saved, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	_, text := sample(t)
	for saved, want := range map[string]string{
		strings.Replace(text, `"version": 1`, `"version": 2`, 1):    "of version 2",
		strings.Replace(text, `"tables"`, `<<<<<<< HEAD`, 1):        Name + ":3:3",
		strings.Replace(text, `"name": "day"`, `"name": "date"`, 1): "no such column",
		`{"version": 1, "tables": [{"name": "p.d.t"}]}`:             "has no columns",
	} {
		if _, err := Parse(diag.NewFile(Name, saved)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
