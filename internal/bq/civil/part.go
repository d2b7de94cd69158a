// Package civil is BigQuery's calendar: arithmetic on dates and times, time zones, intervals, and
// the ways to write and read them.
//
// A date, a time of day and a datetime are all a reading of a clock: microseconds from
// 1970-01-01T00:00:00 in no zone. An instant counts from the Unix epoch.
package civil

import (
	"errors"
	"strings"
	"time"

	"tidemark/internal/bq/value"
)

// Lengths in microseconds.
const (
	Second int64 = 1e6
	Minute       = 60 * Second
	Hour         = 60 * Minute
	Day          = 24 * Hour
	Week         = 7 * Day
)

// Part is a date part as the analyzer names it, such as DAY or WEEK_MONDAY.
type Part string

// Length returns the microseconds in a part, or 0 if that varies.
func (p Part) Length() int64 {
	switch p {
	case "MICROSECOND":
		return 1
	case "MILLISECOND":
		return 1000
	case "SECOND":
		return Second
	case "MINUTE":
		return Minute
	case "HOUR":
		return Hour
	case "DAY":
		return Day
	}
	if _, ok := p.FirstWeekday(); ok {
		return Week
	}
	return 0
}

// Months returns the months in a part, or 0 if it is not made of months.
func (p Part) Months() int64 {
	switch p {
	case "MONTH":
		return 1
	case "QUARTER":
		return 3
	case "YEAR":
		return 12
	}
	return 0
}

// FirstWeekday returns the day on which the part starts, if it is a kind of week.
func (p Part) FirstWeekday() (time.Weekday, bool) {
	switch p {
	case "WEEK":
		return time.Sunday, true
	case "ISOWEEK":
		return time.Monday, true
	}
	if name, ok := strings.CutPrefix(string(p), "WEEK_"); ok {
		for day := range time.Weekday(7) {
			if strings.EqualFold(name, day.String()) {
				return day, true
			}
		}
	}
	return 0, false
}

// Origin returns a reading at which a part of fixed length starts.
func (p Part) Origin() int64 {
	if first, ok := p.FirstWeekday(); ok {
		return int64(first-time.Thursday) * Day
	}
	return 0
}

// Valid reports whether a reading or an instant lies in the years 1 to 9999.
func Valid(micros int64) bool { return value.MinMicros <= micros && micros <= value.MaxMicros }

// Mod returns the remainder that is never negative.
func Mod(n, size int64) int64 { return (n%size + size) % size }

// FloorDiv divides, rounding down.
func FloorDiv(n, size int64) int64 {
	if n%size < 0 {
		return n/size - 1
	}
	return n / size
}

func utc(reading int64) time.Time { return time.UnixMicro(reading).UTC() }

// midnight carries a month or day that is out of range.
func midnight(year, month, day int64) int64 {
	return time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC).UnixMicro()
}

func daysIn(year, month int64) int64 { return int64(utc(midnight(year, month+1, 0)).Day()) }

// MakeDate returns the midnight of a day, if it exists. It allows the years 0 and 10000, which a
// valid instant can show in some zone.
func MakeDate(year, month, day int64) (int64, bool) {
	if year < 0 || year > 10000 || month < 1 || month > 12 || day < 1 || day > daysIn(year, month) {
		return 0, false
	}
	return midnight(year, month, day), true
}

// MakeTime returns a time of day, if it exists.
func MakeTime(hour, minute, second int64) (int64, bool) {
	ok := 0 <= hour && hour < 24 && 0 <= minute && minute < 60 && 0 <= second && second < 60
	return hour*Hour + minute*Minute + second*Second, ok
}

// monthNumber counts the months from the year 0.
func monthNumber(reading int64) int64 {
	year, month, _ := utc(reading).Date()
	return int64(year)*12 + int64(month) - 1
}

// addMonths keeps the day of the month, or takes the last day of a month that is too short.
func addMonths(reading, months int64) int64 {
	month := monthNumber(reading) + months + 1
	return midnight(0, month, min(int64(utc(reading).Day()), daysIn(0, month))) + Mod(reading, Day)
}

