package googlesql

import (
	"runtime"
	"strings"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
)

// named declares a parameter that can be passed as name => value; one of no type takes any. The analyzer's
// bindings cannot set a name, so the options are taken from a function that is declared in SQL.
func named(name string, t schema.Type) *gs.FunctionArgumentType {
	empty := must(gs.NewSimpleCatalog("empty", typeFactory()))
	output := must(gs.AnalyzeStatement("CREATE FUNCTION f("+sqltext.QuoteIdent(name)+" BOOL) AS (true)",
		analyzerOptions(), empty, typeFactory()))
	signature := must(must(output.ResolvedStatement()).(*gs.ResolvedCreateFunctionStmt).Signature())
	parameter := must(signature.Argument(0))
	defer runtime.KeepAlive(empty)
	defer runtime.KeepAlive(output)
	defer runtime.KeepAlive(signature)
	defer runtime.KeepAlive(parameter)
	options := must(parameter.Options()) // they serve once: the constructors empty them
	if t.Kind == "" {
		return must(gs.NewFunctionArgumentType5(gs.SignatureArgumentKindArgTypeArbitrary, options, unknownOccurrences))
	}
	return fixedWith(t, options)
}

// parameter declares a routine's parameter. Naming it costs an analysis, which few texts need.
func (u *unit) parameter(name string, t schema.Type) *gs.FunctionArgumentType {
	switch {
	case strings.Contains(u.text.Text, "=>"):
		return named(name, t)
	case t.Kind == "":
		return templated(gs.SignatureArgumentKindArgTypeArbitrary)
	}
	return fixed(t)
}
