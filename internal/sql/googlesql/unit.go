package googlesql

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/sqltree"
)

// The limits on inlining. The first is BigQuery's for views; the second stops views that multiply.
const (
	maxInlineDepth = 16
	maxInlined     = 10_000
)

// analysis is shared by a statement and all that is inlined into it.
type analysis struct {
	lastID      int
	inlined     int
	resultTypes map[string]schema.Type // of SQL functions, by name and argument types
}

func (a *analysis) newID() int {
	a.lastID++
	return a.lastID
}

func (a *analysis) newColumn(name string, t schema.Type) *sqltree.Column {
	return &sqltree.Column{ID: a.newID(), Name: name, Type: t}
}

// unit analyzes one text: a statement, or the body of a view or function.
type unit struct {
	*analysis
	scope     Scope
	depth     int
	inlinedAt *sqltree.Span

	// What a function's body can read, by lower-case name.
	arguments map[string]sqltree.Expr
	relations map[string]*sqltree.CTE

	text     *source
	lookups  *lookups
	here     sqltree.Span // of the innermost node being converted that has a location
	columns  map[int32]*sqltree.Column
	ctes     map[string]*sqltree.CTE
	sawEpoch bool // a DATETIME literal is 1970-01-01
}

func (s Scope) newUnit() *unit {
	return &unit{analysis: &analysis{resultTypes: map[string]schema.Type{}}, scope: s}
}

// inner returns a unit for the text of a view or routine, which sees no variables and no default dataset.
// A temporary one has no project.
func (u *unit) inner(project string, at sqltree.Span) *unit {
	u.inlined++
	if u.depth >= maxInlineDepth || u.inlined > maxInlined {
		panic(invalid(at.Start, "Views and functions nest more than %d deep, are used more than %d times, "+
			"or refer to themselves", maxInlineDepth, maxInlined))
	}
	inner := &unit{analysis: u.analysis, scope: u.scope, depth: u.depth + 1, inlinedAt: &at}
	inner.scope.Variables = nil
	if project != "" {
		inner.scope.Project, inner.scope.Dataset = project, ""
		inner.scope.Catalog = withoutTemporaries{u.scope.Catalog}
	}
	return inner
}

type withoutTemporaries struct{ Catalog }

func (withoutTemporaries) HasTemporaryTable(string) bool    { return false }
func (withoutTemporaries) HasTemporaryFunction(string) bool { return false }

// read respells the text for the analyzer.
func (u *unit) read(sql sqltree.Fragment, tokens []sqltext.Token, edits []edit) {
	edits = append(edits, quoteTableNames(tokens)...)
	edits = append(edits, preferTemporaryFunctions(tokens, u.scope.Catalog)...)
	if u.scope.LocalZone {
		edits = append(edits, deferTimestamps(tokens)...)
	}
	u.text = newSource(sql, edits)
	u.text.inlinedAt = u.inlinedAt
	u.here = u.text.whole()
}

type analyzeFunc func(string, *gs.AnalyzerOptions, gs.CatalogNode, *gs.TypeFactory) (*gs.AnalyzerOutput, error)

// resolve runs the analyzer, and converts its output while all that the output points into is alive.
func resolve[T sqltree.Node](u *unit, analyze analyzeFunc, extra *gs.Function, convert func(*gs.AnalyzerOutput) T) T {
	options, locals := analyzerOptions(), must(gs.NewSimpleCatalog("locals", typeFactory()))
	u.declareVariables(options, locals)
	if extra != nil {
		check(locals.AddFunction(extra))
	}
	u.lookups = &lookups{unit: u}
	stored := must(gs.NewCatalogFromImpl(u.lookups))
	names := must(gs.NewMultiCatalogCreate("names", []gs.CatalogNode{locals, builtins(), stored}))
	defer func() {
		runtime.KeepAlive(locals)
		runtime.KeepAlive(stored)
		runtime.KeepAlive(names)
		u.lookups.release()
	}()
	run := func(fold bool) (tree T, err error) {
		check(options.SetFoldLiteralCast(fold))
		for {
			u.lookups.restart()
			u.lookups.watchCalls(options)
			output, err := analyze(u.text.edited, options, names, typeFactory())
			if err == nil {
				u.columns, u.ctes, u.sawEpoch = map[int32]*sqltree.Column{}, map[string]*sqltree.CTE{}, false
				tree = convert(output)
				runtime.KeepAlive(output)
				return tree, nil
			} else if !u.lookups.runAgain {
				return tree, err
			}
		}
	}
	failure := func(err error) *Error { return cmp.Or(u.lookups.cause(err), u.lookups.explain(u.text.failure(err))) }
	var withFolding sqltree.Node
	folded := func() sqltree.Node {
		if withFolding == nil {
			tree, err := run(true)
			if err != nil {
				panic(failure(err))
			}
			withFolding = tree
		}
		return withFolding
	}
	// This build of the analyzer folds the cast of any DATE literal to DATETIME into 1970-01-01.
	if !u.scope.LocalZone {
		if tree := folded(); !u.sawEpoch {
			return tree.(T)
		}
	}
	for {
		tree, err := run(false)
		if err == nil {
			return tree
		}
		if !u.text.typeNull(err, folded) {
			panic(failure(err))
		}
	}
}

