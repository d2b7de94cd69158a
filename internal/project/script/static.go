package script

import (
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"tidemark/internal/diag"
	"tidemark/internal/jsvm"
	"tidemark/internal/project/literal"
)

// static reads code that is one expression. Each method reports
// false for what it cannot be sure of, and leaves that to the engine.
type static struct {
	code diag.Text
}

func parseExpression(code diag.Text) (static, ast.Expression) {
	var b diag.Builder
	b.Plain("(")
	b.Append(code)
	b.Plain("\n)")
	s := static{b.Text()}
	program, err := jsvm.Parse("", s.code.String())
	if err != nil || len(program.Body) != 1 {
		return s, nil
	}
	if statement, ok := program.Body[0].(*ast.ExpressionStatement); ok {
		return s, statement.Expression
	}
	return s, nil
}

// IsExpression reports whether code is a well-formed expression.
func IsExpression(code diag.Text) bool {
	_, e := parseExpression(code)
	return e != nil
}

func (s static) at(n ast.Node) diag.Range { return s.code.Locate(int(n.Idx0())-1, int(n.Idx1())-1) }

// Constant returns the value of an expression that is made of literals only.
func Constant(code diag.Text) (literal.Value, bool) {
	s, e := parseExpression(code)
	return s.constant(e, 0)
}

func (s static) constant(e ast.Expression, depth int) (literal.Value, bool) {
	if e == nil || depth > literal.MaxDepth {
		return literal.Value{}, false
	}
	v := literal.Value{Range: s.at(e)}
	switch e := e.(type) {
	case *ast.BooleanLiteral:
		v.Kind, v.Bool = literal.Bool, e.Value
	case *ast.StringLiteral:
		v.Kind, v.Text = literal.String, e.Value.String()
	case *ast.TemplateLiteral:
		v.Kind, v.Text = literal.String, e.Elements[0].Parsed.String()
		return v, e.Tag == nil && len(e.Expressions) == 0
	case *ast.NumberLiteral:
		n, isInteger := e.Value.(int64)
		v.Kind, v.Number = literal.Number, float64(n)
		return v, isInteger
	case *ast.ArrayLiteral:
		v.Kind, v.Items = literal.List, make([]literal.Value, len(e.Value))
		for i, item := range e.Value {
			var ok bool
			if v.Items[i], ok = s.constant(item, depth+1); !ok {
				return v, false
			}
		}
	case *ast.ObjectLiteral:
		var set literal.FieldSet
		for _, property := range e.Value {
			f, ok := s.field(property, depth+1)
			if !ok {
				return v, false
			}
			set.Set(f)
		}
		v.Kind, v.Fields = literal.Object, set.Fields
	default:
		return v, false
	}
	return v, true
}

func (s static) field(property ast.Property, depth int) (literal.Field, bool) {
	keyed, ok := property.(*ast.PropertyKeyed)
	if !ok || keyed.Computed || keyed.Kind != ast.PropertyKindValue {
		return literal.Field{}, false
	}
	key, ok := keyed.Key.(*ast.StringLiteral)
	// JavaScript puts keys that are numbers first, and __proto__ is no key.
	if !ok || key.Value == "__proto__" || strings.IndexAny(key.Value.String(), "0123456789") == 0 {
		return literal.Field{}, false
	}
	value, ok := s.constant(keyed.Value, depth)
	return literal.Field{Key: key.Value.String(), KeyRange: s.at(key), Value: value}, ok
}

// Context answers the calls that a Formula makes.
type Context interface {
	// Name evaluates ref, resolve, self, name, schema or database.
	Name(function string, args []string, at diag.Range) string
	Incremental(at diag.Range) bool
}

// Formula is an expression that is made of strings, conditions and the functions of a Context.
type Formula func(Context) string

// ParseFormula returns the expression in code, or nil if it takes an engine to evaluate.
func ParseFormula(code diag.Text) Formula {
	s, e := parseExpression(code)
	return s.text(e)
}

func (s static) text(e ast.Expression) Formula {
	switch e := e.(type) {
	case *ast.StringLiteral:
		return fixed(e.Value.String())
	case *ast.TemplateLiteral:
		if holes, ok := s.texts(e.Expressions); ok && e.Tag == nil {
			return template(e.Elements, holes)
		}
	case *ast.ConditionalExpression:
		test := s.condition(e.Test)
		if arms, ok := s.texts([]ast.Expression{e.Consequent, e.Alternate}); ok && test != nil {
			return func(c Context) string {
				if test(c) {
					return arms[0](c)
				}
				return arms[1](c)
			}
		}
	case *ast.CallExpression:
		return s.call(e)
	}
	return nil
}

func (s static) texts(list []ast.Expression) ([]Formula, bool) {
	formulas := make([]Formula, len(list))
	for i, e := range list {
		if formulas[i] = s.text(e); formulas[i] == nil {
			return nil, false
		}
	}
	return formulas, true
}

func fixed(text string) Formula { return func(Context) string { return text } }

func template(elements []*ast.TemplateElement, holes []Formula) Formula {
	pieces := make([]string, len(elements))
	for i, element := range elements {
		pieces[i] = element.Parsed.String()
	}
	return func(c Context) string {
		var b strings.Builder
		for i, hole := range holes {
			b.WriteString(pieces[i])
			b.WriteString(hole(c))
		}
		return b.String() + pieces[len(holes)]
	}
}

func (s static) call(e *ast.CallExpression) Formula {
	function := callee(e)
	if function == "when" && (len(e.ArgumentList) == 2 || len(e.ArgumentList) == 3) {
		test := s.condition(e.ArgumentList[0])
		arms, ok := s.texts(e.ArgumentList[1:])
		if !ok || test == nil {
			return nil
		}
		arms = append(arms, fixed(""))
		return func(c Context) string {
			// Both are evaluated, so a ref in the unused one still counts.
			chosen, yes, no := test(c), arms[0](c), arms[1](c)
			if chosen {
				return yes
			}
			return no
		}
	}
	args, ok := s.texts(e.ArgumentList)
	if !ok || !slices.Contains([]string{"ref", "resolve", "self", "name", "schema", "database"}, function) {
		return nil
	}
	at := s.at(e)
	return func(c Context) string {
		values := make([]string, len(args))
		for i, arg := range args {
			values[i] = arg(c)
		}
		return c.Name(function, values, at)
	}
}

func (s static) condition(e ast.Expression) func(Context) bool {
	switch e := e.(type) {
	case *ast.CallExpression:
		if callee(e) == "incremental" && len(e.ArgumentList) == 0 {
			at := s.at(e)
			return func(c Context) bool { return c.Incremental(at) }
		}
	case *ast.UnaryExpression:
		if operand := s.condition(e.Operand); operand != nil && e.Operator == token.NOT {
			return func(c Context) bool { return !operand(c) }
		}
	}
	return nil
}

func callee(e *ast.CallExpression) string {
	if name, ok := e.Callee.(*ast.Identifier); ok {
		return name.Name.String()
	}
	return ""
}
