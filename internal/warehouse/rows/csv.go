package rows

import (
	"bufio"
	"io"
	"strconv"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// CSV writes a header and a record for each row, as RFC 4180 has it but with LF line ends.
// NULL is an empty field, the empty string is "", and an array or STRUCT is JSON.
type CSV struct {
	// Verbatim keeps text that a spreadsheet would run as a formula. Otherwise it gets a leading apostrophe.
	Verbatim bool
	// Terminal writes control characters as escapes.
	Terminal bool
	// Defused counts the cells that were given an apostrophe.
	Defused int

	out     *bufio.Writer
	columns schema.Schema
}

// NewCSV returns a CSV that writes to w.
func NewCSV(w io.Writer) *CSV { return &CSV{out: bufio.NewWriter(w)} }

// Begin implements Writer.
func (c *CSV) Begin(columns schema.Schema) error {
	c.columns = columns
	fields := columns.Names()
	for i, name := range fields {
		fields[i] = c.quote(c.defuse(name))
	}
	return c.record(fields)
}

// Row implements Writer.
func (c *CSV) Row(row []value.Value) error {
	fields := make([]string, len(row))
	for i, v := range row {
		switch t := c.columns[i].Type; {
		case t.Kind == schema.Array, t.Kind == schema.Struct && v != nil:
			fields[i] = c.quote(string(appendValue(nil, v, t)))
		case v == nil:
		case t.Kind == schema.String:
			fields[i] = c.quote(c.defuse(value.Text(v)))
		default:
			fields[i] = c.quote(value.Text(v))
		}
	}
	return c.record(fields)
}

// End implements Writer.
func (c *CSV) End(warehouse.Stats) error { return c.out.Flush() }

func (c *CSV) record(fields []string) error {
	_, err := c.out.WriteString(strings.Join(fields, ",") + "\n")
	return err
}

func (c *CSV) defuse(text string) string {
	if c.Verbatim || text == "" || !strings.ContainsAny(text[:1], "=+-@\t\r") {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return text
	}
	c.Defused++
	return "'" + text
}

// quote is by hand because encoding/csv cannot tell the empty string from NULL.
func (c *CSV) quote(text string) string {
	if c.Terminal {
		text = visible(text)
	}
	if text != "" && !strings.ContainsAny(text, "\",;\t\r\n") && strings.TrimSpace(text) == text {
		return text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}
