package googlesql

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/sqltree"
)

// routineGroup starts the group of each user's function; the number of its call site follows.
const routineGroup = "routine#"

// groups matches what the analyzer writes before the name of a function that is not its own.
var groups = regexp.MustCompile(`(?i)` + routineGroup + `\d+:|\b` + bigQueryGroup + `:\b`)

// callSite is one call of a user's function or table function.
type callSite struct {
	*sqltree.Routine
	name           catalog.Name
	written, group string
	at             sqltree.Span
	argumentTypes  []schema.Type // as learnt from the analyzer
	guessed        []schema.Type // what the analyzer was told to expect, before that
	inPlace        bool          // the routine's text is part of the script

	scalar  *gs.Function
	table   *gs.FixedOutputSchemaTVF
	watcher *gs.TableValuedFunction
}

func (l *lookups) siteOf(group string) *callSite {
	if number, ok := strings.CutPrefix(group, routineGroup); ok {
		return l.calls[must(strconv.Atoi(number))]
	}
	return nil
}

func (s *callSite) templated() bool {
	return slices.ContainsFunc(s.Params, func(p sqltree.Param) bool { return !p.Type.Given() && len(p.Columns) == 0 })
}

// resultUnknown reports whether a scalar function's result waits for its arguments' types to be learnt.
func (s *callSite) resultUnknown() bool {
	return s.templated() && !s.Returns.Given() && s.argumentTypes == nil
}

// function declares a scalar function to the analyzer.
func (s *callSite) function(u *unit) *gs.Function {
	args, types := make([]*gs.FunctionArgumentType, len(s.Params)), make([]schema.Type, len(s.Params))
	copy(types, s.argumentTypes)
	if s.resultUnknown() {
		s.guessed = u.lookups.guess(s)
		copy(types, s.guessed)
	}
	for i, param := range s.Params {
		var declared schema.Type
		if param.Type.Given() {
			declared = declaredType(param.Type).Type
			types[i] = declared
		}
		args[i] = u.parameter(param.Name, declared)
	}
	result := schema.Bool.Type()
	if !s.resultUnknown() || s.guessed != nil {
		result = s.resultType(u, types)
	} else if l := u.lookups; !l.watching {
		l.needsWatcher, l.runAgain = true, true
		panic(invalid(s.at.Start, "%v", errRunAgain))
	}
	// The analyzer matches f(x) with GROUP BY f(x) only if both call the very same function.
	for _, earlier := range u.lookups.calls[:u.lookups.asked] {
		if earlier != s && earlier.scalar != nil && earlier.name == s.name && !s.resultUnknown() &&
			reflect.DeepEqual(earlier.argumentTypes, s.argumentTypes) {
			s.scalar = earlier.scalar
			return s.scalar
		}
	}
	s.scalar = newGroupedFunction(s.written, s.group, gs.FunctionEnums_ModeScalar, fixed(result), args)
	return s.scalar
}

func (s *callSite) resultType(u *unit, args []schema.Type) schema.Type {
	if s.Returns.Given() {
		return declaredType(s.Returns).Type
	}
	key := fmt.Sprint(s.name, args)
	if _, known := u.resultTypes[key]; !known {
		u.resultTypes[key] = s.inline(u, mapped(args, s.null), s.at).Type()
	}
	return u.resultTypes[key]
}

func (s *callSite) null(t schema.Type) sqltree.Expr {
	return &sqltree.Literal{Typed: sqltree.Typed{Source: sqltree.Source{At: s.at}, Result: t}}
}

// unmatchedArguments returns the list of types in a message that no signature of the function matches.
func unmatchedArguments(message, function string) (string, bool) {
	heading, rest, _ := strings.Cut(message, "\n  Argument types: ")
	list, _, _ := strings.Cut(rest, "\n")
	return list, strings.HasPrefix(heading, "No matching signature for ") &&
		strings.HasSuffix(strings.ToUpper(heading), " "+strings.ToUpper(function))
}

// explain removes from a message what the user did not write.
func (*lookups) explain(e *Error) *Error {
	e.Message = groups.ReplaceAllString(e.Message, "")
	return e
}

// inline returns the function's body, applied to args.
func (s *callSite) inline(u *unit, args []sqltree.Expr, at sqltree.Span) sqltree.Expr {
	var result schema.Type
	if s.Returns.Given() {
		result = declaredType(s.Returns).Type
	}
	source := sqltree.Source{At: at}
	if s.Language != "" {
		params := mapped(s.Params, func(p sqltree.Param) string { return p.Name })
		return &sqltree.JavaScriptCall{
			Typed: sqltree.Typed{Source: source, Result: result},
			Name:  s.written, Params: params, Body: s.Code, Library: s.Library, Args: args,
		}
	}
	inner, let := s.bodyUnit(u, at), &sqltree.Let{}
	for i, arg := range args {
		if !plain(arg) {
			column := u.newColumn(s.Params[i].Name, arg.Type())
			let.Bindings = append(let.Bindings, sqltree.Computed{Column: column, Expr: arg})
			arg = sqltree.Ref(column, at)
		}
		inner.arguments[strings.ToLower(s.Params[i].Name)] = arg
	}
	within("function "+s.written, func() { let.Body = inner.expression(s.Body, result) })
	if len(let.Bindings) == 0 {
		return let.Body
	}
	let.Typed = sqltree.Typed{Source: source, Result: let.Body.Type()}
	return let
}

// paramType is declared or learnt. That of a table is a STRUCT of its columns.
func (s *callSite) paramType(i int) schema.Type {
	switch p := s.Params[i]; {
	case p.Type.Given():
		return declaredType(p.Type).Type
	case len(p.Columns) > 0:
		return schema.StructOf(declaredFields(p.Columns)...)
	}
	return s.argumentTypes[i]
}

// standIns returns arguments that have the right types and no values.
func (s *callSite) standIns(u *unit) []sqltree.Node {
	args := make([]sqltree.Node, len(s.Params))
	for i, p := range s.Params {
		args[i] = s.null(s.paramType(i))
		if p.Table {
			args[i] = u.emptyTable(s.paramType(i).Fields)
		}
	}
	return args
}

// try analyzes the body of a routine that is being created, so that its errors point into it.
func (s *callSite) try(u *unit) {
	s.inPlace = true
	args := s.standIns(u)
	switch s.Kind {
	case catalog.Function:
		s.inline(u, mapped(args, func(arg sqltree.Node) sqltree.Expr { return arg.(sqltree.Expr) }), s.at)
	case catalog.TableFunction:
		s.inlineQuery(u, args, s.at)
	}
}

func (s *callSite) bodyUnit(u *unit, at sqltree.Span) *unit {
	inner := u.inner(s.name.Project, at)
	if s.inPlace {
		inner.inlinedAt = nil
	}
	inner.arguments, inner.relations = map[string]sqltree.Expr{}, map[string]*sqltree.CTE{}
	return inner
}

// plain reports whether an argument can be repeated wherever the body reads it.
func plain(e sqltree.Expr) bool {
	switch e := e.(type) {
	case *sqltree.Literal, *sqltree.ColumnRef, *sqltree.Variable:
		return true
	case *sqltree.GetField:
		return plain(e.Arg)
	}
	return false
}
