package server

import (
	"cmp"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/googlesql"
	"tidemark/internal/warehouse"
)

// routineDDL writes the statement that creates a routine.
func routineDDL(verb string, name catalog.Name, wire *bq.Routine) (string, error) {
	var kind catalog.RoutineKind
	for known, text := range routineTypes {
		if text == wire.RoutineType {
			kind = known
		}
	}
	language := cmp.Or(wire.Language, "SQL")
	switch {
	case wire.RoutineType == "" || wire.DefinitionBody == "":
		return "", invalid("Required parameter is missing: routineType or definitionBody")
	case kind == "" || language != "SQL" && language != "JAVASCRIPT" || len(wire.ImportedLibraries) > 0:
		return "", warehouse.Unsupportedf("a routine of type %s in %s, or with libraries", wire.RoutineType, language)
	}
	arguments := make([]string, len(wire.Arguments))
	for i, argument := range wire.Arguments {
		arguments[i] = argumentSQL(cmp.Or(argument, &bq.Argument{}))
	}
	sql := verb + " " + string(kind) + " " + name.SQL() + "(" + strings.Join(arguments, ", ") + ")"
	if wire.ReturnType != nil {
		sql += " RETURNS " + typeSQL(wire.ReturnType)
	}
	if wire.ReturnTableType != nil {
		sql += " RETURNS TABLE" + fieldsSQL(wire.ReturnTableType.Columns)
	}
	switch options := " OPTIONS (description = " + sqltext.QuoteString(wire.Description) + ")"; {
	case language == "JAVASCRIPT":
		sql += " LANGUAGE js" + options + " AS " + sqltext.QuoteString(wire.DefinitionBody)
	case kind == catalog.Procedure:
		sql += options + "\n" + asBlock(wire.DefinitionBody)
	case kind == catalog.TableFunction:
		sql += options + " AS " + wire.DefinitionBody
	default:
		sql += " AS (" + wire.DefinitionBody + "\n)" + options
	}
	if steps, _ := googlesql.Parse(sql); len(steps) > 1 { // running it will report a syntax error
		return "", invalid("The definitionBody must hold the routine's body and nothing else")
	}
	return sql, nil
}

// asBlock puts a procedure's body between BEGIN and END, unless it has them.
func asBlock(body string) string {
	code := sqltext.Code(body)
	for len(code) > 0 && code[len(code)-1].Is(";") {
		code = code[:len(code)-1]
	}
	if len(code) == 0 || code[0].Is("BEGIN") && code[len(code)-1].Is("END") {
		return body
	}
	return "BEGIN\n" + body[:code[len(code)-1].End()] + ";\nEND"
}

func argumentSQL(a *bq.Argument) string {
	name := sqltext.Ident(a.Name) + " "
	if a.Mode == "OUT" || a.Mode == "INOUT" {
		name = a.Mode + " " + name
	}
	switch {
	case a.ArgumentKind == "ANY_TYPE":
		return name + "ANY TYPE"
	case a.ArgumentKind == "ANY_TABLE":
		return name + "ANY TABLE"
	case a.TableType != nil:
		return name + "TABLE" + fieldsSQL(a.TableType.Columns)
	}
	return name + typeSQL(a.DataType)
}

// typeSQL writes a type. The analyzer refuses one that is missing or unknown.
func typeSQL(t *bq.StandardSqlDataType) string {
	switch {
	case t == nil:
		return "TYPE_KIND_UNSPECIFIED"
	case t.TypeKind == string(schema.Array):
		return "ARRAY<" + typeSQL(t.ArrayElementType) + ">"
	case t.TypeKind == string(schema.Range):
		return "RANGE<" + typeSQL(t.RangeElementType) + ">"
	case t.StructType != nil:
		return "STRUCT" + fieldsSQL(t.StructType.Fields)
	}
	return sqltext.Ident(t.TypeKind)
}

func fieldsSQL(fields []*bq.StandardSqlField) string {
	list := make([]string, len(fields))
	for i, f := range fields {
		f = cmp.Or(f, &bq.StandardSqlField{})
		list[i] = typeSQL(f.Type)
		if f.Name != "" {
			list[i] = sqltext.Ident(f.Name) + " " + list[i]
		}
	}
	return "<" + strings.Join(list, ", ") + ">"
}
