package props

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

// Call is a built-in function applied to one value that varies, and to constants. A cast has the name "cast".
type Call struct {
	Name          string
	Input, Result schema.Kind
	Position      int            // of the argument that varies
	Constants     []value.Value  // the others; none is NULL
	DefaultZone   *time.Location // nil if it is not known
}

// Text returns constant i if that is a STRING, and else "".
func (c Call) Text(i int) string {
	if i >= len(c.Constants) {
		return ""
	}
	text, _ := c.Constants[i].(value.String)
	return string(text)
}

// Zone returns the zone that constant i names, or else the script's. It is nil if that is not known.
func (c Call) Zone(i int) *time.Location {
	if i >= len(c.Constants) {
		return c.DefaultZone
	}
	zone, _ := civil.ParseZone(c.Text(i))
	return zone
}

// Temporal reports whether a kind is DATE, DATETIME or TIMESTAMP.
func Temporal(kind schema.Kind) bool {
	return kind == schema.Date || kind == schema.Datetime || kind == schema.Timestamp
}

// readingOf gives a point of any temporal kind in microseconds.
func readingOf(kind schema.Kind, point int64) int64 {
	if kind == schema.Date {
		return point * civil.Day
	}
	return point
}

// PointOf turns microseconds into a point of a kind: for a DATE, into days.
func PointOf(kind schema.Kind, reading int64) int64 {
	if kind == schema.Date {
		return civil.FloorDiv(reading, civil.Day)
	}
	return reading
}

// over makes the call's curve from a function of microseconds, or of integers.
func (c Call) over(f func(int64) int64) Curve {
	at := func(point int64) int64 { return PointOf(c.Result, f(readingOf(c.Input, point))) }
	return Curve{input: c.Input, at: at}
}

// At returns the call's value for an argument, if the call is a curve and does not fail there.
func (c Call) At(argument value.Value) (value.Value, bool) {
	f, ok := c.Curve()
	if !ok {
		return nil, false
	}
	point := f.at(Point(argument))
	first, last := Curve{input: c.Result}.domain()
	return partition.Spec{Kind: c.Result}.Value(point), first < point && point < last
}

// Point places a time or an integer on its line: a DATE in days, any other time in microseconds.
func Point(v value.Value) int64 {
	switch v := v.(type) {
	case value.Date:
		return int64(v)
	case value.Datetime:
		return int64(v)
	case value.Timestamp:
		return int64(v)
	default:
		return int64(v.(value.Int))
	}
}

// epochUnits has the functions between times and counts from 1970, with the microseconds in what they count.
var epochUnits = map[string]int64{
	"unix_date": civil.Day, "unix_seconds": civil.Second, "unix_millis": 1000, "unix_micros": 1,
	"date_from_unix_date": civil.Day, "timestamp_seconds": civil.Second,
	"timestamp_millis": 1000, "timestamp_micros": 1,
}

// Direction is 1 for a function or operator that adds to a time, -1 for one that subtracts from it, and else 0.
func Direction(function string) int64 {
	switch function {
	case "date_add", "datetime_add", "timestamp_add", "$add", "+":
		return 1
	case "date_sub", "datetime_sub", "timestamp_sub", "$subtract", "-":
		return -1
	}
	return 0
}

// Curve returns the call as a curve, if it keeps the order of its argument.
func (c Call) Curve() (Curve, bool) {
	_, family, _ := strings.Cut(c.Name, "_")
	switch {
	case c.Position > 0 && c.Name != "$add" && c.Name != "$multiply":
		return Curve{}, false
	case c.Input == schema.Int64:
		return c.ofInteger()
	case !Temporal(c.Input):
		return Curve{}, false
	case epochUnits[c.Name] > 0:
		return c.over(func(at int64) int64 { return civil.FloorDiv(at, epochUnits[c.Name]) }), true
	case family == "trunc":
		return c.truncation()
	case Direction(c.Name) != 0:
		return c.shift()
	case family == "diff":
		return c.difference()
	}
	switch c.Name {
	case "cast", "date", "datetime", "timestamp", "$extract_date", "$extract_datetime":
		zone := c.Zone(0)
		alike := (c.Input == schema.Timestamp) == (c.Result == schema.Timestamp)
		if alike && (len(c.Constants) == 0 || c.Text(0) != "") {
			zone = time.UTC // none is needed
		}
		return Conversion(c.Input, c.Result, zone), zone != nil && Temporal(c.Result)
	case "last_day":
		part := civil.Part(cmp.Or(c.Text(0), "MONTH"))
		return c.over(func(at int64) int64 { return civil.LastDay(at, part) }), true
	case "$extract":
		year := func(at int64) int64 { return civil.Extract(at, "YEAR") }
		return c.over(year), c.Text(0) == "YEAR" && c.Input != schema.Timestamp
	}
	return Curve{}, false
}

