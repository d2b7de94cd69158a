package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidemark/internal/bq/schema"
)

func scalars(list string) (s schema.Schema) {
	for field := range strings.SplitSeq(list, ", ") {
		name, kind, _ := strings.Cut(field, " ")
		kind, required := strings.CutSuffix(kind, "!")
		s = append(s, schema.Field{Name: name, Type: schema.Kind(kind).Type(), Required: required})
	}
	return s
}

func legs(list string) schema.Schema {
	return schema.Schema{{Name: "legs", Type: schema.ArrayOf(schema.StructOf(scalars(list)...))}}
}

func TestDiff(t *testing.T) {
	one := func(t schema.Type) schema.Schema { return schema.Schema{{Name: "a", Type: t}} }
	for _, c := range []struct {
		old, now schema.Schema
		want     string
	}{
		{scalars("a INT64, b BOOL"), scalars("A INT64, B BOOL"), ""},
		{
			scalars("a INT64, b INT64, c INT64, d INT64"), scalars("b INT64, new BOOL, c INT64, a INT64"),
			"moved a; removed d; added new",
		},
		{
			scalars("a INT64, b NUMERIC, c INT64, d DATE"), scalars("a NUMERIC, b INT64, c FLOAT64, d DATETIME"),
			"widened a; narrowed b; incompatible c; incompatible d",
		},
		{scalars("a INT64!, b INT64"), scalars("a INT64, b INT64!"), "relaxed a"},
		{legs("a INT64, b BOOL"), legs("B BOOL, c DATE"), "removed legs.a; added legs.c"},
		{legs("a INT64, b BOOL"), legs("_field_1 NUMERIC, b BOOL"), "widened legs.a"},
		{legs("a INT64, b INT64"), legs("b INT64, _field_2 INT64"), "incompatible legs"},
		{one(schema.Int64.Type()), one(schema.ArrayOf(schema.Int64.Type())), "incompatible a"},
		{one(schema.RangeOf(schema.Datetime.Type())), one(schema.RangeOf(schema.Date.Type())), "incompatible a"},
	} {
		var got []string
		for _, change := range schema.Diff(c.old, c.now) {
			got = append(got, fmt.Sprint(change.Kind, " ", change.Path))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s to %s: got %q, want %q", schema.StructOf(c.old...), schema.StructOf(c.now...), got, c.want)
		}
	}
}

func TestApplyKeepsAnnotationsAndCanBeRepeated(t *testing.T) {
	annotated := func(list string) schema.Schema {
		s := legs(list)
		field := s.Find(schema.Path{"LEGS", "a"})
		field.Description, field.PolicyTags = "first", []string{"pii"}
		return s
	}
	table := annotated("a INT64!, b BOOL")
	changes := schema.Diff(table, legs("c DATE!, A NUMERIC"))
	once := table.Apply(changes)
	for _, c := range [][2]schema.Schema{
		{annotated("a NUMERIC, c DATE"), once},
		{once, once.Apply(changes)},
		{annotated("a INT64!, b BOOL"), table},
		{annotated("b BOOL, a INT64!"), table.InOrderOf(legs("new BOOL, B BOOL"))},
	} {
		if diff := cmp.Diff(c[0], c[1]); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
