package graph

import (
	"strings"
	"testing"

	"tidemark/internal/diag"
)

// build makes a graph from lines of the form "kind dataset.name #tag dependency…".
func build(lines ...string) *Graph {
	target := func(s string) Target {
		dataset, name, _ := strings.Cut(s, ".")
		return Target{"p", dataset, name}
	}
	var actions []*Action
	for _, line := range lines {
		words := strings.Fields(line)
		a := &Action{Kind: Kind(words[0]), Target: target(words[1])}
		for _, word := range words[2:] {
			if tag, ok := strings.CutPrefix(word, "#"); ok {
				a.Tags = append(a.Tags, tag)
			} else {
				a.Dependencies = append(a.Dependencies, target(word))
			}
		}
		actions = append(actions, a)
	}
	return New(actions)
}

func names(actions []*Action) string {
	var words []string
	for _, a := range actions {
		words = append(words, a.Target.Dataset+"."+a.Target.Name)
	}
	return strings.Join(words, " ")
}

func TestSelect(t *testing.T) {
	g := build(
		"table mart.sales #daily stg.orders",
		"assertion checks.sales_key #daily mart.sales",
		"view stg.orders raw.orders",
		"view stg.sales raw.orders",
		"table mart.refunds stg.orders",
		"declaration raw.orders",
		"test mart.sales_test",
	)
	for _, c := range []struct {
		selection Selection
		want      string
	}{
		{Selection{}, "stg.orders mart.sales checks.sales_key stg.sales mart.refunds"},
		{Selection{Actions: []string{"mart.sales"}}, "mart.sales"},
		{Selection{Actions: []string{"orders", "p.mart.refunds"}}, "stg.orders mart.refunds"},
		{Selection{Actions: []string{"mart.*"}}, "mart.sales mart.refunds"},
		{Selection{Tags: []string{"daily"}}, "mart.sales checks.sales_key"},
		{Selection{Actions: []string{"refunds"}, IncludeDeps: true}, "stg.orders mart.refunds"},
		{Selection{Actions: []string{"refunds"}, IncludeDeps: true, IncludeDependents: true},
			"stg.orders mart.sales checks.sales_key mart.refunds"},
		{Selection{Actions: []string{"raw.orders"}, IncludeDependents: true},
			"stg.orders mart.sales checks.sales_key stg.sales mart.refunds"},
		{Selection{Actions: []string{"sales"}},
			"error: 2 actions are named \"sales\"\n\n  fix: say which: \"p.mart.sales\" or \"p.stg.sales\"\n"},
		{Selection{Actions: []string{"refund"}},
			"error: no action is named \"refund\"\n\n  fix: did you mean \"refunds\"?\n"},
		{Selection{Tags: []string{"dialy"}},
			"error: no action has the tag \"dialy\"\n\n  fix: did you mean \"daily\"?\n"},
	} {
		selected, err := g.Select(c.selection)
		got := names(selected)
		if list, ok := err.(diag.List); ok { //nolint:errorlint // Select promises exactly this type.
			got = diag.Printer{}.Render(list[0])
		}
		if got != c.want {
			t.Errorf("%+v selects\n%s\nwant\n%s", c.selection, got, c.want)
		}
	}
}

func TestCycles(t *testing.T) {
	g := build("view d.top d.a", "view d.a d.b", "view d.b d.c d.a", "view d.c d.a", "view d.self d.self",
		"view d.fine d.top")
	var got []string
	for _, cycle := range g.Cycles() {
		got = append(got, names(cycle))
	}
	if want := "d.a d.b d.c | d.self"; strings.Join(got, " | ") != want {
		t.Errorf("cycles are %q, want %s", got, want)
	}
}
