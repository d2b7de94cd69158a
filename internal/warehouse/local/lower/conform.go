package lower

import (
	"fmt"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse/local/dialect"
	"tidemark/internal/warehouse/local/function"
)

// Conform converts a stored value to another type. Fields are matched by name, at every depth, and
// those that are missing are empty. Leaves of another type are cast. The SQL given must be cheap to repeat.
func (l *Lowerer) Conform(sql string, from, to schema.Type) string {
	switch {
	case from.String() == to.String():
		return sql
	case from.Kind == schema.Array && to.Kind == schema.Array:
		item := l.NewName()
		return fmt.Sprintf("list_transform(%s, lambda %s: %s)", sql, item, l.Conform(item, *from.Elem, *to.Elem))
	case from.Kind == schema.Struct && to.Kind == schema.Struct:
		fields := mapped(to.Fields, func(f schema.Field) string {
			if i := from.Fields.Index(f.Name); i >= 0 {
				return l.Conform(dialect.GetField(sql, i), from.Fields[i].Type, f.Type)
			}
			return Empty(f.Type)
		})
		return "CASE WHEN " + sql + " IS NOT NULL THEN " + dialect.MakeStruct(fields...) + " END"
	}
	return l.call(&sqltree.Literal{Typed: sqltree.Typed{Result: to}}, "$cast", false,
		function.Arg{SQL: sql, Type: from, Cheap: true})
}

// Empty is the value of a column in rows that were written before it was added.
func Empty(t schema.Type) string {
	if t.Kind == schema.Array {
		return dialect.Literal(value.Array{}, t)
	}
	return dialect.Literal(nil, t)
}
