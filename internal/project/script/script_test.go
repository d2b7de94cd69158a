package script

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dop251/goja"
	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/diag"
	"tidemark/internal/project/source"
)

// evaluate returns what the engine makes of an expression, as JSON.
func evaluate(t *testing.T, expression string) string {
	t.Helper()
	dir, err := source.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	p, err := CompileFile(diag.NewFile("a.js", "return ("+expression+")"))
	if err != nil {
		return err.Error()
	}
	r := New(t.Context(), dir, Options{})
	var text []byte
	if thrown := r.Do(func() { text, err = json.Marshal(r.ToLiteral(r.Run(p), diag.Range{})) }); thrown != nil {
		return thrown.Error()
	} else if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestConstantAgreesWithTheEngine(t *testing.T) {
	for code, isConstant := range map[string]bool{
		"{a: 'x\\n\\u8702', 'b c': [1, true, `t\\``,], /* c */ a2: {}, a: 010}": true,
		"{b: 1, 2: 2}":     false,
		"{a: `${1}`}":      false,
		"{a: [, 1]}":       false,
		"{['a']: 1}":       false,
		"{__proto__: {}}":  false,
		"{a: 1}), ({b: 2}": false,
	} {
		v, ok := Constant(diag.Plain(code))
		got, _ := json.Marshal(v)
		if want := evaluate(t, code); ok != isConstant || ok && string(got) != want {
			t.Errorf("%s gives %s, %t; the engine gives %s", code, got, ok, want)
		}
	}
}

type recorder struct{ calls []string }

func (r *recorder) Name(function string, args []string, _ diag.Range) string {
	r.calls = append(r.calls, fmt.Sprint(function, args))
	return function
}

func (*recorder) Incremental(diag.Range) bool { return true }

func TestFormula(t *testing.T) {
	for code, want := range map[string]string{
		"when(!incremental(), `a ${ref('x', \"y\")}`, self())": "self [ref[x y] self[]]",
		"incremental() ? name() : ref('x')":                    "name [name[]]",
		"when(!incremental(), 'a') // note":                    " []",
		"ref(x)":                                               "",
		"when(1, 'a')":                                         "",
		"String.raw`a`":                                        "",
	} {
		got := ""
		if formula := ParseFormula(diag.Plain(code)); formula != nil {
			var r recorder
			got = formula(&r) + " " + fmt.Sprint(r.calls)
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", code, got, want)
		}
	}
}

func TestRuntime(t *testing.T) {
	for code, want := range map[string]string{
		`(p => [p.join("a", "", "../..", "b/"), p.dirname("a/b/"), p.extname(".a"), ` +
			`p.parse("/a/b.c").name, p.relative("/a/b", "/a/c")])(require("path"))`: `["../b/","a","","b","../c"]`,
		`[process.env.HOME, undeclared = 1, global.undeclared]`: `[null,1,1]`,
		`new Intl.NumberFormat()`:                               "a.js:1:18: Intl.NumberFormat is not supported",
		`(1234).toLocaleString()`: "a.js:1:16: Number.prototype.toLocaleString is " +
			"not supported",
		`1) } }) + (function () { return () => { (1`:   "closes a brace that it did not open",
		`(o => o.self = o)({})`:                        "this object contains itself",
		`(() => { throw {toString() { throw 1 }} })()`: "an exception was thrown",
		"1\n//# sourceMappingURL=/etc/hostname\n":      "1",
	} {
		if got := evaluate(t, code); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", code, got, want)
		}
	}
}

func TestItems(t *testing.T) {
	r := goja.New()
	if got := fmt.Sprint(Items(r.NewArray("a", "b")), Items(r.ToValue("c"))); got != "[a b] [c]" {
		t.Errorf("got %s", got)
	}
}

func TestLongChainsOfOperators(t *testing.T) {
	if got := evaluate(t, "0"+strings.Repeat("+1", 5000)); got != "5000" {
		t.Errorf("below the limit: got %s", got)
	}
	if got := evaluate(t, "0"+strings.Repeat("+1", 5_000_000)); !strings.Contains(got, "too deeply nested") {
		t.Errorf("above the limit: got %.200s", got)
	}
}
