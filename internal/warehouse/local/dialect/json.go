package dialect

import (
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// Rows is a FROM item with constant rows.
// They travel as one text, since DuckDB takes far longer to plan as many literals.
func Rows(columns schema.Schema, rows [][]value.Value) string {
	t, list, cells := schema.ArrayOf(schema.StructOf(columns...)), make(value.Array, len(rows)),
		make([]string, len(columns))
	for i, row := range rows {
		list[i] = value.Struct(row)
	}
	for i, column := range columns {
		cells[i] = GetField("r", i) + " AS " + Column(column.Name)
	}
	return "(SELECT " + strings.Join(cells, ", ") + " FROM (SELECT UNNEST(" +
		FromJSON(String(string(AppendJSON(nil, list, t))), t) + ") AS r))"
}

// FromJSON returns the SQL that reads a text as a value.
func FromJSON(text string, t schema.Type) string {
	// A cast from JSON straight to BLOB would keep the escapes, so the bytes pass through VARCHAR.
	return Cast("CAST(CAST("+text+" AS JSON) AS "+strings.ReplaceAll(Type(t), "BLOB", "VARCHAR")+")", t)
}

// AppendJSON writes a value as the text that FromJSON reads. Every scalar is a string.
func AppendJSON(text []byte, v value.Value, t schema.Type) []byte {
	comma := func(i int) {
		if i > 0 {
			text = append(text, ',')
		}
	}
	switch v := v.(type) {
	case nil:
		return append(text, "null"...)
	case value.Range:
		return AppendJSON(text, EncodeRange(v, t.Elem.Kind), RangeStruct(t))
	case value.Array:
		text = append(text, '[')
		for i, item := range v {
			comma(i)
			text = AppendJSON(text, item, *t.Elem)
		}
		return append(text, ']')
	case value.Struct:
		text = append(text, '{')
		for i, field := range v {
			comma(i)
			text = AppendJSON(append(text, `"`+Field(i)+`":`...), field, t.Fields[i].Type)
		}
		return append(text, '}')
	}
	quoted, _ := json.Marshal(ScalarText(v, t.Kind)) // a string always marshals
	return append(text, quoted...)
}
