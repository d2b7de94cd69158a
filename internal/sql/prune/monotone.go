package prune

import (
	"slices"

	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/props"
)

// seenThrough is the closed list of functions through which BigQuery prunes. Each rule reports whether it does
// for these arguments, of which the constants may be nil. What the functions compute is known to package props.
var seenThrough = map[string]func(props.Call) bool{
	"date": toDate, "cast": toDate, "$extract_date": toDate, "$extract": extractsYear, "format_timestamp": formatsDay,
	"date_add": shifts, "date_sub": shifts, "timestamp_add": shifts, "timestamp_sub": shifts,
	"date_diff": differs, "datetime_diff": differs, "timestamp_diff": differs,
	"date_trunc": truncates, "timestamp_trunc": truncates,
}

func toDate(c props.Call) bool    { return c.Position == 0 && c.Input != schema.Int64 }
func shifts(c props.Call) bool    { return c.Position == 0 && c.Input != schema.Datetime }
func differs(c props.Call) bool   { return c.Text(1) != "NANOSECOND" }
func truncates(c props.Call) bool { return c.Position == 0 }

func extractsYear(c props.Call) bool {
	return c.Position == 0 && c.Text(0) == "YEAR" && c.Input != schema.Datetime
}

func formatsDay(c props.Call) bool {
	return c.Position == 1 && c.Input == schema.Timestamp &&
		slices.Contains([]string{"%F", "%Y-%m-%d", "%Y%m%d"}, c.Text(0))
}

// evidenceFor says how we know that BigQuery sees through a call. Its manual shows neither a zone nor a DATETIME.
func evidenceFor(c props.Call) Evidence {
	zoneAt := 1
	switch c.Name {
	case "date", "cast", "$extract_date":
		zoneAt = 0
	case "date_trunc", "timestamp_trunc", "$extract", "format_timestamp":
	default:
		return Documented
	}
	if c.Input == schema.Datetime || c.Input == schema.Timestamp && zoneAt < len(c.Constants) {
		return Reported
	}
	return Documented
}

// through returns the operand inside a call that BigQuery sees through, and whose constants are known.
func (o operand) through(c props.Call) operand {
	switch zone := c.Zone(1); {
	case c.Name == "format_timestamp":
		o.format = c.Text(0)
		return o.then(props.Conversion(c.Input, schema.Date, zone), zone != nil)
	case c.Name == "$extract" && c.Input == schema.Timestamp:
		o, c.Input = o.then(props.Conversion(c.Input, schema.Datetime, zone), zone != nil), schema.Datetime
	case c.Position == 1: // the difference from a constant is the opposite of that to it
		o.negated, c.Position = true, 0
	}
	return o.then(c.Curve())
}
