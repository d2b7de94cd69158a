package sqltext

import (
	"slices"
	"strings"
	"testing"
)

func TestCode(t *testing.T) {
	var got []string
	for _, token := range Code("SELECT r'a\\'--', '''x\n';''' /* ; */, 1.5e-3 # it's\nFROM `a;b`; -- end") {
		got = append(got, token.Text)
	}
	want := []string{"SELECT", `r'a\'--'`, ",", "'''x\n';'''", ",", "1.5e-3", "FROM", "`a;b`", ";"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestQuoting(t *testing.T) {
	for got, want := range map[string]string{
		Ident("day"):            "day",
		Ident("order"):          "`order`",
		Ident("日付`"):            "`日付\\``",
		QuoteString("a\"b"):     `'a"b'`,
		QuoteString("'\"\n\\"):  `"'\"\n\\"`,
		QuoteBytes("a\x00\xff"): `b"a\x00\xff"`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLineColumnCountsCharacters(t *testing.T) {
	if line, column := LineColumn("a\n日本 x", 9); line != 2 || column != 4 {
		t.Errorf("got %d:%d, want 2:4", line, column)
	}
}

func TestOffset(t *testing.T) {
	if got := Offset("a\n日本 x", 2, 4); got != 9 {
		t.Errorf("got %d, want 9", got)
	}
}

func FuzzTokens(f *testing.F) {
	f.Add("SELECT rb'''a''' /* b */ `c\\`` 1e+5 -- d")
	f.Add("'open\n\\")
	f.Fuzz(func(t *testing.T, sql string) {
		var joined strings.Builder
		for token := range Tokens(sql) {
			joined.WriteString(token.Text)
		}
		if joined.String() != sql {
			t.Errorf("the tokens join to %q", joined.String())
		}
		for _, quoted := range []string{QuoteString(sql), QuoteBytes(sql), QuoteIdent(sql)} {
			if code := Code(quoted); len(code) != 1 || code[0].Unclosed {
				t.Errorf("%s is not one token", quoted)
			}
		}
	})
}
