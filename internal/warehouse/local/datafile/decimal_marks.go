package datafile

import (
	"fmt"
	"strings"
)

// mayHaveDecimalCommas holds for the files of spreadsheets that write 12,5 for 12.5. Those write 1.234 for 1234, too.
func (l *layout) mayHaveDecimalCommas() bool { return l.separator == ';' }

// withDecimalPoint rewrites 12,5 as 12.5, and leaves all else.
func withDecimalPoint(text string) string {
	if pointed := strings.Replace(text, ",", ".", 1); isPlainNumber(strings.TrimSpace(pointed), 40, 40) {
		return pointed
	}
	return text
}

// decimalMarks collects the evidence on whether a file's decimal mark is the point or the comma.
type decimalMarks struct{ point, comma markUse }

type markUse struct {
	proven bool   // by a number in which the mark cannot separate thousands
	first  *doubt // of the numbers in which it can
}

type doubt struct {
	line int
	err  error
}

// read notes the mark of a number, and returns the number with a point.
func (m *decimalMarks) read(text string, c *column, line int) string {
	pointed, use := withDecimalPoint(text), &m.point
	if pointed != text {
		use = &m.comma
	}
	switch whole, fraction, marked := strings.Cut(strings.TrimLeft(strings.TrimSpace(pointed), "+-"), "."); {
	case !marked:
	case len(fraction) != 3 || !isDigits(whole, 3) || whole[0] == '0':
		use.proven = true
	case use.first == nil:
		use.first = &doubt{line, c.refuse(fmt.Errorf(
			"%s could be %s%s or a number with three decimals: save the file with commas between values, "+
				"decimal points, and no separators of thousands",
			excerpt(text), whole, fraction))}
	}
	return pointed
}

// unsettled returns a number that the rest of the file leaves in doubt, or nil.
func (m *decimalMarks) unsettled() *doubt {
	if m.point.first != nil && (!m.point.proven || m.comma.proven) {
		return m.point.first
	}
	if !m.comma.proven || m.point.proven {
		return m.comma.first
	}
	return nil
}
