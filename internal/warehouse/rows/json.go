package rows

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// JSON writes one object with the keys schema, rows and stats, a row to a line.
type JSON struct {
	out     *bufio.Writer
	columns schema.Schema
	begun   bool
	rows    int
}

// NewJSON returns a JSON that writes to w.
func NewJSON(w io.Writer) *JSON { return &JSON{out: bufio.NewWriter(w)} }

// Begin implements Writer.
func (j *JSON) Begin(columns schema.Schema) error {
	j.columns, j.begun = columns, true
	text := appendSchema([]byte(`{"schema":`), columns)
	_, err := j.out.Write(append(text, ",\n\"rows\":["...))
	return err
}

// Row implements Writer.
func (j *JSON) Row(row []value.Value) error {
	text := j.out.AvailableBuffer()
	j.rows++
	if j.rows > 1 {
		text = append(text, ',')
	}
	_, err := j.out.Write(appendValue(append(text, '\n'), value.Struct(row), schema.StructOf(j.columns...)))
	return err
}

// End implements Writer.
func (j *JSON) End(stats warehouse.Stats) error {
	if !j.begun {
		if err := j.Begin(nil); err != nil {
			return err
		}
	}
	cost, err := json.Marshal(CostOf(stats))
	if err != nil {
		return err
	}
	fmt.Fprintf(j.out, "],\n\"stats\":%s}\n", cost)
	return j.out.Flush()
}

// Cost is the JSON form of a script's statistics.
type Cost struct {
	BytesProcessed      int64  `json:"bytesProcessed"`
	BytesBilled         int64  `json:"bytesBilled"`
	Partial             bool   `json:"partial,omitempty"`
	PartitionsProcessed int64  `json:"partitionsProcessed,omitempty"`
	Reads               []Read `json:"reads"`
}

// Read is the JSON form of a warehouse.Read.
type Read struct {
	Table           string `json:"table"`
	PartitionsRead  int    `json:"partitionsRead"`
	PartitionsTotal int    `json:"partitionsTotal"`
}

// CostOf converts statistics.
func CostOf(stats warehouse.Stats) Cost {
	reads := make([]Read, len(stats.Reads))
	for i, r := range stats.Reads {
		reads[i] = Read{r.Table.String(), r.PartitionsRead, r.PartitionsTotal}
	}
	return Cost{stats.BytesProcessed, stats.BytesBilled, stats.Partial, stats.PartitionsProcessed, reads}
}

func appendSchema(text []byte, fields schema.Schema) []byte {
	return appendList(text, len(fields), func(text []byte, i int) []byte {
		f := fields[i]
		text = appendString(append(text, `{"name":`...), f.Name)
		text = fmt.Appendf(text, `,"type":%q,"mode":%q,"fields":`, f.Item().Kind, f.Mode())
		return append(appendSchema(text, f.Item().Fields), '}')
	})
}

func appendValue(text []byte, v value.Value, t schema.Type) []byte {
	switch v := v.(type) {
	case nil:
		if t.Kind == schema.Array {
			return append(text, "[]"...)
		}
		return append(text, "null"...)
	case value.Bool:
		return append(text, value.Text(v)...)
	case value.Float:
		if !math.IsInf(float64(v), 0) && !math.IsNaN(float64(v)) {
			return append(text, value.Text(v)...)
		}
	case value.Array:
		return appendList(text, len(v), func(text []byte, i int) []byte { return appendValue(text, v[i], *t.Elem) })
	case value.Struct:
		return appendList(text, len(v), func(text []byte, i int) []byte {
			return appendValue(text, v[i], t.Fields[i].Type)
		})
	}
	return appendString(text, value.Text(v))
}

func appendList(text []byte, n int, item func([]byte, int) []byte) []byte {
	text = append(text, '[')
	for i := range n {
		if i > 0 {
			text = append(text, ',')
		}
		text = item(text, i)
	}
	return append(text, ']')
}

// appendString escapes more than encoding/json does: everything that a terminal would act on.
func appendString(text []byte, s string) []byte {
	text = append(text, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			text = append(text, '\\', byte(r))
		case r == '\n':
			text = append(text, `\n`...)
		case ' ' <= r && r <= '~' || !controlsTerminal(r):
			text = utf8.AppendRune(text, r)
		default:
			text = fmt.Appendf(text, `\u%04x`, r)
		}
	}
	return append(text, '"')
}
