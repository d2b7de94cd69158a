package function

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse/local/dialect"
)

// typed casts a DuckDB TIMESTAMP to the call's result.
func (c *Call) typed(sql string) string { return dialect.Cast(sql, c.Result) }

func (c *Call) constPart(i int) civil.Part {
	name, _ := c.constString(i)
	return civil.Part(name)
}

// constZone returns the zone that an optional argument names, or nil if it is not known or not valid.
func (c *Call) constZone(i int) *time.Location {
	if i >= len(c.Args) {
		return c.Zone
	}
	name, _ := c.constString(i)
	zone, _ := civil.ParseZone(name)
	return zone
}

// The years for which a zone's offsets are written into the SQL. That is quicker than DuckDB's ICU,
// and cannot disagree with Go about the rules.
const firstZonedYear, lastZonedYear = 2005, 2035

// offsetSQL searches a zone's offset for sql, which is a count of microseconds: an instant or a reading.
func offsetSQL(zone *time.Location, sql string, isReading bool) string {
	from, _ := civil.MakeDate(firstZonedYear-2, 1, 1)
	to, _ := civil.MakeDate(lastZonedYear+2, 1, 1)
	var search func(offset int64, shifts []civil.Shift) string
	search = func(offset int64, shifts []civil.Shift) string {
		if len(shifts) == 0 {
			return itoa(offset)
		}
		i := len(shifts) / 2
		start := shifts[i].Instant
		if isReading {
			start = shifts[i].Reading
		}
		return fmt.Sprintf("CASE WHEN %s < %d THEN %s ELSE %s END",
			sql, start, search(offset, shifts[:i]), search(shifts[i].Offset, shifts[i+1:]))
	}
	return search(civil.Offset(from, zone), civil.Shifts(zone, from, to))
}

func (c *Call) readingSQL(instant string, zone *time.Location) string {
	return c.let("epoch_us("+instant+")", func(n string) string {
		return "make_timestamp(" + n + " + " + offsetSQL(zone, n, false) + ")"
	})
}

func (c *Call) instantSQL(reading string, zone *time.Location) string {
	return c.let("epoch_us("+reading+")", func(n string) string {
		return "make_timestamp(" + n + " - (" + offsetSQL(zone, n, true) + "))"
	})
}

// outsideYears is the condition that sql, a DATE or a TIMESTAMP, is not from one year to another.
func outsideYears(sql string, first, last int) string {
	return fmt.Sprintf("%s NOT BETWEEN '%04d-01-01' AND '%04d-12-31'", sql, first, last)
}

// onReading applies body to an argument, or to what the clocks of a zone show if it is a TIMESTAMP.
// In UTC the body must write the reading only once.
func (c *Call) onReading(i int, zone *time.Location, body func(reading string) string) string {
	switch {
	case c.kind(i) != schema.Timestamp || zone == time.UTC:
		return body(c.arg(i))
	case zone == nil:
		return ""
	}
	return c.unless(c.let(c.readingSQL(c.arg(i), zone), body), outsideYears(c.arg(i), firstZonedYear, lastZonedYear))
}

// floorDivSQL counts the whole units from an origin to a DATE, TIME or TIMESTAMP. DuckDB's division
// rounds toward zero, so the count starts before the calendar does.
func floorDivSQL(sql string, unit, origin int64) string {
	if unit == 1 && origin == 0 {
		return "epoch_us(" + sql + ")"
	}
	earlier := (origin-value.MinMicros)/unit + 1
	return fmt.Sprintf("((epoch_us(%s) + %d) // %d - %d)", sql, earlier*unit-origin, unit, earlier)
}

// floorSQL returns the TIMESTAMP at which the unit that holds sql starts.
func floorSQL(sql string, unit, origin int64) string {
	return fmt.Sprintf("make_timestamp(%s * %d + %d)", floorDivSQL(sql, unit, origin), unit, origin)
}

func convertTemporalShortcut(c *Call) string {
	switch zone := c.constZone(1); {
	case zone == nil:
		return ""
	case c.Result.Kind != schema.Timestamp:
		return c.onReading(0, zone, c.typed)
	case zone == time.UTC || c.kind(0) == schema.Timestamp:
		return c.typed(c.arg(0))
	default:
		return c.unless(c.instantSQL(c.arg(0), zone), outsideYears(c.arg(0), firstZonedYear, lastZonedYear))
	}
}

func dateFromPartsShortcut(c *Call) string {
	if c.Result.Kind != schema.Date {
		return ""
	}
	return c.unless(c.sql("make_date($*)"), c.outside(0, 1, 9999), c.outside(1, 1, 12), c.outside(2, 1, 28))
}

func extractShortcut(c *Call) string {
	if c.kind(0) == schema.Interval {
		return ""
	}
	part := c.constPart(1)
	return c.onReading(0, c.constZone(2), func(reading string) string {
		switch first, isWeek := part.FirstWeekday(); {
		case part == "ISOWEEK":
			return "week(" + reading + ")"
		case isWeek:
			return c.let(reading, func(day string) string {
				return fmt.Sprintf("(dayofyear(%s) + 6 - (dayofweek(%[1]s) + %d) %% 7) // 7", day, 7-first)
			})
		case part == "DAYOFWEEK":
			return "dayofweek(" + reading + ") + 1"
		case part == "MILLISECOND" || part == "MICROSECOND":
			return fmt.Sprintf("%s(%s) %% %d", part, reading, civil.Second/part.Length())
		}
		return fmt.Sprintf("%s(%s)", part, reading)
	})
}

func lastDayShortcut(c *Call) string {
	if len(c.Args) > 1 && c.constPart(1) != "MONTH" {
		return ""
	}
	return c.sql("last_day($1)")
}