// declareVariables declares script variables as constants, so that a column wins over one, as in BigQuery.
func (u *unit) declareVariables(options *gs.AnalyzerOptions, locals *gs.SimpleCatalog) {
	constant := func(name string, t schema.Type) {
		check(
			locals.AddConstant(must(gs.NewSimpleConstantCreate([]string{name}, must(gs.NewValueNull(engineType(t)))))))
	}
	for name, arg := range u.arguments {
		constant(name, arg.Type())
	}
	text := strings.ToLower(u.text.Text)
	for name, t := range u.scope.Variables {
		switch {
		case name[0] == '?' || !strings.Contains(text, strings.TrimLeft(name, "@")):
		case strings.HasPrefix(name, "@@"):
			check(options.AddSystemVariable(strings.Split(name[2:], "."), engineType(t)))
		case name[0] == '@':
			check(options.AddQueryParameter(name[1:], engineType(t)))
		default:
			constant(name, t)
		}
	}
	for position := 1; ; position++ {
		t, ok := u.scope.Variables[fmt.Sprint("?", position)]
		if !ok {
			return
		}
		check(options.SetParameterMode(gs.ParameterModeParameterPositional))
		check(options.AddPositionalQueryParameter(engineType(t)))
	}
}

// coercion is a function of one argument. Passing a value to it coerces the value as an assignment does.
const coercion = "$coerce"

func (u *unit) expression(sql sqltree.Fragment, want schema.Type) sqltree.Expr {
	var edits []edit
	var coerce *gs.Function
	if want.Kind != "" {
		edits = []edit{insert(0, sqltext.QuoteIdent(coercion)+"(("), insert(len(sql.Text), "\n))")}
		coerce = newFunction(coercion, gs.FunctionEnums_ModeScalar, fixed(want), fixed(want))
	}
	u.read(sql, sqltext.Code(sql.Text), edits)
	var e sqltree.Expr
	failure := catch(func() {
		e = resolve(u, gs.AnalyzeExpression, coerce, func(output *gs.AnalyzerOutput) sqltree.Expr {
			return u.expr(must(output.ResolvedExpr()))
		})
	})
	if failure != nil {
		if types, ok := unmatchedArguments(failure.Message, coercion[1:]); ok {
			failure.Message = fmt.Sprintf("Cannot coerce expression of type %s to type %s", types, want)
		}
		panic(failure)
	}
	if coerce != nil {
		return e.(*sqltree.Call).Args[0]
	}
	return e
}

// query analyzes the text of a view or table function.
func (u *unit) query(sql sqltree.Fragment) *sqltree.Query {
	query, ok := u.statement(sql).(*sqltree.Query)
	if !ok {
		panic(invalid(u.here.Start, "Expected a query"))
	}
	return query
}

// declaredType reads a type that may have parameters, which the analyzer accepts only for a column.
func declaredType(name sqltree.Fragment) schema.Field {
	kind, ok := schema.ParseKind(name.Text)
	if ok && strings.EqualFold(name.Text, string(kind)) && kind != schema.Struct && kind != schema.Range {
		return schema.Field{Type: kind.Type()}
	}
	u := Scope{Catalog: withoutTemporaries{}}.newUnit()
	u.read(name, nil, []edit{insert(0, "CREATE TEMP TABLE t (x "), insert(len(name.Text), "\n)")})
	if strings.Contains(name.Text, "(") {
		field := resolve(u, gs.AnalyzeStatement, nil, u.convertStatement).(*sqltree.CreateTable).Schema[0]
		return schema.Field{Type: field.Type, Limits: field.Limits}
	}
	t, err := gs.AnalyzeType(name.Text, analyzerOptions(), builtins(), typeFactory())
	if err != nil {
		panic(newSource(name, nil).failure(err))
	}
	return schema.Field{Type: plainType(t)}
}
