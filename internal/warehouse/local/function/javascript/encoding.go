package javascript

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dop251/goja"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/jsvm"
	"tidemark/internal/warehouse/local/function/decimal"
	"tidemark/internal/warehouse/local/function/jsondoc"
)

// maxElements bounds a result's array, whose length JavaScript can set without filling it.
const maxElements = 1 << 24

// encode turns into a string what JavaScript has no type for: INT64, BYTES and most decimals.
func (m *machine) encode(v value.Value, t schema.Type) goja.Value {
	switch v := v.(type) {
	case nil:
		return goja.Null()
	case value.Bool:
		return m.ToValue(bool(v))
	case value.Float:
		return m.ToValue(float64(v))
	case value.Decimal:
		if f, exact := v.Rat.Float64(); exact && v.Rat.IsInt() && math.Abs(f) <= 1<<53 {
			return m.ToValue(f)
		}
	case value.Date:
		return jsvm.Must(m.New(m.Get("Date"), m.ToValue(v.UTC().UnixMilli())))
	case value.Timestamp:
		return jsvm.Must(m.New(m.Get("Date"), m.ToValue(v.UTC().UnixMilli())))
	case value.JSON:
		return m.ParseJSON(string(v))
	case value.Array:
		array := m.NewArray()
		for i, item := range v {
			m.set(array, strconv.Itoa(i), m.encode(item, *t.Elem))
		}
		return array
	case value.Struct:
		object := m.NewObject()
		for i, field := range t.Fields {
			m.set(object, field.Name, m.encode(v[i], field.Type))
		}
		return object
	}
	return m.ToValue(value.Text(v))
}

func (m *machine) set(object *goja.Object, name string, v goja.Value) {
	jsvm.Must(object, object.DefineDataProperty(name, v, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
}

func (m *machine) decode(v goja.Value, t schema.Type) (value.Value, error) {
	if v == nil || goja.IsNull(v) || goja.IsUndefined(v) {
		return nil, nil
	}
	object, isObject := v.(*goja.Object)
	switch t.Kind {
	case schema.Bool:
		return value.Bool(v.ToBoolean()), nil
	case schema.Float64:
		return value.Float(v.ToFloat()), nil
	case schema.String:
		return value.String(v.String()), nil
	case schema.Numeric, schema.BigNumeric:
		return decimal.Parse(v.String(), t.Kind)
	case schema.Int64:
		if n, err := strconv.ParseInt(v.String(), 10, 64); err == nil {
			return value.Int(n), nil
		}
		if f := v.ToFloat(); goja.IsNumber(v) && math.Abs(f) < 1<<63 {
			return value.Int(math.Round(f)), nil
		}
	case schema.Bytes:
		if data, err := base64.StdEncoding.DecodeString(v.String()); err == nil {
			return value.Bytes(data), nil
		}
	case schema.JSON:
		root, err := jsondoc.Parse(m.Stringify(v), true)
		return value.JSON(root.Canonical()), err
	case schema.Date, schema.Timestamp:
		if !isObject || object.ClassName() != "Date" { // Exporting any other object would copy it, however deep.
			break
		}
		if at, ok := v.Export().(time.Time); ok && civil.Valid(at.UnixMicro()) {
			if t.Kind == schema.Date {
				return value.DateOf(at.UTC()), nil
			}
			return value.Timestamp(at.UnixMicro()), nil
		}
	case schema.Array:
		if isObject && object.ClassName() == "Array" && object.Get("length").ToInteger() <= maxElements {
			items, err := m.decodeEach(object, int(object.Get("length").ToInteger()), func(i int) schema.Field {
				return schema.Field{Name: strconv.Itoa(i), Type: *t.Elem}
			})
			return value.Array(items), err
		}
	case schema.Struct:
		if isObject {
			fields, err := m.decodeEach(object, len(t.Fields), func(i int) schema.Field { return t.Fields[i] })
			return value.Struct(fields), err
		}
	}
	return nil, fmt.Errorf("Failed to coerce output value %.100q to type %s", v.String(), t)
}

func (m *machine) decodeEach(
	object *goja.Object, count int, property func(int) schema.Field,
) (_ []value.Value, err error) {
	values := make([]value.Value, count)
	for i := range values {
		field := property(i)
		if values[i], err = m.decode(object.Get(field.Name), field.Type); err != nil {
			return nil, err
		}
	}
	return values, nil
}
