package googlesql

import (
	"slices"
	"strings"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/sql/outline"
	"tidemark/internal/sql/sqltree"
)

// ParseRoutine reads the statement that created a routine. Offsets count from the start of that statement.
func ParseRoutine(routine *catalog.Routine) (*sqltree.Routine, error) {
	return withEngine(func() *sqltree.Routine { return parseRoutine(sqltree.Fragment{Text: routine.SQL}) })
}

func parseRoutine(definition sqltree.Fragment) *sqltree.Routine {
	p, statements := parseScript(definition)
	var r sqltree.Routine
	switch n := must(statements.Child(0)).(type) {
	case *gs.ASTCreateFunctionStatement:
		if must(n.IsAggregate()) || must(n.IsRemote()) {
			panic(unsupported(definition.Offset, "aggregate and remote functions"))
		}
		r = p.function(n.ASTCreateFunctionStmtBase, catalog.Function)
		if slices.ContainsFunc(r.Params, func(p sqltree.Param) bool { return p.Table }) {
			panic(invalid(definition.Offset, "Only a table function can take a table"))
		}
		r.Returns = p.fragment(must(n.ReturnType()))
		if body := must(n.SqlFunctionBody()); body != nil {
			r.Body = p.fragment(must(body.Expression()))
		}
	case *gs.ASTCreateTableFunctionStatement:
		r = p.function(n.ASTCreateFunctionStmtBase, catalog.TableFunction)
		r.Columns = p.tableColumns(must(n.ReturnTvfSchema()))
		if query := must(n.Query()); query != nil {
			r.Body = p.fragment(query)
		}
	case *gs.ASTCreateProcedureStatement:
		body := must(n.Body())
		if body == nil {
			panic(unsupported(definition.Offset, "procedures in other languages than SQL"))
		}
		r = sqltree.Routine{Kind: catalog.Procedure, Params: p.params(must(n.Parameters()))}
		var inside surroundings
		for _, param := range r.Params {
			inside.declare(definition.Offset, strings.ToLower(param.Name))
		}
		r.Steps = outline.ParseFragment(p.fragment(body)).Steps
		inside.check(r.Steps, true)
		return &r
	}
	switch {
	case r.Language == "js" && r.Kind == catalog.Function:
		if !r.Returns.Given() {
			panic(invalid(definition.Offset, "Non-SQL functions must specify a return type"))
		}
	case r.Language != "":
		panic(unsupported(definition.Offset, "functions in the language %s", r.Language))
	case !r.Body.Given():
		panic(invalid(definition.Offset, "A SQL function must have a body: AS (…)"))
	}
	return &r
}

func (s *source) function(n *gs.ASTCreateFunctionStmtBase, kind catalog.RoutineKind) sqltree.Routine {
	r := sqltree.Routine{Kind: kind, Params: s.params(must(must(n.FunctionDeclaration()).Parameters()))}
	if language := must(n.Language()); language != nil && variableName(language) != "sql" {
		r.Language = variableName(language)
	}
	if code := must(n.Code()); code != nil {
		r.Code = must(code.StringValue())
	}
	if options := must(n.OptionsList()); options != nil {
		for _, option := range children[*gs.ASTOptionsEntry](options) {
			r.Library = r.Library || variableName(must(option.Name())) == "library"
		}
	}
	return r
}

func (s *source) params(list *gs.ASTFunctionParameters) []sqltree.Param {
	if list == nil {
		return nil
	}
	return mapped(children[*gs.ASTFunctionParameter](list), func(n *gs.ASTFunctionParameter) sqltree.Param {
		name, mode := must(n.Name()), must(n.ProcedureParameterMode())
		if name == nil {
			panic(invalid(s.fragment(n).Offset, "Parameters in function declarations must include both name and type"))
		}
		return sqltree.Param{
			Name: identifier(name), Type: s.fragment(must(n.Type())),
			Table: must(n.IsTableParameter()), Columns: s.tableColumns(must(n.TvfSchema())),
			In: mode != gs.ASTFunctionParameterEnums_ProcedureParameterModeOut,
			Out: mode == gs.ASTFunctionParameterEnums_ProcedureParameterModeOut ||
				mode == gs.ASTFunctionParameterEnums_ProcedureParameterModeInout,
		}
	})
}

func (s *source) tableColumns(table *gs.ASTTVFSchema) []sqltree.Param {
	if table == nil {
		return nil
	}
	return mapped(children[*gs.ASTTVFSchemaColumn](table), func(n *gs.ASTTVFSchemaColumn) sqltree.Param {
		name := must(n.Name())
		if name == nil {
			panic(invalid(s.fragment(n).Offset, "A column of TABLE<…> needs a name"))
		}
		return sqltree.Param{Name: identifier(name), Type: s.fragment(must(n.Type()))}
	})
}
