package jsvm

import (
	"strings"
	"testing"
)

// evaluate returns the text of a script's last value, or of what it throws.
func evaluate(t *testing.T, code string) (text string) {
	t.Helper()
	tree, err := Parse("a.js", code)
	if err != nil {
		t.Fatal(err)
	}
	program := Must(Compile(tree))
	var vm *VM
	vm = New(Options{MaxCalls: 1000, Refuse: func(method string) { panic(vm.ToValue("refused " + method)) }})
	if err := vm.Enter(func() { text = Must(vm.RunProgram(program)).String() }); err != nil {
		return err.Error()
	}
	return text
}

const deepThings = `
	const chain = (first, next) => { for (let i = 0; i <= 10000; i++) first = next(first); return first };
	const deep = () => chain([], a => [a]), sum = '1' + '+1'.repeat(10001);
	const groups = '('.repeat(10001) + ')'.repeat(10001);`

func TestRecursionInTheEngineIsARangeError(t *testing.T) {
	for _, code := range []string{
		"JSON.parse('['.repeat(2e6))",
		`JSON.parse({toString: () => '{"]":'.repeat(2e4)})`,
		"JSON.parse('[1, 2]', function (key, value) { this[1] = this; return value })",
		"JSON.stringify(deep())",
		"JSON.stringify(chain({}, a => ({a})), ['a'])",
		"JSON.stringify(1, (key, value) => [value])",
		"const endless = {toJSON: () => [endless]}; JSON.stringify(endless)",
		"deep().flat(Infinity)",
		"const a = []; a.push(a, a); a.flat(Infinity)",
		"deep().join()",
		"`${deep()}`",
		"deep().toLocaleString()",
		"const e = new Error(); e.message = e; String(e)",
		"String({toString: Object.prototype.toLocaleString})",
		"const r = {toString: RegExp.prototype.toString}; r.source = r; String(r)",
		"eval(sum)",
		"(function () { var a = [(0, eval)(sum)] })()",
		"new Function(sum)",
		"(() => {}).constructor('a = ' + sum, '')",
		"(function* () {}).constructor(sum)",
		"(async () => {}).constructor({toString: () => sum})",
		"new RegExp(groups)",
		"RegExp(groups, 'u')",
		"/a/.compile(groups)",
		"'a'.match(groups)",
		"chain({}, p => new Proxy(p, {}))",
		"chain({}, p => Proxy.revocable({}, p).proxy)",
		"chain(() => {}, f => Object.defineProperty(f.bind(), 'name', {value: ''}))",
		"chain({}, o => Object.create(o))",
		"chain([].values(), i => i.drop(0))",
	} {
		got := evaluate(t, deepThings+code)
		if !strings.HasPrefix(got, "RangeError") || !strings.Contains(got, "too deeply nested") {
			t.Errorf("%s: got %.200s", code, got)
		}
	}
}

func TestGuardsChangeNothingElse(t *testing.T) {
	for _, test := range []struct{ code, want string }{
		{"JSON.parse('['.repeat(10000) + ']'.repeat(10000)).flat(Infinity).length", "0"},
		{`JSON.parse('"\\"' + '['.repeat(2e4) + '"').length`, "20001"},
		{"JSON.stringify(Array(2e4).fill([{}])).length", "100001"},
		{`JSON.stringify(JSON.parse('{"a":[1,2],"b":3}', (k, v) => k == 'b' ? undefined : v > 1 ? -v : v))`,
			`{"a":[1,-2]}`},
		{"JSON.stringify({1: 0, a: new Date(0), b: [new String('x')], c: deep()}, ['b', 1])", `{"b":["x"],"1":0}`},
		{"JSON.stringify({a: 1}, function (k, v) { return k ? this[k] + v : v }, 1)", "{\n \"a\": 2\n}"},
		{"const a = {}; a.a = a; try { JSON.stringify(a) } catch (e) { e.name }", "TypeError"},
		{"try { String(deep()) } catch (e) { [[1], [2]].join('-') }", "1-2"},
		{"JSON.stringify([{toJSON: () => JSON.stringify([1], (k, v) => k ? 2 : v)}, 3])", `["[2]",3]`},
		{"deep().flat(2).length", "1"},
		{"const a = [1]; a.push(a); a.join()", "1,"},
		{"(function (a) { eval('var b = a + 1'); return eval('b') })(1)", "2"},
		{"[eval(), eval(...['2']), eval(3), (0, eval)('4')]", ",2,3,4"},
		{"Function('a', 'b', 'return a + b').bind(null, 1)(2)", "3"},
		{"[deep instanceof Function, deep.constructor === Function]", "true,true"},
		{"[/a/ instanceof RegExp, RegExp('a').constructor === RegExp]", "true,true"},
		{"class R extends RegExp {}; [new R('a') instanceof R, 'bab'.split(new R('a'))]", "true,b,b"},
		{"RegExp('[(]\\\\('.repeat(2e4)).test('')", "false"},
		{"new Proxy({}, {get: (_, key) => key}).a", "a"},
		{"[JSON.parse.name, JSON.parse.length, Object.keys(globalThis), Object.keys(JSON)]", "parse,2,,"},
		{"try { (1).toLocaleString() } catch (e) { e }", "refused Number.prototype.toLocaleString"},
	} {
		if got := evaluate(t, deepThings+test.code); got != test.want {
			t.Errorf("%s: got %.200s, want %s", test.code, got, test.want)
		}
	}
}
