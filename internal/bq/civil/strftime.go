package civil

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"tidemark/internal/bq/schema"
)

// element is a piece of a format such as "%Y-%m-%d %H:%M:%E3S": plain text, or what a % starts.
type element struct {
	text      string
	verb      byte   // 0 for plain text, and for a % that nothing completes
	flags     string // of padding and letter case, as in %-d
	width     int
	extended  bool   // by E
	precision string // the digits or * after E
}

const maxWidth = 1024

func elements(format string) iter.Seq[element] {
	return func(yield func(element) bool) {
		for format != "" {
			e := nextElement(format)
			if !yield(e) {
				return
			}
			format = format[len(e.text):]
		}
	}
}

func nextElement(format string) element {
	if plain, _, _ := strings.Cut(format, "%"); plain != "" {
		return element{text: plain}
	}
	rest := format[1:]
	take := func(set string) string {
		taken := rest[:len(rest)-len(strings.TrimLeft(rest, set))]
		rest = rest[len(taken):]
		return taken
	}
	e := element{flags: take("-_0^#")}
	e.width, _ = strconv.Atoi(take("0123456789"))
	if rest, e.extended = strings.CutPrefix(rest, "E"); e.extended {
		e.precision = take("0123456789*")
	} else {
		rest = strings.TrimPrefix(rest, "O")
	}
	if rest != "" {
		e.verb, rest = rest[0], rest[1:]
	}
	e.text = format[:len(format)-len(rest)]
	return e
}

// foreignTo reports whether the element shows something that a kind of value lacks.
func (e element) foreignTo(kind schema.Kind) bool {
	var verbs string
	switch kind {
	case schema.Date:
		verbs = "cHIklMPpRrSsTXZz"
	case schema.Time:
		verbs = "AaBbhCcDdeFGgJjmQsUuVWwxYyZz"
	case schema.Datetime:
		verbs = "Zz"
	}
	return strings.IndexByte(verbs, e.verb) >= 0
}

// expansion returns the format that the element abbreviates, if any.
func (e element) expansion() string {
	switch e.verb {
	case 'c':
		return "%a %b %e %H:%M:%S %Y"
	case 'D', 'x':
		return "%m/%d/%y"
	case 'F':
		return "%Y-%m-%d"
	case 'R':
		return "%H:%M"
	case 'r':
		return "%I:%M:%S %p"
	case 'T', 'X':
		return "%H:%M:%S"
	}
	return ""
}

// Format is FORMAT_DATE and its kin. An element that is unknown, or foreign to the kind, stays as it is.
func Format(format string, m Moment, kind schema.Kind) string {
	var b strings.Builder
	for e := range elements(format) {
		switch {
		case e.verb == 0 || e.foreignTo(kind):
			b.WriteString(e.text)
		case e.expansion() != "":
			b.WriteString(e.pad(Format(e.expansion(), m, kind), 0, " "))
		default:
			b.WriteString(e.format(m))
		}
	}
	return b.String()
}

func (e element) format(m Moment) string {
	part := func(p Part) int64 { return Extract(m.Reading, p) }
	number := func(n int64, width int, fill string) string { return e.pad(strconv.FormatInt(n, 10), width, fill) }
	if p, width := e.plainPart(); p != "" {
		return number(part(p), width, "0")
	}
	switch e.verb {
	case 'Y':
		if e.precision == "4" {
			return number(part("YEAR"), 4, "0")
		}
		return number(part("YEAR"), 1, "0")
	case 'C':
		return number(part("YEAR")/100, 2, "0")
	case 'y':
		return number(part("YEAR")%100, 2, "0")
	case 'g':
		return number(part("ISOYEAR")%100, 2, "0")
	case 'J':
		return number((m.Reading-Trunc(m.Reading, "ISOYEAR"))/Day+1, 3, "0")
	case 'e':
		return number(part("DAY"), 2, " ")
	case 'u':
		return number((part("DAYOFWEEK")+5)%7+1, 1, "0")
	case 'w':
		return number(part("DAYOFWEEK")-1, 1, "0")
	case 'k':
		return number(part("HOUR"), 2, " ")
	case 'I':
		return number((part("HOUR")+11)%12+1, 2, "0")
	case 'l':
		return number((part("HOUR")+11)%12+1, 2, " ")
	case 'S':
		return number(part("SECOND"), 2, "0") + e.fraction(part("MICROSECOND"))
	case 's':
		return number(FloorDiv(m.Reading-m.Offset, Second), 1, " ")
	}
	return e.pad(e.words(m), 0, " ")
}

// plainPart returns the part that the element shows unchanged, if any, and its usual width.
func (e element) plainPart() (Part, int) {
	switch e.verb {
	case 'G':
		return "ISOYEAR", 1
	case 'Q':
		return "QUARTER", 1
	case 'm':
		return "MONTH", 2
	case 'U':
		return "WEEK", 2
	case 'V':
		return "ISOWEEK", 2
	case 'W':
		return "WEEK_MONDAY", 2
	case 'j':
		return "DAYOFYEAR", 3
	case 'd':
		return "DAY", 2
	case 'H':
		return "HOUR", 2
	case 'M':
		return "MINUTE", 2
	}
	return "", 0
}

func (e element) words(m Moment) string {
	t := utc(m.Reading)
	sign, hours, minutes := m.offsetParts()
	switch e.verb {
	case 'A':
		return t.Format("Monday")
	case 'a':
		return t.Format("Mon")
	case 'B':
		return t.Format("January")
	case 'b', 'h':
		return t.Format("Jan")
	case 'p':
		return t.Format("PM")
	case 'P':
		return t.Format("pm")
	case 'n':
		return "\n"
	case 't':
		return "\t"
	case '%':
		return "%"
	case 'z':
		if e.extended {
			return fmt.Sprintf("%s%02d:%02d", sign, hours, minutes)
		}
		return fmt.Sprintf("%s%02d%02d", sign, hours, minutes)
	case 'Z':
		switch {
		case minutes != 0:
			return fmt.Sprintf("UTC%s%02d%02d", sign, hours, minutes)
		case hours != 0:
			return fmt.Sprintf("UTC%s%d", sign, hours)
		}
		return "UTC"
	}
	return e.text
}

func (e element) fraction(micros int64) string {
	digits := fmt.Sprintf(".%06d000000000000", micros)
	if e.precision == "*" {
		return strings.TrimRight(digits, ".0")
	}
	if count, _ := strconv.Atoi(e.precision); count > 0 {
		return digits[:min(count, len(digits)-1)+1]
	}
	return ""
}

func (e element) pad(text string, width int, fill string) string {
	for _, flag := range e.flags {
		switch flag {
		case '-':
			width, fill = 0, " "
		case '_':
			fill = " "
		case '0':
			fill = "0"
		default:
			text = strings.ToUpper(text)
		}
	}
	return strings.Repeat(fill, max(width-len(text), min(e.width, maxWidth)-len(text), 0)) + text
}
