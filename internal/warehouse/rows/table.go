package rows

import (
	"bufio"
	"io"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

const (
	// Column widths are taken from the first rows, up to either limit. A wider cell
	// after those widens its column from there on.
	sampleRows  = 1000
	sampleBytes = 4 << 20
	// widest is the most that one cell makes the others of its column pad.
	widest = 120
)

// Table writes rows in columns, for people. Numbers are aligned to the right.
type Table struct {
	out     *bufio.Writer
	columns schema.Schema
	widths  []int
	held    [][]string // the header and the first rows, until the widths are settled
	size    int
}

// NewTable returns a Table that writes to w.
func NewTable(w io.Writer) *Table { return &Table{out: bufio.NewWriter(w)} }

// Begin implements Writer.
func (t *Table) Begin(columns schema.Schema) error {
	t.columns, t.widths = columns, make([]int, len(columns))
	t.held = [][]string{t.measure(columns.Names())}
	return nil
}

// Row implements Writer.
func (t *Table) Row(row []value.Value) error {
	cells := make([]string, len(row))
	for i, v := range row {
		cells[i] = cellText(v, t.columns[i].Type, false)
		t.size += len(cells[i])
	}
	t.measure(cells)
	if t.held == nil {
		return t.line(cells)
	}
	t.held = append(t.held, cells)
	if len(t.held) > sampleRows || t.size > sampleBytes {
		return t.release()
	}
	return nil
}

// End implements Writer.
func (t *Table) End(warehouse.Stats) error {
	if err := t.release(); err != nil {
		return err
	}
	return t.out.Flush()
}

// measure makes cells safe to show, and widens the columns to hold them.
func (t *Table) measure(cells []string) []string {
	for i := range cells {
		cells[i] = visible(cells[i])
		t.widths[i] = max(t.widths[i], min(displaywidth.String(cells[i]), widest))
	}
	return cells
}

func (t *Table) release() error {
	if t.held == nil {
		return nil
	}
	rule := make([]string, len(t.widths))
	for i, width := range t.widths {
		rule[i] = strings.Repeat("─", width)
	}
	lines := append([][]string{t.held[0], rule}, t.held[1:]...)
	t.held = nil
	for _, cells := range lines {
		if err := t.line(cells); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) line(cells []string) error {
	padded := make([]string, len(cells))
	for i, cell := range cells {
		padding := strings.Repeat(" ", max(t.widths[i]-displaywidth.String(cell), 0))
		switch {
		case t.columns[i].Type.Kind.IsNumber():
			padded[i] = padding + cell
		case i < len(cells)-1:
			padded[i] = cell + padding
		default:
			padded[i] = cell
		}
	}
	_, err := t.out.WriteString(strings.Join(padded, "  ") + "\n")
	return err
}

// cellText shows a value. Inside an array or a STRUCT, strings are quoted.
func cellText(v value.Value, t schema.Type, nested bool) string {
	var parts []string
	switch v := v.(type) {
	case value.Struct:
		for i, field := range v {
			part := cellText(field, t.Fields[i].Type, true)
			if name := t.Fields[i].Name; name != "" {
				part = name + ": " + part
			}
			parts = append(parts, part)
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case value.Array:
		for _, item := range v {
			parts = append(parts, cellText(item, *t.Elem, true))
		}
	case value.String:
		if nested {
			return sqltext.QuoteString(string(v))
		}
	}
	if t.Kind == schema.Array {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return value.Text(v)
}
