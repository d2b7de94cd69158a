package dialect

import (
	"fmt"
	"strconv"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// Ident quotes an identifier.
func Ident(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// String quotes text.
func String(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, "\x00") { // it would end the statement, which travels as a C string
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

// Literal writes a constant of exactly the DuckDB type that holds t.
func Literal(v value.Value, t schema.Type) string {
	switch v := v.(type) {
	case nil:
		return Cast("NULL", t)
	case value.Bool:
		return value.Text(v)
	case value.Range:
		return Literal(EncodeRange(v, t.Elem.Kind), RangeStruct(t))
	case value.Array:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = Literal(item, *t.Elem)
		}
		return Cast("["+strings.Join(items, ", ")+"]", t)
	case value.Struct:
		fields := make([]string, len(v))
		for i, field := range v {
			fields[i] = Literal(field, t.Fields[i].Type)
		}
		return MakeStruct(fields...)
	}
	return Cast(String(ScalarText(v, t.Kind)), t)
}

// ScalarText writes a scalar that is not NULL as the text from which DuckDB casts it.
func ScalarText(v value.Value, kind schema.Kind) string {
	switch v := v.(type) {
	case value.Float:
		return strings.TrimPrefix(strconv.FormatFloat(float64(v), 'g', -1, 64), "+")
	case value.Bytes:
		return blobText([]byte(v))
	case value.Decimal:
		if kind == schema.BigNumeric {
			return blobText(EncodeBigNumeric(v))
		}
	case value.Timestamp:
		return value.Text(value.Datetime(v))
	case value.Interval:
		return fmt.Sprintf("%d months %d days %d microseconds", v.Months, v.Days, v.Micros)
	}
	return value.Text(v)
}

func blobText(data []byte) string {
	const hex = "0123456789ABCDEF"
	text := make([]byte, 0, 4*len(data))
	for _, b := range data {
		text = append(text, '\\', 'x', hex[b>>4], hex[b&15])
	}
	return string(text)
}
