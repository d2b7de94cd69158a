package civil

import (
	"fmt"
	"strings"
	"time"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// Text writes a DATE, TIME, DATETIME or TIMESTAMP as CAST does.
func Text(m Moment, kind schema.Kind) string {
	t := utc(m.Reading)
	switch kind {
	case schema.Date:
		return t.Format(time.DateOnly)
	case schema.Time:
		return t.Format(time.TimeOnly) + value.Fraction(m.Reading)
	case schema.Datetime:
		return t.Format(time.DateTime) + value.Fraction(m.Reading)
	}
	sign, hours, minutes := m.offsetParts()
	return Text(m, schema.Datetime) + strings.TrimSuffix(fmt.Sprintf("%s%02d:%02d", sign, hours, minutes), ":00")
}

// Parse reads a DATE, TIME or DATETIME as CAST does.
func Parse(text string, kind schema.Kind) (int64, error) {
	s := scanner{rest: text}
	var reading int64
	if kind != schema.Time {
		reading = s.date(4)
	}
	if kind == schema.Time || kind == schema.Datetime && s.accept(" Tt") {
		clock, fraction, leap := s.clock()
		reading += clock
		if !leap {
			reading += fraction
		}
	}
	switch {
	case s.done() && Valid(reading):
		return reading, nil
	case kind == schema.Date:
		return 0, fmt.Errorf("Invalid date: '%s'", text)
	}
	return 0, fmt.Errorf("Invalid %s string %q", strings.ToLower(string(kind)), text)
}

// ParseTimestamp reads a TIMESTAMP as CAST does, and reports whether the text names a zone of its own.
func ParseTimestamp(text string, zone *time.Location) (instant int64, zoned bool, err error) {
	s := scanner{rest: text}
	reading := s.date(5)
	if s.rest != "" {
		s.expect(" Tt")
		if s.atDigit() {
			clock, fraction, _ := s.clock()
			reading += clock + fraction
		} else {
			s.require(strings.IndexAny(s.rest, "+-") == 0)
		}
	}
	if zoned = !s.failed && s.rest != ""; zoned {
		offset := strings.IndexAny(s.rest, "+-")
		switch {
		case s.rest == "Z" || s.rest == "z":
			zone = time.UTC
		case offset == 0 || offset != 1 && s.accept(" "):
			if zone, err = ParseZone(s.rest); err != nil {
				return 0, false, err
			}
		default:
			s.failed = true
		}
	}
	instant = Instant(reading, zone)
	if s.failed || !Valid(instant) {
		return 0, false, fmt.Errorf("Invalid timestamp: '%s'", text)
	}
	return instant, zoned, nil
}

func (s *scanner) date(yearDigits int) int64 {
	year := s.digits(4, yearDigits)
	s.expect("-")
	month := s.digits(1, 2)
	s.expect("-")
	reading, ok := MakeDate(year, month, s.digits(1, 2))
	s.require(ok)
	return reading
}

// clock takes a time of day. A leap second runs into the next minute.
func (s *scanner) clock() (whole, fraction int64, leap bool) {
	whole = s.number(2, 0, 23) * Hour
	s.expect(":")
	whole += s.number(2, 0, 59) * Minute
	s.expect(":")
	second := s.number(2, 0, 60)
	if s.accept(".") {
		fraction = s.fraction(6)
	}
	return whole + second*Second, fraction, second == 60
}