func addPartsShortcut(sign int64) shortcut {
	return func(c *Call) string { return c.addSQL(0, sign, 1, c.constPart(2)) }
}

// addSQL adds to one argument as many parts as another says, where the sum is sure to stay in the calendar.
func (c *Call) addSQL(start int, sign int64, count int, part civil.Part) string {
	const years = 900
	times := func(factor int64) string { return c.arg(count) + " * " + itoa(sign*factor) }
	var sql string
	most := years * 365 * civil.Day / max(part.Length(), 1)
	switch {
	case c.Result.Kind == schema.Time:
		return ""
	case part.Months() > 0:
		most = years * 12 / part.Months()
		sql = c.typed(c.sql("%s + to_months(%s)", c.arg(start), tryCast(times(part.Months()), "INTEGER")))
	case c.Result.Kind == schema.Date:
		sql = c.sql("%s + %s", c.arg(start), tryCast(times(part.Length()/civil.Day), "INTEGER"))
	default:
		sql = c.sql("make_timestamp(epoch_us(%s) + %s)", c.arg(start), times(part.Length()))
	}
	return c.unless(sql, outsideYears(c.arg(start), 1+years, 9999-years-1), c.outside(count, -most, most))
}

func diffShortcut(c *Call) string {
	switch part := c.constPart(2); {
	case c.kind(0) == schema.Timestamp:
		if length := part.Length(); 0 < length && length <= civil.Day {
			return c.sql("(epoch_us($1) - epoch_us($2)) // %s", itoa(length))
		}
	case c.kind(0) == schema.Date && part == "DAY":
		return c.sql("$1 - $2")
	case part.Length() > 0:
		return floorDivSQL(c.arg(0), part.Length(), part.Origin()) + " - " +
			floorDivSQL(c.arg(1), part.Length(), part.Origin())
	case part.Months() > 0:
		months := itoa(part.Months())
		return c.sql("(year($1) * 12 + month($1) - 1) // %s - (year($2) * 12 + month($2) - 1) // %s", months, months)
	}
	return ""
}

func truncShortcut(c *Call) string {
	part, zone := c.constPart(1), c.constZone(2)
	start := func(reading string) string {
		if part.Length() > 0 {
			return floorSQL(reading, part.Length(), part.Origin())
		}
		return fmt.Sprintf("date_trunc('%s', %s)", part, reading)
	}
	switch kind := c.Result.Kind; {
	case kind == schema.Time || part == "ISOYEAR" || zone == nil:
		return ""
	case kind == schema.Timestamp && zone != time.UTC:
		if length := part.Length(); 0 < length && length < civil.Day {
			return c.onReading(0, zone, func(reading string) string {
				return c.sql("$1 - (%s - %s)", reading, start(reading))
			})
		}
		return c.onReading(0, zone, func(reading string) string { return c.instantSQL(start(reading), zone) })
	case part.Length() == civil.Week:
		return c.unless(c.typed(start(c.arg(0))), c.sql("$1 < '0001-01-08'"))
	}
	return c.typed(start(c.arg(0)))
}

func bucketShortcut(c *Call) string {
	width, known := c.Args[1].Value.(value.Interval)
	length := width.Days*civil.Day + width.Micros
	if !known || width.Months != 0 || width.Days != 0 && width.Micros != 0 || length <= 0 || length > 365*civil.Day ||
		c.Result.Kind == schema.Date && width.Micros != 0 || !c.Args[len(c.Args)-1].Const {
		return ""
	}
	return c.unless(c.typed(floorSQL(c.arg(0), length, bucketOrigin(c, c.constantArgs()))), c.sql("$1 < '0002-01-01'"))
}

// The formats that DuckDB writes, and reads, as BigQuery does.
var (
	sharedDateFormat  = regexp.MustCompile(`^([^%\x00]|%[YmdyjbBaA])+$`)
	sharedFormat      = regexp.MustCompile(`^([^%\x00]|%[YmdyjbBaAHMSIp])+$`)
	sharedParseFormat = regexp.MustCompile(`^([-/:T ._]|%[YmdHMS])+$`)
)

// sharedForm returns the call's constant format as DuckDB spells it, or "" if they could disagree.
func (c *Call) sharedForm(kind schema.Kind) string {
	format, _ := c.constString(0)
	format = strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S").Replace(format)
	if kind == schema.Time || !sharedFormat.MatchString(format) || kind == schema.Date &&
		!sharedDateFormat.MatchString(format) {
		return ""
	}
	return format
}

func formatShortcut(c *Call) string {
	format, zone := c.sharedForm(c.kind(1)), c.constZone(2)
	if format == "" || zone == nil {
		return ""
	}
	sql := c.onReading(1, zone, func(reading string) string {
		return c.sql("strftime(%s, %s)", reading, dialect.String(format))
	})
	return c.unless(sql, c.sql("$2 < '1000-01-01'"))
}

// parseFormatShortcut trusts DuckDB with the texts that start with a digit, since it also reads words such as "epoch".
func parseFormatShortcut(c *Call) string {
	format := c.sharedForm(c.Result.Kind)
	if !sharedParseFormat.MatchString(format) || c.Result.Kind == schema.Timestamp && c.constZone(2) != time.UTC ||
		slices.ContainsFunc([]string{"%Y", "%m", "%d"}, func(element string) bool {
			return strings.Count(format, element) != 1
		}) {
		return ""
	}
	format = dialect.String(format)
	return c.let(c.typed(c.sql("try_strptime($2, %s)", format)), func(t string) string {
		return c.sql("CASE WHEN ascii($2) BETWEEN 48 AND 57 AND NOT (%s) THEN %s WHEN $2 IS NOT NULL THEN $g END",
			outsideYears(t, 1000, 9998), t)
	})
}
