package googlesql

import (
	"strings"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/sqltree"
)

// tableFunction declares a table function to the analyzer.
// Like a scalar one, it may first have to learn its arguments' types.
func (s *callSite) tableFunction(u *unit) *gs.TableValuedFunction {
	learning := s.templated() && s.argumentTypes == nil
	args := make([]*gs.FunctionArgumentType, len(s.Params))
	for i, p := range s.Params {
		switch {
		case learning && p.Table:
			args[i] = must(gs.NewFunctionArgumentTypeAnyRelation())
		case learning:
			args[i] = u.parameter(p.Name, schema.Type{})
		case p.Table:
			args[i] = must(gs.NewFunctionArgumentTypeRelationWithSchema(relation(s.paramType(i).Fields), true))
		default:
			args[i] = u.parameter(p.Name, s.paramType(i))
		}
	}
	name, signature := []string{s.group + ":" + s.written},
		must(gs.NewFunctionSignature3(must(gs.NewFunctionArgumentTypeAnyRelation()), args, 0))
	if learning {
		s.watcher = must(gs.NewTableValuedFunctionFromImpl2(tableWatcher{lookups: u.lookups, group: s.group}, name,
			signature, &gs.TableValuedFunctionOptions{}))
		return s.watcher
	}
	result := s.inlineQuery(u, s.standIns(u), s.at).Fields
	s.table = must(gs.NewFixedOutputSchemaTVF(name, signature, relation(result), &gs.TableValuedFunctionOptions{}))
	return s.table.TableValuedFunction
}

func declaredFields(columns []sqltree.Param) schema.Schema {
	return mapped(columns, func(p sqltree.Param) schema.Field {
		return schema.Field{Name: p.Name, Type: declaredType(p.Type).Type}
	})
}

func relation(fields schema.Schema) *gs.TVFRelation {
	return must(gs.NewTVFRelation(mapped(fields, func(f schema.Field) *gs.TVFSchemaColumn {
		return &gs.TVFSchemaColumn{Name: f.Name, Type_: engineType(f.Type)}
	})))
}

// emptyTable stands for a table argument while only its columns matter.
func (u *unit) emptyTable(fields schema.Schema) sqltree.Scan {
	columns := mapped(fields, func(f schema.Field) *sqltree.Column { return u.newColumn(f.Name, f.Type) })
	return &sqltree.SingleRow{Rows: sqltree.Rows{Output: columns}}
}

// inlineQuery returns the table function's query, applied to args: expressions and scans.
func (s *callSite) inlineQuery(u *unit, args []sqltree.Node, at sqltree.Span) *sqltree.Query {
	inner := s.bodyUnit(u, at)
	var tables []*sqltree.CTE
	for i, arg := range args {
		name := strings.ToLower(s.Params[i].Name)
		switch arg := arg.(type) {
		case sqltree.Expr:
			inner.arguments[name] = arg
		case sqltree.Scan:
			inner.relations[name] = &sqltree.CTE{ID: u.newID(), Name: name, Query: arg}
			tables = append(tables, inner.relations[name])
		}
	}
	var query *sqltree.Query
	within("table function "+s.written, func() {
		query = inner.query(s.Body)
		if len(s.Columns) > 0 {
			query = u.conform(query, declaredFields(s.Columns))
		}
	})
	if len(tables) > 0 {
		query.Scan = &sqltree.With{
			Rows: sqltree.Rows{Source: query.Source, Output: query.Columns}, CTEs: tables, Input: query.Scan,
		}
	}
	return query
}

// conform picks and casts a query's columns as RETURNS TABLE<…> says.
func (u *unit) conform(query *sqltree.Query, fields schema.Schema) *sqltree.Query {
	return u.selectFrom(query, fields, func(_ int, f schema.Field) sqltree.Expr {
		i := query.Fields.Index(f.Name)
		if i < 0 {
			panic(invalid(query.At.Start, "Required column name %s not returned from the query", f.Name))
		}
		return &sqltree.Cast{
			Typed: sqltree.Typed{Source: query.Source, Result: f.Type}, Arg: sqltree.Ref(query.Columns[i], query.At),
		}
	})
}

// selectFrom returns a query with the given fields, computed from the columns of another.
func (u *unit) selectFrom(
	query *sqltree.Query, fields schema.Schema, compute func(int, schema.Field) sqltree.Expr,
) *sqltree.Query {
	project := &sqltree.Project{Rows: sqltree.Rows{Source: query.Source}, Input: query.Scan}
	for i, f := range fields {
		column := u.newColumn(f.Name, f.Type)
		project.Output = append(project.Output, column)
		project.Computed = append(project.Computed, sqltree.Computed{Column: column, Expr: compute(i, f)})
	}
	return &sqltree.Query{
		Stated: query.Stated, Branch: sqltree.Branch{Scan: project, Columns: project.Output}, Fields: fields,
	}
}
