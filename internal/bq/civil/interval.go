package civil

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"tidemark/internal/bq/value"
)

// Each part of an interval holds up to 10,000 years.
const (
	maxMonths = 12 * 10_000
	maxDays   = 366 * 10_000
	maxMicros = maxDays * Day
)

var errIntervalRange = errors.New("Interval field is out of range")

// Span is an interval that is being computed. Its parts have no limits until it is finished.
type Span struct{ months, days, micros big.Int }

func addProduct(sum *big.Int, a, b int64) {
	sum.Add(sum, new(big.Int).Mul(big.NewInt(a), big.NewInt(b)))
}

// Add adds an interval n times.
func (s *Span) Add(i value.Interval, n int64) *Span {
	addProduct(&s.months, i.Months, n)
	addProduct(&s.days, i.Days, n)
	addProduct(&s.micros, i.Micros, n)
	return s
}

// AddParts adds n of a part.
func (s *Span) AddParts(n int64, part Part) *Span {
	length := part.Length()
	return s.Add(value.Interval{Months: part.Months(), Days: length / Day, Micros: length % Day}, n)
}

// Divide divides by n, which is not zero. What is left of the months spills into days, and of the days into hours.
func (s *Span) Divide(n int64) *Span {
	divisor, rest := big.NewInt(n), new(big.Int)
	s.months.QuoRem(&s.months, divisor, rest)
	addProduct(&s.days, rest.Int64(), 30)
	s.days.QuoRem(&s.days, divisor, rest)
	addProduct(&s.micros, rest.Int64(), Day)
	s.micros.Quo(&s.micros, divisor)
	return s
}

// Interval finishes the computation.
func (s *Span) Interval() (value.Value, error) {
	within := func(n *big.Int, limit int64) bool { return n.CmpAbs(big.NewInt(limit)) <= 0 }
	if !within(&s.months, maxMonths) || !within(&s.days, maxDays) || !within(&s.micros, maxMicros) {
		return nil, errIntervalRange
	}
	return value.Interval{Months: s.months.Int64(), Days: s.days.Int64(), Micros: s.micros.Int64()}, nil
}

// Justify carries 24 hours into a day, 30 days into a month, or both, leaving the parts involved with one sign.
func Justify(i value.Interval, hours, days bool) (value.Value, error) {
	switch total := i.Days*Day + i.Micros; {
	case hours && days:
		total += i.Months * 30 * Day
		i = value.Interval{Months: total / (30 * Day), Days: total / Day % 30, Micros: total % Day}
	case hours:
		i.Days, i.Micros = total/Day, total%Day
	default:
		total = i.Months*30 + i.Days
		i.Months, i.Days = total/30, total%30
	}
	return new(Span).Add(i, 1).Interval()
}

// AddInterval adds the months, then the days and the time, and reports whether the result is valid.
func AddInterval(reading int64, i value.Interval) (int64, bool) {
	reading, ok := Add(reading, i.Months, "MONTH")
	reading += i.Days*Day + i.Micros
	return reading, ok && Valid(reading)
}

// ExtractInterval returns a part of an interval.
func ExtractInterval(i value.Interval, part Part) int64 {
	switch part {
	case "YEAR":
		return i.Months / 12
	case "MONTH":
		return i.Months % 12
	case "DAY":
		return i.Days
	case "HOUR":
		return i.Micros / Hour
	case "MINUTE", "SECOND":
		return i.Micros / part.Length() % 60
	}
	return i.Micros % Second / part.Length()
}

// ParseInterval reads an interval as CAST does: "Y-M D H:M:S.F", neighbouring parts of that, or ISO 8601.
func ParseInterval(text string) (value.Value, error) {
	s, span := scanner{rest: text}, new(Span)
	if s.accept("P") {
		s.isoDuration(span)
	} else {
		s.intervalFields(span)
	}
	if !s.done() {
		return nil, fmt.Errorf("Invalid INTERVAL value '%s'", text)
	}
	return span.Interval()
}

func (s *scanner) intervalFields(span *Span) {
	fields := strings.Split(s.rest, " ")
	hasTime := strings.Contains(fields[len(fields)-1], ":")
	sign, n := s.sign(), s.digits(1, 18)
	next := func() bool {
		more := s.accept(" ")
		if more {
			sign, n = s.sign(), s.digits(1, 18)
		}
		return more
	}
	switch {
	case s.accept("-"):
		span.AddParts(sign*n, "YEAR").AddParts(sign*s.digits(1, 18), "MONTH")
		if !next() {
			return
		}
	case len(fields) == 3:
		span.AddParts(sign*n, "MONTH")
		next()
	case !hasTime || len(fields) == 1 && strings.Count(s.rest, ":") != 2:
		s.failed = true // it could be one of several pairs of parts
	}
	if len(fields) > 1 {
		span.AddParts(sign*n, "DAY")
		if !next() {
			return
		}
	}
	span.AddParts(sign*n, "HOUR")
	if s.accept(":") {
		span.AddParts(sign*s.digits(1, 18), "MINUTE")
	}
	if s.accept(":") {
		span.AddParts(sign*s.digits(1, 18), "SECOND")
		if s.accept(".") {
			span.AddParts(sign*s.fraction(9), "MICROSECOND")
		}
	}
}

func (s *scanner) isoDuration(span *Span) {
	s.require(s.rest != "")
	units, parts := "YMWD", []Part{"YEAR", "MONTH", "WEEK", "DAY"}
	for s.rest != "" && !s.failed {
		if units != "HMS" && s.accept("T") {
			units, parts = "HMS", []Part{"HOUR", "MINUTE", "SECOND"}
			continue
		}
		sign, n := s.sign(), s.digits(1, 18)
		if s.accept(".,") {
			span.AddParts(sign*s.fraction(9), "MICROSECOND")
			s.require(strings.HasPrefix(s.rest, "S"))
		}
		unit := s.rest
		s.expect(units)
		if !s.failed {
			span.AddParts(sign*n, parts[strings.IndexByte(units, unit[0])])
		}
	}
}

// ISODuration writes an interval as ISO 8601 does, but with a sign on each part.
func ISODuration(i value.Interval) string {
	part := func(p Part, unit string) string {
		if n := ExtractInterval(i, p); n != 0 {
			return fmt.Sprint(n, unit)
		}
		return ""
	}
	date, clock := part("YEAR", "Y")+part("MONTH", "M")+part("DAY", "D"), part("HOUR", "H")+part("MINUTE", "M")
	if seconds := i.Micros % Minute; seconds != 0 {
		clock += value.Text(value.Decimal{Rat: big.NewRat(seconds, Second)}) + "S"
	}
	switch {
	case clock != "":
		return "P" + date + "T" + clock
	case date != "":
		return "P" + date
	}
	return "P0Y"
}
