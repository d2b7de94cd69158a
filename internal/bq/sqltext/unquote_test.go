package sqltext

import "testing"

func TestUnquotedUndoesQuoting(t *testing.T) {
	for _, text := range []string{"", "a", `it's "so"`, "`\\", "日本\n\t\x00\x7f"} {
		for _, sql := range []string{QuoteString(text), QuoteIdent(text)} {
			if got := Code(sql)[0].Unquoted(); got != text {
				t.Errorf("%s gave %q", sql, got)
			}
		}
	}
	for sql, want := range map[string]string{
		`'\u00e9\X41\101\?'`: "éAA?", `R'\n'`: `\n`, "'''a\r\n'b'''": "a\n'b", `'\q'`: `\q`, `'open\`: `open\`,
	} {
		if got := Code(sql)[0].Unquoted(); got != want {
			t.Errorf("%s gave %q, want %q", sql, got, want)
		}
	}
}
