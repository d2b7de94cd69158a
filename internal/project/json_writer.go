package project

import (
	"bufio"
	"bytes"
	"cmp"
	"io"

	json "github.com/go-json-experiment/json/v1"
)

const jsonIndent = "    "

// objectWriter writes one JSON object a piece at a time. Encoding
// a large graph in one call would take more memory than compiling it.
type objectWriter struct {
	out     *bufio.Writer
	piece   bytes.Buffer
	encoder *json.Encoder
	before  string // what precedes the next key
	err     error
}

func newObjectWriter(w io.Writer) *objectWriter {
	o := &objectWriter{out: bufio.NewWriterSize(w, 1<<16), before: "{"}
	o.encoder = json.NewEncoder(&o.piece)
	o.encoder.SetEscapeHTML(false)
	return o
}

func (o *objectWriter) key(name string) {
	o.text(o.before + "\n" + jsonIndent + `"` + name + `": `)
	o.before = ","
}

// text leaves its error for close, since the buffer keeps it.
func (o *objectWriter) text(s string) { _, _ = o.out.WriteString(s) }

func (o *objectWriter) close() error {
	o.text("\n}\n")
	return cmp.Or(o.err, o.out.Flush())
}

func writeValue[T any](o *objectWriter, margin string, value T) {
	o.piece.Reset()
	o.encoder.SetIndent(margin, jsonIndent)
	o.err = cmp.Or(o.err, o.encoder.Encode(value))
	_, _ = o.out.Write(bytes.TrimSuffix(o.piece.Bytes(), []byte("\n")))
}

func writeField[T any](o *objectWriter, key string, value T) {
	o.key(key)
	writeValue(o, jsonIndent, value)
}

// writeList writes a list, unless it is empty.
func writeList[Item, T any](o *objectWriter, key string, items []Item, convert func(Item) T) {
	if len(items) == 0 {
		return
	}
	o.key(key)
	before := "[\n"
	for _, item := range items {
		o.text(before + jsonIndent + jsonIndent)
		writeValue(o, jsonIndent+jsonIndent, convert(item))
		before = ",\n"
	}
	o.text("\n" + jsonIndent + "]")
}
