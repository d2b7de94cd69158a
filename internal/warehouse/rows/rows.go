// Package rows writes query results as an aligned table, JSON or CSV. Every writer streams:
// its memory does not grow with the number of rows.
package rows

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"tidemark/internal/warehouse"
)

// Writer takes a script's result, if it has one, and then the statistics of the whole script.
type Writer interface {
	warehouse.RowWriter
	// End completes the output. It is not called if the script fails.
	End(stats warehouse.Stats) error
}

// controlsTerminal reports whether a terminal would act on r rather than show it.
func controlsTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// visible writes the characters that would control a terminal as the escapes of a SQL string.
func visible(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, controlsTerminal) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case !controlsTerminal(r):
			b.WriteRune(r)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}
