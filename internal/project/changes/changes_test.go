package changes

import (
	"testing"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
)

func TestActions(t *testing.T) {
	project := func(edit func(*graph.Action)) Version {
		query := func() diag.Text { return diag.Copied(diag.NewFile("a.sqlx", "SELECT 1").Range(0, 8)) }
		a := &graph.Action{Kind: graph.KindIncremental, Target: graph.Target{Name: "a"}, Table: &graph.Table{
			Full: graph.Script{Query: query()}, Iceberg: &graph.Iceberg{},
			Incremental: &graph.Incremental{Script: graph.Script{Query: query()}, Where: query()},
		}}
		edit(a)
		return Version{Actions: []*graph.Action{a}}
	}
	for name, c := range map[string]struct {
		edit    func(*graph.Action)
		changed bool
	}{
		"nothing":              {func(*graph.Action) {}, false},
		"its file and tags":    {func(a *graph.Action) { a.File, a.Tags = "b.sqlx", []string{"daily"} }, false},
		"space around SQL":     {func(a *graph.Action) { a.Table.Full.Query = diag.Plain("\nSELECT 1\n") }, false},
		"the incremental text": {func(a *graph.Action) { a.Table.Incremental.Query = diag.Plain("SELECT 2") }, true},
		"a post-operation": {func(a *graph.Action) {
			a.Table.Full.Post = []diag.Text{diag.Plain("SELECT 2")}
		}, true},
		"its key":          {func(a *graph.Action) { a.Table.Incremental.UniqueKey = []string{"id"} }, true},
		"its partitioning": {func(a *graph.Action) { a.Table.PartitionBy = "day" }, true},
		"its dataset":      {func(a *graph.Action) { a.Target.Dataset = "other" }, true},
	} {
		if got := len(Actions(project(func(*graph.Action) {}), project(c.edit))) > 0; got != c.changed {
			t.Errorf("%s: changed is %t", name, got)
		}
	}
}

func TestSettingsCountButNotTheirLayout(t *testing.T) {
	project := func(entry settings.Table) Version {
		a := &graph.Action{Kind: graph.KindTable, Target: graph.Target{Name: "a"}, Table: &graph.Table{}}
		return Version{[]*graph.Action{a}, map[graph.Target]settings.Table{a.Target: entry}}
	}
	window := func(sources ...settings.Source) settings.Table {
		return settings.Table{Window: &settings.Window{Sources: sources}}
	}
	shops, clicks := settings.Source{Name: "shops", Ignore: true}, settings.Source{Name: "clicks", Column: "day"}
	moved := shops
	moved.At = diag.NewFile("tidemark.yaml", "shops").Range(0, 5)
	for name, c := range map[string]struct {
		before, now settings.Table
		changed     bool
	}{
		"a strategy":        {settings.Table{}, window(), true},
		"a source":          {window(shops), window(shops, clicks), true},
		"keyFixesPartition": {settings.Table{}, settings.Table{KeyFixesPartition: true}, true},
		"order and place":   {window(shops, clicks), window(clicks, moved), false},
	} {
		if got := len(Actions(project(c.before), project(c.now))) > 0; got != c.changed {
			t.Errorf("%s: changed is %t", name, got)
		}
	}
}
