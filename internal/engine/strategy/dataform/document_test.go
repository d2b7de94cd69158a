package dataform

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidemark/internal/bq/schema"
	"tidemark/internal/engine/model"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

func TestPatch(t *testing.T) {
	w := newWorld()
	original := func() schema.Schema {
		return schema.Schema{
			record("a", "b STRING"), {Name: "ab", Type: schema.String.Type(), PolicyTags: []string{"kept"}},
		}
	}
	table := w.state.Table
	table.Schema, table.ETag, table.Labels = original(), "v1", map[string]string{"same": "1", "theirs": "2"}
	w.action.Description, w.table.Labels = "Trips", []graph.Pair{{Key: "same", Value: "1"}, {Key: "empty"}}
	w.action.Columns = []graph.Column{
		{Path: []string{"A", "b"}, Description: "nested", PolicyTags: []string{"pii"}},
		{Path: []string{"ab"}, Description: "flat"},
		{Path: []string{"gone"}, Description: "ignored"},
		{Path: []string{"ab", "typo"}, PolicyTags: []string{"pii"}},
	}

	want := &warehouse.Patch{
		Description: new("Trips"), Labels: map[string]string{"empty": ""}, Schema: original(), ETag: "v1",
	}
	nested := &want.Schema[0].Type.Elem.Fields[0]
	nested.Description, nested.PolicyTags, want.Schema[1].Description = "nested", []string{"pii"}, "flat"
	got, warnings := model.Patch(w.action, table)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("patch (-want +got):\n%s", diff)
	}
	if got, want := warnings.Error(), "p.d.t has no column ab.typo, so its policy tags protect nothing"; got != want {
		t.Errorf("warnings: %s", got)
	}
	if diff := cmp.Diff(original(), table.Schema); diff != "" {
		t.Errorf("the table's schema was changed:\n%s", diff)
	}

	table.Description, table.Schema, table.Labels["empty"] = "Trips", want.Schema, ""
	if again, _ := model.Patch(w.action, table); again != nil {
		t.Errorf("a documented table is patched again: %+v", again)
	}
}
