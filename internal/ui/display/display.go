// Package display shows runs, plans and tests: as text for people, and as JSON for scripts.
package display

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/clipperhouse/displaywidth"

	"tidemark/internal/diag"
)

// Output is a stream to show things on. The text reads the same without colour.
type Output struct {
	io.Writer

	Color bool
}

// Select Graphic Rendition parameters.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

func (o Output) paint(parameters, text string) string {
	if !o.Color || text == "" {
		return text
	}
	return "\x1b[" + parameters + "m" + text + "\x1b[0m"
}

// pad makes a user's text safe to show, and at least so many cells wide.
func pad(text string, width int) string {
	text = diag.Printable(text)
	return text + strings.Repeat(" ", max(width-displaywidth.String(text), 0))
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return diag.Printable(line)
}

// Bytes writes a size in the binary units by which BigQuery bills.
func Bytes(n int64) string {
	const units = "KMGTPE"
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/1024, 0
	for ; size >= 1023.95; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", size, units[unit])
}

// Duration writes a time to two or three digits.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
