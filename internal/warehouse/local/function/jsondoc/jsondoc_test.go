package jsondoc

import (
	"strings"
	"testing"
	"unicode/utf8"

	json "github.com/go-json-experiment/json/v1"
)

func TestCanonical(t *testing.T) {
	for text, want := range map[string]string{
		` {"b": [1, 2.50, 1e2], "a": null, "b": 0} `: `{"a":null,"b":[1,2.5,100.0]}`,
		`[1e15, 0.00001, 18446744073709551615]`:      `[1e+15,1e-05,18446744073709551615]`,
		`"\u00e9\/\ud83d\ude00\u001F\n"`:             `"é/😀\u001f\n"`,
		`123456789012345678901234567890`:             "error",
		`1e999`:                                      "error",
		`[1,]`:                                       "error",
		`{'a':1}`:                                    "error",
		`01`:                                         "error",
		`"\ud83d"`:                                   "error",
		``:                                           "error",
		strings.Repeat("[", 501) + strings.Repeat("]", 501): "error",
	} {
		got := "error"
		if root, err := Parse(text, false); err == nil {
			got = root.Canonical()
		}
		if got != want {
			t.Errorf("%.40s: got %s, want %s", text, got, want)
		}
	}
}

func mustPath(t *testing.T, text string, syntax Syntax) Path {
	t.Helper()
	path, err := ParsePath(text, syntax)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFind(t *testing.T) {
	for _, test := range []struct {
		text, path string
		syntax     Syntax
		want       string
	}{
		{`{'a.b': [1.50, {"z":1, "y":2},]}`, `$."a.b"`, Standard, `[1.50,{"z":1,"y":2}]`},
		{`{"a.b": [7]}`, `$['a.b'][0]`, Legacy, `7`},
		{`{"a": 1, "b": [2, oops`, `$.b[0]`, Standard, `2`},
		{`{"a": 1, "b": [2, oops`, `$.b`, Standard, `none`},
		{`[1]`, `$[-1]`, Standard, `none`},
		{`[{"a":1}, [{"a":2}]]`, `lax $.a`, Standard, `[1]`},
		{`[{"a":1}, [{"a":2}]]`, `lax recursive $.a[0]`, Standard, `[1,2]`},
	} {
		root, _ := ParseLoosely(test.text)
		got := "none"
		if found := root.Find(mustPath(t, test.path, test.syntax)); found != nil {
			got = found.Verbatim(false)
		}
		if got != test.want {
			t.Errorf("%s of %s: got %s, want %s", test.path, test.text, got, test.want)
		}
	}
	for _, text := range []string{"a", "$..a", "$[*]", "$['a']", "$."} {
		if _, err := ParsePath(text, Standard); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}

func TestEdits(t *testing.T) {
	root, _ := Parse(`{"a": null, "b": 1}`, false)
	at := func(path string) []Step { return mustPath(t, path, Editing).Steps }
	check := func(err error, want string) {
		t.Helper()
		if got := root.Canonical(); err != nil || got != want {
			t.Fatalf("got %s and %v, want %s", got, err, want)
		}
	}
	check(root.Set(at("$.a[1].c"), NewString("x"), true), `{"a":[null,{"c":"x"}],"b":1}`)
	check(root.Set(at("$.b.c"), NewNull(), true), `{"a":[null,{"c":"x"}],"b":1}`)
	check(root.Append(at("$.a[0]"), []*Node{NewNull()}), `{"a":[[null],{"c":"x"}],"b":1}`)
	check(root.Insert(at("$.a[3]"), []*Node{NewFloat(2)}), `{"a":[[null],{"c":"x"},null,2.0],"b":1}`)
	check(root.Remove(at("$.a[1].c")), `{"a":[[null],{},null,2.0],"b":1}`)
	root.StripNulls(nil, false, true)
	check(nil, `{"a":[[null],{},null,2.0],"b":1}`)
	root.StripNulls(nil, true, true)
	check(nil, `{"a":[2.0],"b":1}`)
	if root.Insert(at("$.a[99999999]"), nil) == nil {
		t.Error("a huge array is made")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"a":[1,2.5e3,"x\u00e9",true,null]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if root, err := ParseLoosely(text); err == nil {
			root.Verbatim(true)
		}
		root, err := Parse(text, true)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		again, err := Parse(root.Canonical(), false)
		if !json.Valid([]byte(text)) || err != nil || again.Canonical() != root.Canonical() {
			t.Errorf("%q became %q: %v", text, root.Canonical(), err)
		}
	})
}
