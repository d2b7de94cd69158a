package datafile

import (
	"errors"
	"fmt"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/warehouse/local/dialect"
)

// column is a field that a file's values go to. The row itself is a column with no name.
type column struct {
	schema.Field
	item    schema.Type
	path    string
	index   int    // among its parent's fields
	key     string // what precedes its value in a staged row
	fields  []*column
	byName  map[string]*column // by each spelling met so far
	byWords map[string]*column // made on demand

	lastSeen int // the number of the last object that had it, or 0
}

func newColumn(f schema.Field, path string, index int) *column {
	c := &column{Field: f, item: f.Item(), path: path, index: index, key: `"` + dialect.Field(index) + `":`}
	if c.item.Kind == schema.Struct {
		c.byName = map[string]*column{}
	}
	for i, inner := range c.item.Fields {
		c.fields = append(c.fields, newColumn(inner, c.pathTo(inner.Name), i))
		c.byName[strings.ToLower(inner.Name)] = c.fields[i]
	}
	return c
}

func newRow(columns schema.Schema) *column {
	return newColumn(schema.Field{Type: schema.StructOf(columns...)}, "", 0)
}

func (c *column) pathTo(name string) string {
	if c.path == "" {
		return name
	}
	return c.path + "." + name
}

// field finds a field by its name in any letter case.
func (c *column) field(name []byte) (*column, error) {
	if found := c.byName[string(name)]; found != nil {
		return found, nil
	}
	found := c.byName[strings.ToLower(string(name))]
	if found == nil {
		return nil, c.unknown(string(name))
	}
	c.byName[string(name)] = found
	return found, nil
}

func (c *column) unknown(name string) error {
	fix := "add it to the schema or the table, or take it out of the file"
	if near, ok := diag.Nearest(name, c.item.Fields.Names()); ok {
		fix = fmt.Sprintf("did you mean %q?", near)
	}
	return fmt.Errorf("there is no column %s: %s", excerpt(c.pathTo(name)), fix)
}

func (c *column) refuse(err error) error { return fmt.Errorf("column %s: %w", c.path, err) }

var (
	errRequired    = errors.New("it is REQUIRED, and has no value")
	errNullElement = errors.New("an array cannot hold null")
	errTwice       = errors.New("it is given twice")
)

// excerpt quotes the start of a value.
func excerpt(text string) string {
	if short := fmt.Sprintf("%.60s", text); len(short) < len(text) {
		text = short + "…"
	}
	return fmt.Sprintf("%q", text)
}
