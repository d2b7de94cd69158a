package function

import (
	"fmt"
	"strings"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// temporals go by the types of their arguments and not by their names: DATE_TRUNC takes a TIMESTAMP too.
func temporals() family {
	convert := inGo(convertInZone, convertTemporalShortcut)
	construct := func(c *Call) (string, error) {
		switch {
		case c.kind(0) == schema.Int64:
			return inGo(fromParts, dateFromPartsShortcut)(c)
		case c.kind(0) == schema.String && len(c.Args) == 1:
			return cast(c)
		case c.kind(0) == schema.String:
			return inGo(timestampFromText)(c)
		case len(c.Args) == 2 && c.kind(1) == schema.Time:
			return native("$1 + $2")(c)
		}
		return convert(c)
	}
	f := family{
		"$extract":            withPart(1, extract, extractShortcut),
		"$extract_date":       convert,
		"$extract_time":       convert,
		"$extract_datetime":   convert,
		"last_day":            withPart(1, lastDay, lastDayShortcut),
		"unix_date":           native("$1 - DATE '1970-01-01'"),
		"unix_seconds":        toEpoch(civil.Second),
		"unix_millis":         toEpoch(1000),
		"unix_micros":         toEpoch(1),
		"date_from_unix_date": fromEpoch(civil.Day),
		"timestamp_seconds":   fromEpoch(civil.Second),
		"timestamp_millis":    fromEpoch(1000),
		"timestamp_micros":    fromEpoch(1),
	}
	for _, name := range []string{"date", "time", "datetime", "timestamp"} {
		f[name] = construct
		f["current_"+name] = inGo(current)
		f[name+"_add"] = withPart(2, addParts(1), addPartsShortcut(1))
		f[name+"_sub"] = withPart(2, addParts(-1), addPartsShortcut(-1))
		f[name+"_diff"] = withPart(2, diff, diffShortcut)
		f[name+"_trunc"] = withPart(1, trunc, truncShortcut)
		f["format_"+name] = inGo(formatTemporal, formatShortcut)
		f["parse_"+name] = inGo(parseTemporal, parseFormatShortcut)
		if name != "time" {
			f[name+"_bucket"] = inGo(bucket, bucketShortcut)
		}
	}
	return f
}

// ParseZone finds a time zone by its name in the tz database, or by its offset from UTC.
func ParseZone(name string) (*time.Location, error) { return civil.ParseZone(name) }

// withPart defines a function whose argument at a position, if given, is a date part.
func withPart(i int, f impl, shortcuts ...shortcut) lowering {
	return func(c *Call) (string, error) {
		if part, _ := c.constString(i); part == "NANOSECOND" || part == "PICOSECOND" {
			return "", warehouse.Errorf(warehouse.InvalidQuery, "%s does not support the %s date part", c.title(), part)
		}
		return inGo(f, shortcuts...)(c)
	}
}

func (a args) part(i int) civil.Part { return civil.Part(a.text(i)) }

// zone returns the time zone that an optional argument names.
func (c *Call) zone(a args, i int) (*time.Location, error) {
	if i < len(a) {
		return civil.ParseZone(a.text(i))
	}
	return c.Zone, nil
}

func isTemporal(kind schema.Kind) bool {
	return kind == schema.Date || kind == schema.Time || kind == schema.Datetime || kind == schema.Timestamp
}

// micros returns the instant of a TIMESTAMP, and the reading of the other temporal kinds.
func micros(v value.Value) int64 {
	switch v := v.(type) {
	case value.Date:
		return int64(v) * civil.Day
	case value.Time:
		return int64(v)
	case value.Datetime:
		return int64(v)
	}
	return int64(v.(value.Timestamp))
}

// temporal undoes micros, dropping what the kind cannot hold.
func temporal(micros int64, kind schema.Kind) (value.Value, error) {
	switch {
	case kind == schema.Time:
		return value.Time(civil.Mod(micros, civil.Day)), nil
	case !civil.Valid(micros):
		return nil, fmt.Errorf("%s value is out of range: the years are 0001 to 9999", kind)
	case kind == schema.Date:
		return value.Date(civil.FloorDiv(micros, civil.Day)), nil
	case kind == schema.Datetime:
		return value.Datetime(micros), nil
	}
	return value.Timestamp(micros), nil
}

func reading(v value.Value, zone *time.Location) int64 {
	if instant, ok := v.(value.Timestamp); ok {
		return civil.Reading(int64(instant), zone)
	}
	return micros(v)
}

func moment(v value.Value, zone *time.Location) civil.Moment {
	if instant, ok := v.(value.Timestamp); ok {
		return civil.At(int64(instant), zone)
	}
	return civil.Moment{Reading: micros(v)}
}

func convertTemporal(v value.Value, to schema.Kind, zone *time.Location) (value.Value, error) {
	if to != schema.Timestamp {
		return temporal(reading(v, zone), to)
	}
	if _, ok := v.(value.Timestamp); ok {
		return v, nil
	}
	return temporal(civil.Instant(micros(v), zone), to)
}

func convertInZone(c *Call, a args) (value.Value, error) {
	zone, err := c.zone(a, 1)
	if err != nil {
		return nil, err
	}
	return convertTemporal(a[0], c.Result.Kind, zone)
}

func current(c *Call, a args) (value.Value, error) {
	return convertInZone(c, append(args{value.Timestamp(c.Now.UnixMicro())}, a...))
}

func fromParts(c *Call, a args) (value.Value, error) {
	var date, clock int64
	dateOK, clockOK := true, true
	if c.Result.Kind != schema.Time {
		date, dateOK = civil.MakeDate(a.int(0), a.int(1), a.int(2))
	}
	if hour := len(a) - 3; c.Result.Kind != schema.Date {
		clock, clockOK = civil.MakeTime(a.int(hour), a.int(hour+1), a.int(hour+2))
	}
	if !dateOK || !clockOK {
		return nil, fmt.Errorf("Input calculates to invalid %s: %s",
			strings.ToLower(c.Result.String()), value.Text(value.Struct(a)))
	}
	return temporal(date+clock, c.Result.Kind)
}

func timestampFromText(c *Call, a args) (value.Value, error) {
	zone, err := c.zone(a, 1)
	if err != nil {
		return nil, err
	}
	instant, zoned, err := civil.ParseTimestamp(a.text(0), zone)
	if zoned {
		return nil, fmt.Errorf("Timezone is not allowed in %q", a.text(0))
	}
	return value.Timestamp(instant), err
}

func timestampToText(c *Call, a args) (value.Value, error) {
	zone, err := c.zone(a, 1)
	if err != nil {
		return nil, err
	}
	return Convert(a[0], c.Args[0].Type, c.Result, zone)
}

func toEpoch(unit int64) lowering {
	return inGo(func(_ *Call, a args) (value.Value, error) {
		return value.Int(civil.FloorDiv(micros(a[0]), unit)), nil
	}, func(c *Call) string { return floorDivSQL(c.arg(0), unit, 0) })
}

func fromEpoch(unit int64) lowering {
	first, last := value.MinMicros/unit, value.MaxMicros/unit
	return inGo(func(c *Call, a args) (value.Value, error) {
		if n := a.int(0); n < first || n > last {
			return nil, fmt.Errorf("Input value %d is out of the allowed range of %s: from %d to %d",
				n, c.title(), first, last)
		}
		return temporal(a.int(0)*unit, c.Result.Kind)
	}, func(c *Call) string {
		sql := c.sql("make_timestamp($1)")
		if unit > 1 {
			sql = c.typed(c.sql("make_timestamp($1 * %s)", itoa(unit)))
		}
		return c.unless(sql, c.outside(0, first, last))
	})
}

func extract(c *Call, a args) (value.Value, error) {
	if interval, ok := a[0].(value.Interval); ok {
		return value.Int(civil.ExtractInterval(interval, a.part(1))), nil
	}
	zone, err := c.zone(a, 2)
	if err != nil {
		return nil, err
	}
	return value.Int(civil.Extract(reading(a[0], zone), a.part(1))), nil
}

func lastDay(_ *Call, a args) (value.Value, error) {
	return temporal(civil.LastDay(micros(a[0]), civil.Part(a.textOr(1, "MONTH"))), schema.Date)
}

func addParts(sign int64) impl {
	return func(c *Call, a args) (value.Value, error) {
		n, part := a.int(1), a.part(2)
		if c.Result.Kind == schema.Time {
			n %= civil.Day / part.Length()
		}
		sum, ok := civil.Add(micros(a[0]), sign*n, part)
		if !ok {
			return nil, fmt.Errorf("Adding %d %s to %s causes overflow", sign*n, part, value.Text(a[0]))
		}
		return temporal(sum, c.Result.Kind)
	}
}

func diff(c *Call, a args) (value.Value, error) {
	later, earlier, part := micros(a[0]), micros(a[1]), a.part(2)
	if c.kind(0) != schema.Timestamp {
		return value.Int(civil.Diff(later, earlier, part)), nil
	}
	if length := part.Length(); 0 < length && length <= civil.Day {
		return value.Int((later - earlier) / length), nil
	}
	return nil, fmt.Errorf("%s does not support the %s date part for a TIMESTAMP", c.title(), part)
}

func trunc(c *Call, a args) (value.Value, error) {
	if c.Result.Kind != schema.Timestamp {
		return temporal(civil.Trunc(micros(a[0]), a.part(1)), c.Result.Kind)
	}
	zone, err := c.zone(a, 2)
	if err != nil {
		return nil, err
	}
	return temporal(civil.TruncInstant(micros(a[0]), a.part(1), zone), schema.Timestamp)
}

func bucket(c *Call, a args) (value.Value, error) {
	width := a[1].(value.Interval)
	switch kind := c.Result.Kind; {
	case kind == schema.Timestamp && width.Months != 0:
		return nil, fmt.Errorf("%s does not support a bucket width with a MONTH part", c.title())
	case kind == schema.Date && width.Micros != 0:
		return nil, fmt.Errorf("%s only supports a bucket width with MONTH and DAY parts", c.title())
	}
	start, err := civil.Bucket(micros(a[0]), width, bucketOrigin(c, a))
	if err != nil {
		return nil, err
	}
	return temporal(start, c.Result.Kind)
}

func bucketOrigin(c *Call, a args) int64 {
	if len(a) > 2 {
		return micros(a[2])
	}
	origin, _ := civil.MakeDate(1950, 1, 1)
	if c.Result.Kind == schema.Timestamp {
		return civil.Instant(origin, c.Zone)
	}
	return origin
}

func formatTemporal(c *Call, a args) (value.Value, error) {
	zone, err := c.zone(a, 2)
	if err != nil {
		return nil, err
	}
	return value.String(civil.Format(a.text(0), moment(a[1], zone), c.kind(1))), nil
}

func parseTemporal(c *Call, a args) (value.Value, error) {
	zone, err := c.zone(a, 2)
	if err != nil {
		return nil, err
	}
	if c.Result.Kind != schema.Timestamp {
		zone = time.UTC
	}
	instant, err := civil.ParseFormat(a.text(0), a.text(1), c.Result.Kind, zone)
	if err != nil {
		return nil, err
	}
	return temporal(instant, c.Result.Kind)
}
