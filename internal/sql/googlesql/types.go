package googlesql

import (
	"math/big"
	"sync"
	"time"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
)

var typeFactory = sync.OnceValue(func() *gs.TypeFactory { return must(gs.NewTypeFactory()) })

var scalarKinds = map[gs.TypeKind]schema.Kind{
	gs.TypeKindTypeBool: schema.Bool, gs.TypeKindTypeInt64: schema.Int64, gs.TypeKindTypeDouble: schema.Float64,
	gs.TypeKindTypeNumeric: schema.Numeric, gs.TypeKindTypeBignumeric: schema.BigNumeric,
	gs.TypeKindTypeString: schema.String, gs.TypeKindTypeBytes: schema.Bytes, gs.TypeKindTypeJson: schema.JSON,
	gs.TypeKindTypeDate: schema.Date, gs.TypeKindTypeTime: schema.Time, gs.TypeKindTypeDatetime: schema.Datetime,
	gs.TypeKindTypeTimestamp: schema.Timestamp, gs.TypeKindTypeInterval: schema.Interval,
	gs.TypeKindTypeGeography: schema.Geography,
}

// Each type crosses the analyzer's boundary once. engineLock guards both caches.
var (
	engineTypes = map[string]gs.Googlesql_TypeNode{}
	plainTypes  = map[string]schema.Type{}
)

func engineType(t schema.Type) gs.Googlesql_TypeNode {
	key := t.String()
	if engineTypes[key] == nil {
		engineTypes[key] = makeEngineType(t)
	}
	return engineTypes[key]
}

func makeEngineType(t schema.Type) gs.Googlesql_TypeNode {
	switch t.Kind {
	case schema.Array:
		return must(typeFactory().MakeArrayType2(engineType(*t.Elem)))
	case schema.Range:
		return must(typeFactory().MakeRangeType3(engineType(*t.Elem)))
	case schema.Struct:
		return must(typeFactory().MakeStructType2(mapped(t.Fields, func(f schema.Field) *gs.StructField {
			return &gs.StructField{Name: f.Name, Type_: engineType(f.Type)}
		})))
	}
	for engineKind, kind := range scalarKinds {
		if kind == t.Kind {
			return must(typeFactory().MakeSimpleType(engineKind))
		}
	}
	panic(unsupported(0, "the type %s", t))
}

func plainType(t gs.Googlesql_TypeNode) schema.Type {
	engineKind := must(t.Kind())
	if kind, ok := scalarKinds[engineKind]; ok {
		return kind.Type()
	}
	key := must(t.DebugString(false))
	plain, ok := plainTypes[key]
	if ok {
		return plain
	}
	switch engineKind {
	case gs.TypeKindTypeEnum: // a keyword argument
		plain = schema.String.Type()
	case gs.TypeKindTypeArray:
		plain = schema.ArrayOf(plainType(must(must(t.AsArray()).ElementType())))
	case gs.TypeKindTypeRange:
		plain = schema.RangeOf(plainType(must(must(t.AsRange()).ElementType())))
	case gs.TypeKindTypeStruct:
		plain = schema.StructOf(mapped(must(must(t.AsStruct()).Fields()), func(f *gs.StructField) schema.Field {
			return schema.Field{Name: f.Name, Type: plainType(f.Type_)}
		})...)
	default:
		panic(unsupported(0, "the type %s", key))
	}
	plainTypes[key] = plain
	return plain
}

// literal converts a constant. JSON becomes a call of PARSE_JSON, so that its canonical text is defined in one place.
func literal(v *gs.Value, typed sqltree.Typed) sqltree.Expr {
	t := typed.Result
	if !t.Contains(schema.JSON) || must(v.IsNull()) {
		return &sqltree.Literal{Typed: typed, Value: plainValue(v, t)}
	}
	as := func(t schema.Type) sqltree.Typed { return sqltree.Typed{Source: typed.Source, Result: t} }
	switch t.Kind {
	case schema.Array:
		items := mapped(elements(v), func(item *gs.Value) sqltree.Expr { return literal(item, as(*t.Elem)) })
		return &sqltree.Call{Typed: typed, Name: "$make_array", Args: items}
	case schema.Struct:
		fields := make([]sqltree.Expr, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = literal(must(v.Field(int32(i))), as(f.Type))
		}
		return &sqltree.MakeStruct{Typed: typed, Fields: fields}
	}
	return &sqltree.Call{Typed: typed, Name: "parse_json", Args: []sqltree.Expr{
		stringLiteral(must(v.JsonString()), typed.Source), stringLiteral("round", typed.Source),
	}}
}

func stringLiteral(text string, at sqltree.Source) sqltree.Expr {
	return &sqltree.Literal{Typed: sqltree.Typed{Source: at, Result: schema.String.Type()}, Value: value.String(text)}
}

func elements(array *gs.Value) []*gs.Value {
	items := make([]*gs.Value, must(array.NumElements()))
	for i := range items {
		items[i] = must(array.Element(int32(i)))
	}
	return items
}

func plainValue(v *gs.Value, t schema.Type) value.Value {
	if must(v.IsNull()) {
		return nil
	}
	switch t.Kind {
	case schema.Bool:
		return value.Bool(must(v.BoolValue()))
	case schema.Int64:
		return value.Int(must(v.Int64Value()))
	case schema.Float64:
		return value.Float(must(v.DoubleValue()))
	case schema.Numeric, schema.BigNumeric:
		number, _ := new(big.Rat).SetString(must(v.DebugString(false)))
		return value.Decimal{Rat: number}
	case schema.String:
		if must(v.TypeKind()) == gs.TypeKindTypeEnum {
			return value.String(must(v.EnumDisplayName()))
		}
		return value.String(must(v.StringValue()))
	case schema.Bytes:
		return value.Bytes(must(v.BytesValue()))
	case schema.Date:
		return value.Date(must(v.DateValue()))
	case schema.Time:
		return value.Time(must(time.Parse(time.DateTime, "1970-01-01 "+must(v.DebugString(false)))).UnixMicro())
	case schema.Datetime:
		return value.Datetime(must(time.Parse(time.DateTime, must(v.DebugString(false)))).UnixMicro())
	case schema.Timestamp:
		return value.Timestamp(must(v.ToUnixMicros()))
	case schema.Interval:
		i := must(v.IntervalValue())
		return value.Interval{Months: must(i.GetMonths()), Days: must(i.GetDays()), Micros: must(i.GetMicros())}
	case schema.Range:
		return value.Range{Start: plainValue(must(v.Start()), *t.Elem), End: plainValue(must(v.End()), *t.Elem)}
	case schema.Array:
		return value.Array(mapped(elements(v), func(item *gs.Value) value.Value { return plainValue(item, *t.Elem) }))
	case schema.Struct:
		fields := make(value.Struct, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = plainValue(must(v.Field(int32(i))), f.Type)
		}
		return fields
	}
	panic(unsupported(0, "a constant of type %s", t))
}
