package rows

import (
	"bufio"
	"io"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// Lines writes rows as the JSON Lines that BigQuery loads. Every scalar is a string, and NULL fields are left out.
type Lines struct {
	*bufio.Writer
	row schema.Type
}

// NewLines returns a Lines that writes to w. It must be flushed.
func NewLines(w io.Writer) *Lines { return &Lines{Writer: bufio.NewWriter(w)} }

// Begin implements warehouse.RowWriter.
func (l *Lines) Begin(columns schema.Schema) error {
	l.row = schema.StructOf(columns...)
	return nil
}

// Row implements warehouse.RowWriter.
func (l *Lines) Row(row []value.Value) error {
	_, err := l.Write(append(appendLoadable(l.AvailableBuffer(), value.Struct(row), l.row), '\n'))
	return err
}

func appendLoadable(text []byte, v value.Value, t schema.Type) []byte {
	separated := func() []byte {
		if last := text[len(text)-1]; last != '{' && last != '[' {
			return append(text, ',')
		}
		return text
	}
	switch v := v.(type) {
	case value.JSON:
		return append(text, v...)
	case value.Range:
		ends := schema.StructOf(schema.Field{Name: "start", Type: *t.Elem}, schema.Field{Name: "end", Type: *t.Elem})
		return appendLoadable(text, value.Struct{v.Start, v.End}, ends)
	case value.Array:
		text = append(text, '[')
		for _, item := range v {
			text = appendLoadable(separated(), item, *t.Elem)
		}
		return append(text, ']')
	case value.Struct:
		text = append(text, '{')
		for i, field := range v {
			if field != nil {
				text = appendLoadable(append(appendLoadable(separated(), value.String(t.Fields[i].Name), t), ':'),
					field, t.Fields[i].Type)
			}
		}
		return append(text, '}')
	}
	quoted, _ := json.Marshal(value.Text(v)) // a string always marshals
	return append(text, quoted...)
}
