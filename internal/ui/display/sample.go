package display

import (
	"fmt"
	"io"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/sample"
)

// SamplePrices writes what each copy would take and bill.
func SamplePrices(w io.Writer, copies []*sample.Copy) {
	for _, c := range copies {
		fmt.Fprintln(w, diag.Printable(fmt.Sprintf("  %s  %s; would bill %s",
			c.Table.Name, c.Range, bounded(warehouse.Stats{BytesBilled: c.Price, Partial: c.Partial}, Bytes(c.Price)))))
	}
}

// Sampled writes a line for a copy that has been made.
func Sampled(w io.Writer, c *sample.Copy, maxRows int) {
	text := fmt.Sprintf("✓ %s  %s; %s", c.Table.Name, english.LargeCount(c.Rows, "row"), c.Range)
	if c.Rows == int64(maxRows) {
		text += ", stopped at --max-rows"
	}
	fmt.Fprintln(w, diag.Printable(text))
}

// NotSampled writes a line for a source that has not been copied.
func NotSampled(w io.Writer, table catalog.Name, why string) {
	fmt.Fprintln(w, diag.Printable(fmt.Sprintf("✗ %s  %s", table, why)))
}