// Conversion turns one kind of time into another. The zone matters only between a TIMESTAMP and another kind.
func Conversion(from, to schema.Kind, zone *time.Location) Curve {
	c := Call{Input: from, Result: to}
	switch {
	case from == schema.Timestamp && to != schema.Timestamp:
		return c.over(func(at int64) int64 { return civil.Reading(at, zone) }).changingWith(zone)
	case from != schema.Timestamp && to == schema.Timestamp:
		return c.over(func(at int64) int64 { return civil.Instant(at, zone) }).changingWith(zone)
	}
	return c.over(func(at int64) int64 { return at })
}

// changingWith gives a curve a break wherever the zone's clocks change. Days are too coarse to be reordered by that.
func (f Curve) changingWith(zone *time.Location) Curve {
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

func (c Call) truncation() (Curve, bool) {
	part, zone := civil.Part(c.Text(0)), c.Zone(1)
	if c.Input != schema.Timestamp {
		return c.over(func(at int64) int64 { return civil.Trunc(at, part) }), true
	}
	return c.over(func(at int64) int64 { return civil.TruncInstant(at, part, zone) }).changingWith(zone), zone != nil
}

func (c Call) shift() (Curve, bool) {
	sign := Direction(c.Name)
	var by value.Interval
	switch amount := c.Constants[0].(type) {
	case value.Interval:
		by = amount
	case value.Int:
		by = IntervalOf(int64(amount), civil.Part(cmp.Or(c.Text(1), "DAY")))
	default: // the difference of two times
		return Curve{}, false
	}
	by = value.Interval{Months: sign * by.Months, Days: sign * by.Days, Micros: sign * by.Micros}
	_, inRange := civil.AddInterval(0, by)
	// A month after 30 January at noon is later than one after 31 January at dawn.
	keepsOrder := by.Months == 0 || c.Input == schema.Date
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

// IntervalOf is INTERVAL n part.
func IntervalOf(n int64, part civil.Part) value.Interval {
	return value.Interval{Months: product(n, part.Months()), Micros: product(n, part.Length())}
}

func (c Call) difference() (Curve, bool) {
	since, ok := c.Constants[0].(interface{ UTC() time.Time })
	part := civil.Part(c.Text(1))
	switch {
	case !ok:
		return Curve{}, false
	case c.Input == schema.Timestamp: // it counts whole lengths, where the others count boundaries
		lengths := func(at int64) int64 { return (at - since.UTC().UnixMicro()) / part.Length() }
		return c.over(lengths), part.Length() > 0
	}
	return c.over(func(at int64) int64 { return civil.Diff(at, since.UTC().UnixMicro(), part) }), true
}

func (c Call) ofInteger() (Curve, bool) {
	if unit := epochUnits[c.Name]; unit > 0 {
		return c.over(func(n int64) int64 { return product(n, unit) }), true
	}
	if c.Result != schema.Int64 || len(c.Constants) != 1 {
		return Curve{}, false
	}
	constant, _ := c.Constants[0].(value.Int)
	switch k := int64(constant); c.Name {
	case "$add":
		return c.over(func(n int64) int64 { return partition.Add(n, k) }), true
	case "$subtract":
		return c.over(func(n int64) int64 { return partition.Add(n, -k) }), k != partition.Min
	case "$multiply":
		return c.over(func(n int64) int64 { return product(n, k) }), k > 0
	case "div":
		return c.over(func(n int64) int64 { return n / k }), k > 0
	}
	return Curve{}, false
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
