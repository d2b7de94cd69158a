// Package script runs a project's JavaScript in a sandbox that sees only the project's files,
// and works out without an engine the code that plainly needs none.
package script

import (
	"errors"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"

	"tidemark/internal/diag"
	"tidemark/internal/jsvm"
	"tidemark/internal/project/source"
)

// Program is the compiled body of a CommonJS module. Compiling needs no Runtime,
// so files can be compiled in parallel.
type Program struct {
	path     string
	code     diag.Text
	lines    *diag.File // the code again, to turn the engine's lines and columns into offsets
	compiled *goja.Program
}

// Compile compiles body, in sloppy mode, as the module at path. Its errors are of type *diag.Diagnostic.
func Compile(path string, body diag.Text) (*Program, error) {
	// The inner function lets the body declare a name of its own such as `module`.
	var b diag.Builder
	b.Plain("(function (exports, require, module, __filename, __dirname) { return () => {")
	b.Append(body)
	b.Plain("\n} })")
	p := &Program{path: path, code: b.Text()}
	p.lines = diag.NewFile(path, p.code.String())

	tree, err := jsvm.Parse(path, p.code.String())
	if err == nil && !isOneFunction(tree) {
		return nil, diag.New(p.word(p.code.Len()), "SyntaxError: this file closes a brace that it did not open")
	} else if err == nil {
		p.compiled, err = jsvm.Compile(tree)
	}
	if list, ok := errors.AsType[parser.ErrorList](err); ok {
		return nil, diag.New(p.word(list[0].Offset), "SyntaxError: %s", list[0].Message)
	} else if e, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok {
		return nil, diag.New(p.word(e.Offset), "SyntaxError: %s", e.Message)
	} else if e, ok := errors.AsType[*jsvm.DepthError](err); ok {
		return nil, diag.New(p.word(e.Offset), "%v", e).
			Note("fix", "split the expression, or join the items of an array.")
	} else if err != nil {
		return nil, diag.New(p.word(0), "%v", err)
	}
	return p, nil
}

// isOneFunction reports whether the body stayed inside its wrapper.
func isOneFunction(tree *ast.Program) bool {
	statement, ok := tree.Body[0].(*ast.ExpressionStatement)
	if !ok || len(tree.Body) != 1 {
		return false
	}
	wrapper, ok := statement.Expression.(*ast.FunctionLiteral)
	return ok && len(wrapper.Body.List) == 1
}

// CompileFile compiles a JavaScript file.
func CompileFile(file *diag.File) (*Program, error) {
	content := source.Content(file)
	if strings.HasPrefix(content.Text(), "#!") {
		content.Start = file.Line(1).End
	}
	return Compile(file.Path, source.Text(content))
}

// locate returns the place in the user's file of one of the engine's positions, whose column counts bytes.
func (p *Program) locate(line, column int) diag.Range {
	return p.word(p.lines.Line(line).Start + column - 1)
}

// word returns the place in the user's file of the word at an offset of the code. The
// engine places a call at its parenthesis, which stands for the name before it.
func (p *Program) word(offset int) diag.Range {
	code := p.code.String()
	start := min(max(offset, 0), len(code)-1)
	end := len(code) - len(strings.TrimLeftFunc(code[start:], isWordChar))
	if code[start] == '(' {
		start = len(strings.TrimRightFunc(code[:start], isWordChar))
	}
	if at := p.code.Locate(start, max(end, start+1)); !at.IsZero() {
		return at
	}
	// The offset is in a wrapper, where the engine stumbles over what the user's code left open.
	for ; start >= 0; start-- {
		if at := p.code.Locate(start, start+1); !at.IsZero() {
			return at.File.Range(at.End, at.End)
		}
	}
	return diag.Range{}
}

func isWordChar(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '$' || r > 0x7f
}
