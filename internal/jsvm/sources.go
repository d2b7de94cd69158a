package jsvm

import (
	"reflect"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"
)

// Parse parses a script. Its error is a *DepthError or the parser's.
func Parse(name, code string) (*ast.Program, error) {
	if err := checkDepth(code); err != nil {
		return nil, err
	}
	// A sourceMappingURL comment would make the parser read a file of the comment's choosing.
	return parser.ParseFile(nil, name, code, 0, parser.WithDisableSourceMaps)
}

// Compile compiles a script, in sloppy mode, for a VM. It changes the tree.
func Compile(tree *ast.Program) (*goja.Program, error) {
	if strings.Contains(tree.File.Source(), "eval") {
		guardEvals(reflect.ValueOf(tree.Body))
	}
	return goja.CompileAST(tree, false)
}

// evalGuard names a global function that no code can spell.
const evalGuard = "<the argument of eval>"

// guardEvals passes the argument of each eval through evalGuard. The function itself cannot be wrapped:
// only a call of the engine's own sees the caller's variables. The engine has no visitor for its trees.
func guardEvals(node reflect.Value) {
	switch node.Kind() {
	case reflect.Interface:
		guardEvals(node.Elem())
	case reflect.Slice:
		for i := range node.Len() {
			guardEvals(node.Index(i))
		}
	case reflect.Struct:
		for field, child := range node.Fields() {
			if field.IsExported() && field.Name != "DeclarationList" { // which repeats parts of the body
				guardEvals(child)
			}
		}
	case reflect.Pointer:
		guardEvals(node.Elem())
		if call, ok := reflect.TypeAssert[*ast.CallExpression](node); ok && isEval(call.Callee) {
			guardFirstArgument(call)
		}
	}
}

func isEval(callee ast.Expression) bool {
	if list, ok := callee.(*ast.SequenceExpression); ok { // (0, eval)
		return isEval(list.Sequence[len(list.Sequence)-1])
	}
	name, ok := callee.(*ast.Identifier)
	return ok && name.Name == "eval"
}

func guardFirstArgument(call *ast.CallExpression) {
	if len(call.ArgumentList) == 0 {
		return
	}
	if _, spread := call.ArgumentList[0].(*ast.SpreadElement); !spread {
		guarded := *call
		guarded.Callee = &ast.Identifier{Name: evalGuard, Idx: call.Callee.Idx0()}
		guarded.ArgumentList = []ast.Expression{call.ArgumentList[0]}
		call.ArgumentList[0] = &guarded
	}
}

var kindsOfFunction = goja.MustCompile("", "[function () {}, function* () {}, async function () {}]", true)

// guardSources checks the code and the regular expressions that running code has compiled.
func (g *guards) guardSources() {
	checkCode := func(code goja.Value) {
		if err := checkDepth(longText(code)); err != nil {
			g.throw(err.Error())
		}
	}
	define(g.GlobalObject(), evalGuard, g.ToValue(func(call goja.FunctionCall) goja.Value {
		checkCode(call.Argument(0))
		return call.Argument(0)
	}), goja.FLAG_FALSE)

	classOf := func(v goja.Value) *goja.Object { return v.(*goja.Object).Get("constructor").(*goja.Object) }
	functions := Must(g.RunProgram(kindsOfFunction)).(*goja.Object)
	for _, index := range functions.Keys() {
		g.wrapClass(classOf(functions.Get(index)), func(args []goja.Value) {
			for i := range args {
				args[i] = primitive(args[i])
				checkCode(args[i])
			}
		})
	}
	define(g.GlobalObject(), "Function", classOf(g.Get("Object")), goja.FLAG_TRUE)

	checkPattern := func(args []goja.Value) {
		if len(args) > 0 {
			g.limit(patternDepth(longText(args[0])), "RegExp")
		}
	}
	for _, name := range []string{
		"RegExp.prototype.compile", "String.prototype.match", "String.prototype.matchAll", "String.prototype.search",
	} {
		g.wrap(name, func(original builtin, call goja.FunctionCall) goja.Value {
			checkPattern(call.Arguments)
			return original(call)
		})
	}
	class := g.Get("RegExp").(*goja.Object)
	standIn := g.wrapClass(class, checkPattern)
	define(g.GlobalObject(), "RegExp", standIn, goja.FLAG_TRUE)
	// The engine splits quickly only by a regular expression whose species is its own class.
	species := g.ToValue(func(call goja.FunctionCall) goja.Value {
		if call.This == standIn {
			return class
		}
		return call.This
	})
	Must(class, class.DefineAccessorPropertySymbol(goja.SymSpecies, species, nil, goja.FLAG_TRUE, goja.FLAG_FALSE))
}

// primitive converts an object to text once, so that what is checked is what is used.
func primitive(v goja.Value) goja.Value {
	if object, ok := v.(*goja.Object); ok {
		return object.ToString()
	}
	return v
}

// longText returns a string that is long enough to nest too deeply, and "" for any other value.
func longText(v goja.Value) string {
	if text, ok := v.(goja.String); ok && text.Length() > MaxDepth {
		return text.String()
	}
	return ""
}
