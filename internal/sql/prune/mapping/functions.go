package mapping

import (
	"cmp"
	"math/big"
	"strings"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// call is a function applied to one value that varies, and to constants.
type call struct {
	name          string
	input, result schema.Kind
	position      int           // of the argument that varies
	constants     []value.Value // the others; none is NULL
	defaultZone   *time.Location
}

func (c call) text(i int) string {
	if i >= len(c.constants) {
		return ""
	}
	text, _ := c.constants[i].(value.String)
	return string(text)
}

// zone returns the zone that constant i names, or else the script's. It is nil if that is not known.
func (c call) zone(i int) *time.Location {
	if i >= len(c.constants) {
		return c.defaultZone
	}
	zone, _ := civil.ParseZone(c.text(i))
	return zone
}

func temporal(kind schema.Kind) bool {
	return kind == schema.Date || kind == schema.Datetime || kind == schema.Timestamp
}

// readingOf gives a point of any temporal kind in microseconds, and pointOf undoes that.
func readingOf(kind schema.Kind, point int64) int64 {
	if kind == schema.Date {
		return point * civil.Day
	}
	return point
}

func pointOf(kind schema.Kind, reading int64) int64 {
	if kind == schema.Date {
		return civil.FloorDiv(reading, civil.Day)
	}
	return reading
}

// over makes the call's curve from a function of microseconds, or of integers.
func (c call) over(f func(int64) int64) curve {
	return curve{input: c.input, at: func(point int64) int64 { return pointOf(c.result, f(readingOf(c.input, point))) }}
}

// epochUnits has the functions between times and counts from 1970, with the microseconds in what they count.
var epochUnits = map[string]int64{
	"unix_date": civil.Day, "unix_seconds": civil.Second, "unix_millis": 1000, "unix_micros": 1,
	"date_from_unix_date": civil.Day, "timestamp_seconds": civil.Second, "timestamp_millis": 1000, "timestamp_micros": 1,
}

// curve returns the call as a curve, if it is one.
func (c call) curve() (curve, bool) {
	_, family, _ := strings.Cut(c.name, "_")
	switch {
	case c.position > 0 && c.name != "$add" && c.name != "$multiply":
		return curve{}, false
	case c.input == schema.Int64:
		return c.ofInteger()
	case !temporal(c.input):
		return curve{}, false
	case epochUnits[c.name] > 0:
		return c.over(func(at int64) int64 { return civil.FloorDiv(at, epochUnits[c.name]) }), true
	case family == "trunc":
		return c.truncation()
	case family == "add", family == "sub", c.name == "$add", c.name == "$subtract":
		return c.shift()
	case family == "diff":
		return c.difference()
	}
	switch c.name {
	case "cast", "date", "datetime", "timestamp", "$extract_date", "$extract_datetime":
		zone := c.zone(0)
		if (c.input == schema.Timestamp) == (c.result == schema.Timestamp) && (len(c.constants) == 0 || c.text(0) != "") {
			zone = time.UTC // none is needed
		}
		return conversion(c.input, c.result, zone), zone != nil && temporal(c.result)
	case "last_day":
		part := civil.Part(cmp.Or(c.text(0), "MONTH"))
		return c.over(func(at int64) int64 { return civil.LastDay(at, part) }), true
	case "$extract":
		return c.over(func(at int64) int64 { return civil.Extract(at, "YEAR") }), c.text(0) == "YEAR" && c.input != schema.Timestamp
	}
	return curve{}, false
}

func conversion(from, to schema.Kind, zone *time.Location) curve {
	c := call{input: from, result: to}
	switch {
	case from == schema.Timestamp && to != schema.Timestamp:
		return c.over(func(at int64) int64 { return civil.Reading(at, zone) }).changingWith(zone)
	case from != schema.Timestamp && to == schema.Timestamp:
		return c.over(func(at int64) int64 { return civil.Instant(at, zone) }).changingWith(zone)
	}
	return c.over(func(at int64) int64 { return at })
}

// changingWith gives a curve a break wherever the zone's clocks change. Days are too coarse to be put out of order by that.
func (f curve) changingWith(zone *time.Location) curve {
	if f.input == schema.Date {
		return f
	}
	f.breaks = func(from, to int64) (breaks []int64) {
		for _, shift := range civil.Shifts(zone, from-civil.Day, to+civil.Day) {
			at := shift.Reading
			if f.input == schema.Timestamp {
				at = shift.Instant
			}
			breaks = append(breaks, at)
		}
		return breaks
	}
	return f
}

func (c call) truncation() (curve, bool) {
	part, zone := civil.Part(c.text(0)), c.zone(1)
	if c.input != schema.Timestamp {
		return c.over(func(at int64) int64 { return civil.Trunc(at, part) }), true
	}
	return c.over(func(at int64) int64 { return civil.TruncInstant(at, part, zone) }).changingWith(zone), zone != nil
}

func (c call) shift() (curve, bool) {
	sign := int64(1)
	if strings.Contains(c.name, "sub") {
		sign = -1
	}
	var by value.Interval
	switch amount := c.constants[0].(type) {
	case value.Interval:
		by = amount
	case value.Int:
		by = interval(int64(amount), civil.Part(cmp.Or(c.text(1), "DAY")))
	default: // the difference of two times
		return curve{}, false
	}
	by = value.Interval{Months: sign * by.Months, Days: sign * by.Days, Micros: sign * by.Micros}
	_, inRange := civil.AddInterval(0, by)
	// A month after 30 January at noon is later than one after 31 January at dawn.
	keepsOrder := by.Months == 0 || c.input == schema.Date
	return c.over(func(at int64) int64 {
		shifted, ok := civil.AddInterval(at, by)
		switch {
		case ok:
			return shifted
		case at > 0:
			return value.MaxMicros + 1
		}
		return value.MinMicros - 1
	}), inRange && keepsOrder
}

func interval(n int64, part civil.Part) value.Interval {
	return value.Interval{Months: product(n, part.Months()), Micros: product(n, part.Length())}
}

func (c call) difference() (curve, bool) {
	since, ok := c.constants[0].(interface{ UTC() time.Time })
	part := civil.Part(c.text(1))
	switch {
	case !ok:
		return curve{}, false
	case c.input == schema.Timestamp: // it counts whole lengths, where the others count boundaries
		return c.over(func(at int64) int64 { return (at - since.UTC().UnixMicro()) / part.Length() }), part.Length() > 0
	}
	return c.over(func(at int64) int64 { return civil.Diff(at, since.UTC().UnixMicro(), part) }), true
}

func (c call) ofInteger() (curve, bool) {
	if unit := epochUnits[c.name]; unit > 0 {
		return c.over(func(n int64) int64 { return product(n, unit) }), true
	}
	if c.result != schema.Int64 || len(c.constants) != 1 {
		return curve{}, false
	}
	constant, _ := c.constants[0].(value.Int)
	switch k := int64(constant); c.name {
	case "$add":
		return c.over(func(n int64) int64 { return partition.Add(n, k) }), true
	case "$subtract":
		return c.over(func(n int64) int64 { return partition.Add(n, -k) }), k != partition.Min
	case "$multiply":
		return c.over(func(n int64) int64 { return product(n, k) }), k > 0
	case "div":
		return c.over(func(n int64) int64 { return n / k }), k > 0
	}
	return curve{}, false
}

// product stops at the ends of the line.
func product(a, b int64) int64 {
	switch p := new(big.Int).Mul(big.NewInt(a), big.NewInt(b)); {
	case p.IsInt64():
		return p.Int64()
	case p.Sign() > 0:
		return partition.Max
	}
	return partition.Min
}
