package prune

import (
	"slices"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
)

// step is a function applied to an operand.
type step struct {
	operand
	call   *sqltree.Call
	input  schema.Kind   // the operand's type
	column int           // which argument the operand is
	args   []value.Value // the other arguments; nil where not known
	zone   *time.Location
}

// monotones is the closed list of functions through which BigQuery prunes. Each rule reports whether it does for these arguments.
var monotones = map[string]func(step) (operand, bool){
	"date": toDate, "cast": toDate, "$extract_date": toDate, "$extract": extractYear, "format_timestamp": formatDay,
	"date_add": shift(1), "date_sub": shift(-1), "timestamp_add": shift(1), "timestamp_sub": shift(-1),
	"date_diff": difference, "datetime_diff": difference, "timestamp_diff": difference,
	"date_trunc": truncate, "timestamp_trunc": truncate,
}

func (s step) text(i int) string {
	text, _ := s.args[i].(value.String)
	return string(text)
}

// inZone returns the zone in which a TIMESTAMP is read: argument i if it is given, else the script's.
func (s *step) inZone(i int) *time.Location {
	if s.input != schema.Timestamp {
		return time.UTC
	}
	zone := s.zone
	if i < len(s.args) {
		var err error
		s.evidence = weaker(s.evidence, Reported)
		if zone, err = civil.ParseZone(s.text(i)); err != nil {
			s.at = nil
			return time.UTC
		}
	}
	s.zones = append(slices.Clip(s.zones), zone)
	return zone
}

func dateIn(zone *time.Location) func(int64) int64 {
	return func(instant int64) int64 { return civil.FloorDiv(civil.Reading(instant, zone), civil.Day) * civil.Day }
}

func toDate(s step) (operand, bool) {
	zone := s.inZone(0)
	if s.input == schema.Datetime {
		s.evidence = weaker(s.evidence, Reported)
	}
	return s.then(dateIn(zone)), s.column == 0 && s.input != schema.Int64
}

func extractYear(s step) (operand, bool) {
	zone := s.inZone(1)
	return s.then(func(at int64) int64 { return civil.Extract(civil.Reading(at, zone), "YEAR") }),
		s.column == 0 && s.text(0) == "YEAR" && s.input != schema.Datetime
}

func formatDay(s step) (operand, bool) {
	if s.column != 1 || s.input != schema.Timestamp {
		return operand{}, false
	}
	zone := s.inZone(1)
	s.format = s.text(0)
	return s.then(dateIn(zone)), slices.Contains([]string{"%F", "%Y-%m-%d", "%Y%m%d"}, s.format)
}

func shift(sign int64) func(step) (operand, bool) {
	return func(s step) (operand, bool) {
		if s.column != 0 || s.input == schema.Datetime {
			return operand{}, false
		}
		n, _ := s.args[0].(value.Int)
		return s.then(func(at int64) int64 {
			shifted, ok := civil.Add(at, sign*int64(n), civil.Part(s.text(1)))
			switch {
			case ok:
				return shifted
			case sign*int64(n) > 0:
				return value.MaxMicros + 1
			}
			return value.MinMicros - 1
		}), true
	}
}

func difference(s step) (operand, bool) {
	s.falling = s.column == 1
	if s.at == nil {
		return s.operand, true
	}
	other, part := position(s.args[0]), civil.Part(s.text(1))
	between := func(a, b int64) int64 { return civil.Diff(a, b, part) }
	if s.input == schema.Timestamp { // whole lengths, where the others count boundaries
		between = func(a, b int64) int64 { return (a - b) / max(part.Length(), 1) }
	}
	return s.then(func(at int64) int64 {
		if s.falling {
			return between(other, at)
		}
		return between(at, other)
	}), part != "NANOSECOND"
}

func truncate(s step) (operand, bool) {
	if s.column != 0 {
		return operand{}, false
	}
	zone, part := s.inZone(1), civil.Part(s.text(0))
	if s.input == schema.Datetime {
		s.evidence = weaker(s.evidence, Reported)
	}
	return s.then(func(at int64) int64 { return civil.TruncInstant(at, part, zone) }), true
}