// Add adds n parts, and reports whether the result is valid.
func Add(reading, n int64, part Part) (int64, bool) {
	size, most := part.Length(), int64(value.MaxMicros-value.MinMicros)
	if size == 0 {
		size, most = part.Months(), maxMonths
	}
	switch {
	case n > most/size || n < -most/size:
		return 0, false
	case part.Months() > 0:
		reading = addMonths(reading, n*size)
	default:
		reading += n * size
	}
	return reading, Valid(reading)
}

// Trunc returns the start of the part that holds a reading.
func Trunc(reading int64, part Part) int64 {
	if length := part.Length(); length > 0 {
		return reading - Mod(reading-part.Origin(), length)
	}
	if months := part.Months(); months > 0 {
		return midnight(0, FloorDiv(monthNumber(reading), months)*months+1, 1)
	}
	return isoYearStart(Extract(reading, "ISOYEAR"))
}

func isoYearStart(year int64) int64 { return Trunc(midnight(year, 1, 4), "ISOWEEK") }

// LastDay returns the midnight of the last day in the part that holds a reading.
func LastDay(reading int64, part Part) int64 {
	switch start := Trunc(reading, part); {
	case part.Length() > 0:
		return start + part.Length() - Day
	case part.Months() > 0:
		return addMonths(start, part.Months()) - Day
	}
	return isoYearStart(Extract(reading, "ISOYEAR")+1) - Day
}

// Diff counts the starts of a part that lie after b and up to a.
func Diff(a, b int64, part Part) int64 {
	if length := part.Length(); length > 0 {
		return (Trunc(a, part) - Trunc(b, part)) / length
	}
	if months := part.Months(); months > 0 {
		return FloorDiv(monthNumber(a), months) - FloorDiv(monthNumber(b), months)
	}
	return Extract(a, part) - Extract(b, part)
}

// Extract returns a part of a reading.
func Extract(reading int64, part Part) int64 {
	t := utc(reading)
	switch part {
	case "MICROSECOND", "MILLISECOND":
		return Mod(reading, Second) / part.Length()
	case "SECOND", "MINUTE":
		return Mod(reading, Day) / part.Length() % 60
	case "HOUR":
		return int64(t.Hour())
	case "DAY":
		return int64(t.Day())
	case "DAYOFWEEK":
		return int64(t.Weekday()) + 1
	case "DAYOFYEAR":
		return int64(t.YearDay())
	case "MONTH":
		return int64(t.Month())
	case "QUARTER":
		return int64(t.Month()+2) / 3
	case "YEAR":
		return int64(t.Year())
	case "ISOYEAR":
		year, _ := t.ISOWeek()
		return int64(year)
	case "ISOWEEK":
		_, week := t.ISOWeek()
		return int64(week)
	}
	return Diff(reading, Trunc(reading, "YEAR")-Day, part)
}

// Bucket returns the start of the bucket that holds a reading, when one of the buckets starts at origin.
func Bucket(reading int64, width value.Interval, origin int64) (int64, error) {
	switch longest := max(width.Months, width.Days, width.Micros); {
	case min(width.Months, width.Days, width.Micros) < 0:
		return 0, errors.New("Negative bucket width INTERVAL is not allowed")
	case longest == 0 || longest != width.Months+width.Days+width.Micros:
		return 0, errors.New("Exactly one non-zero INTERVAL part in bucket width is required")
	case width.Months == 0:
		return reading - Mod(reading-origin, width.Days*Day+width.Micros), nil
	}
	months := FloorDiv(Diff(reading, origin, "MONTH"), width.Months) * width.Months
	inMonth := func(reading int64) int64 { return reading - Trunc(reading, "MONTH") }
	early := inMonth(reading) < inMonth(origin)
	if Extract(reading+Day, "DAY") == 1 && Extract(origin+Day, "DAY") == 1 { // the ends of months match
		early = Mod(reading, Day) < Mod(origin, Day)
	}
	if early && months == Diff(reading, origin, "MONTH") {
		months -= width.Months
	}
	return addMonths(origin, months), nil
}
