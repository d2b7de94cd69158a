package lower

import (
	"fmt"
	"math/big"
	"slices"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local/dialect"
	"tidemark/internal/warehouse/local/function"
)

// Stored returns a value as a column or variable keeps it: rounded to its scale, with NULL arrays
// emptied. It fails on what the field cannot hold. The SQL given must be cheap to repeat.
func (l *Lowerer) Stored(sql string, f schema.Field, at sqltree.Span) string {
	return storer{l, at}.field(sql, f, f.Name)
}

// Limited is Stored for a variable, which can hold any array.
func (l *Lowerer) Limited(sql string, f schema.Field, at sqltree.Span) string {
	return storer{l, at}.limited(sql, f, f.Name)
}

type storer struct {
	*Lowerer
	at sqltree.Span
}

func needsCare(f schema.Field) bool {
	return f.Required || f.Limits != schema.Limits{} || f.Type.Kind == schema.Array ||
		slices.ContainsFunc(f.Type.Fields, needsCare)
}

func (s storer) unless(condition, message, sql string, t schema.Type) string {
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END",
		condition, s.Fail(dialect.String(message), t, s.at.Start), sql)
}

func (s storer) field(sql string, f schema.Field, path string) string {
	stored := sql
	switch t := f.Type; {
	case t.Kind == schema.Array:
		if element := (schema.Field{Type: *t.Elem, Limits: f.Limits}); needsCare(element) {
			item := s.NewName()
			stored = fmt.Sprintf("list_transform(%s, lambda %s: %s)", sql, item, s.field(item, element, path))
		}
		item := s.NewName()
		hasNull := fmt.Sprintf("list_contains(list_transform(%s, lambda %[2]s: %[2]s IS NULL), true)", sql, item)
		stored = s.unless(hasNull, "Array cannot have a null element; error in writing field "+path,
			"coalesce("+stored+", [])", t)
	case slices.ContainsFunc(t.Fields, needsCare):
		fields := make([]string, len(t.Fields))
		for i, inner := range t.Fields {
			fields[i] = s.field(dialect.GetField(sql, i), inner, path+"."+inner.Name)
		}
		stored = "CASE WHEN " + sql + " IS NOT NULL THEN " + dialect.MakeStruct(fields...) + " END"
	default:
		stored = s.limited(sql, f, path)
	}
	if f.Required {
		return s.unless(sql+" IS NULL", "Required field "+path+" cannot be null", stored, f.Type)
	}
	return stored
}

func (s storer) limited(sql string, f schema.Field, path string) string {
	switch limits := f.Limits; {
	case limits.MaxLength > 0:
		length := map[schema.Kind]string{schema.String: "length", schema.Bytes: "octet_length"}[f.Type.Kind]
		return s.unless(fmt.Sprintf("%s(%s) > %d", length, sql, limits.MaxLength),
			fmt.Sprintf("Field %s: %s(%d) has maximum length %[3]d but got a longer value",
				path, f.Type, limits.MaxLength), sql, f.Type)
	case limits.Precision > 0:
		typed := &sqltree.Literal{Typed: sqltree.Typed{Source: sqltree.Source{At: s.at}, Result: f.Type}}
		scale := s.arg(&sqltree.Literal{
			Typed: sqltree.Typed{Result: schema.Int64.Type()}, Value: value.Int(limits.Scale),
		})
		rounded := s.call(typed, "round", false, function.Arg{SQL: sql, Type: f.Type, Cheap: true}, scale)
		return s.Callbacks.Call(dialect.Callback{Args: []schema.Type{f.Type}, Result: f.Type,
			Run: func(args []value.Value) (value.Value, error) {
				if d, ok := args[0].(value.Decimal); ok && integerDigits(d) > limits.Precision-limits.Scale {
					return nil,
						warehouse.Errorf(warehouse.InvalidQuery, "Field %s: %s(%d, %d) cannot hold the value %s",
							path, f.Type, limits.Precision, limits.Scale, value.Text(d))
				}
				return args[0], nil
			}}, rounded)
	}
	return sql
}

func integerDigits(d value.Decimal) int64 {
	whole := new(big.Int).Quo(d.Rat.Num(), d.Rat.Denom())
	if whole.Sign() == 0 {
		return 0
	}
	return int64(len(whole.Abs(whole).String()))
}
