package bigquery

import (
	"context"
	"strings"

	bq "cloud.google.com/go/bigquery"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/warehouse"
)

// Function implements warehouse.Warehouse.
// BigQuery keeps the parts of a routine, from which the statement is written again.
func (w *Warehouse) Function(ctx context.Context, name catalog.Name) (*catalog.Routine, error) {
	m, err := call(ctx, w.options.Patience, func(ctx context.Context) (*bq.RoutineMetadata, error) {
		return w.dataset(name).Routine(name.Object).Metadata(ctx)
	})
	if err != nil {
		return nil, err
	}
	arguments := make([]string, len(m.Arguments))
	for i, argument := range m.Arguments {
		arguments[i] = sqltext.QuoteIdent(argument.Name) + " " + typeName(argument.DataType)
	}
	routine := &catalog.Routine{Name: w.qualified(name), Kind: catalog.Function, Created: m.CreationTime.UTC()}
	var returns, body string
	if m.ReturnType != nil {
		returns = " RETURNS " + typeName(m.ReturnType)
	} else if m.ReturnTableType != nil {
		returns = " RETURNS TABLE" + fieldList(m.ReturnTableType.Columns)
	}
	switch {
	case m.Type == bq.TableValuedFunctionRoutine:
		routine.Kind, body = catalog.TableFunction, " AS "+m.Body
	case m.Type == bq.ScalarFunctionRoutine && m.Language == "JAVASCRIPT":
		body = " LANGUAGE js AS " + sqltext.QuoteString(m.Body)
	case m.Type == bq.ScalarFunctionRoutine && m.Language == "SQL":
		body = " AS (" + m.Body + "\n)"
	default:
		return nil, warehouse.Errorf(warehouse.NotFound, "%s is no function in SQL or JavaScript", routine.Name)
	}
	routine.SQL = "CREATE " + string(routine.Kind) + " " + routine.Name.SQL() + "(" + strings.Join(arguments, ", ") +
		")" + returns + body
	return routine, nil
}

func typeName(t *bq.StandardSQLDataType) string {
	switch {
	case t == nil:
		return "ANY TYPE"
	case t.ArrayElementType != nil:
		return "ARRAY<" + typeName(t.ArrayElementType) + ">"
	case t.RangeElementType != nil:
		return "RANGE<" + typeName(t.RangeElementType) + ">"
	case t.StructType != nil:
		return "STRUCT" + fieldList(t.StructType.Fields)
	}
	return t.TypeKind
}

func fieldList(fields []*bq.StandardSQLField) string {
	list := make([]string, len(fields))
	for i, f := range fields {
		list[i] = typeName(f.Type)
		if f.Name != "" {
			list[i] = sqltext.QuoteIdent(f.Name) + " " + list[i]
		}
	}
	return "<" + strings.Join(list, ", ") + ">"
}
