package catalog

import "testing"

func TestParseName(t *testing.T) {
	for text, want := range map[string]Name{
		"t":                    {"", "", "t"},
		"d.events_*":           {"", "d", "events_*"},
		"my-project.d.t":       {"my-project", "d", "t"},
		"my-project:d.t":       {"my-project", "d", "t"},
		"example.com:shop.d.t": {"example.com:shop", "d", "t"},
		"example.com:shop:d.t": {"example.com:shop", "d", "t"},
	} {
		if got, err := ParseName(text); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "p..t", "a.b.c.d"} {
		if got, err := ParseName(text); err == nil {
			t.Errorf("%q was read as %+v", text, got)
		}
	}
}
