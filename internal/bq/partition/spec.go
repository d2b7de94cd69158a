package partition

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
)

// Unit is the length of a time partition.
type Unit string

// The units of time partitions.
const (
	Hour  Unit = "HOUR"
	Day   Unit = "DAY"
	Month Unit = "MONTH"
	Year  Unit = "YEAR"
)

// Length is that of a usual partition of the unit, near enough to compare by. It is zero for integers.
func (u Unit) Length() time.Duration {
	const day = 24 * time.Hour
	return map[Unit]time.Duration{Hour: time.Hour, Day: day, Month: 30 * day, Year: 365 * day}[u]
}

// IngestionTime is the pseudocolumn of tables that are partitioned by when their rows arrived.
const IngestionTime = "_PARTITIONTIME"

// Spec says how a table is partitioned: by Unit, or, for an INT64 column, by Start, End and Step.
type Spec struct {
	Column string      `json:"column"`
	Kind   schema.Kind `json:"kind"`
	Unit   Unit        `json:"unit,omitempty"`
	Start  int64       `json:"start,omitempty"`
	End    int64       `json:"end,omitempty"`
	Step   int64       `json:"step,omitempty"`
}

// Key names a partition by its first point, or is one of the two special keys.
type Key int64

// The special partitions.
const (
	NullKey       Key = Min
	OutOfRangeKey Key = Min + 1
)

// Time partitions exist from 1960-01-01 to 2159-12-31.
const firstDay, endDay = -3653, 69_396

// Domain is the range that has regular partitions; other values go to OutOfRangeKey.
func (s Spec) Domain() Range {
	switch s.Kind {
	case schema.Int64:
		return Range{s.Start, s.End}
	case schema.Date:
		return Range{firstDay, endDay}
	}
	return Range{firstDay * value.MicrosPerDay, endDay * value.MicrosPerDay}
}

// Values returns the values that a partition holds.
func (s Spec) Values(key Key) Set {
	switch {
	case key == NullKey:
		return Set{Null: true}
	case key == OutOfRangeKey:
		return Of(Range{Min, s.Domain().Lo}, Range{s.Domain().Hi, Max})
	case s.Kind == schema.Int64 && uint64(s.End-int64(key)) <= uint64(s.Step):
		return Of(Range{int64(key), s.End})
	case s.Kind == schema.Int64:
		return Of(Range{int64(key), int64(key) + s.Step})
	case s.Kind == schema.Date:
		return Of(Range{int64(key), int64(value.DateOf(s.Ends(key)))})
	}
	return Of(Range{int64(key), s.Ends(key).UnixMicro()})
}

// Ends returns the instant at which a regular time partition is over.
func (s Spec) Ends(key Key) time.Time {
	switch start := s.starts(key); s.Unit {
	case Hour:
		return start.Add(time.Hour)
	case Day:
		return start.AddDate(0, 0, 1)
	case Month:
		return start.AddDate(0, 1, 0)
	default:
		return start.AddDate(1, 0, 0)
	}
}

// KeyAt returns the time partition that holds an instant, as if all time had regular partitions.
func (s Spec) KeyAt(t time.Time) Key {
	t = t.UTC()
	year, month, day := t.Date()
	start := map[Unit]time.Time{
		Hour: t.Truncate(time.Hour), Day: time.Date(year, month, day, 0, 0, 0, 0, time.UTC),
		Month: time.Date(year, month, 1, 0, 0, 0, 0, time.UTC),
		Year:  time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC),
	}[s.Unit]
	if s.Kind == schema.Date {
		return Key(value.DateOf(start))
	}
	return Key(start.UnixMicro())
}

func (s Spec) starts(key Key) time.Time {
	if s.Kind == schema.Date {
		return value.Date(key).UTC()
	}
	return value.Timestamp(key).UTC()
}

const idLayout = "2006010215"

// ID is the partition's id as BigQuery lists it.
func (s Spec) ID(key Key) string {
	switch {
	case key == NullKey:
		return "__NULL__"
	case key == OutOfRangeKey:
		return "__UNPARTITIONED__"
	case s.Kind == schema.Int64:
		return strconv.FormatInt(int64(key), 10)
	}
	digits := map[Unit]int{Year: 4, Month: 6, Day: 8, Hour: 10}[s.Unit]
	return s.starts(key).Format(idLayout)[:digits]
}

// Equal reports whether two specs partition alike.
func (s Spec) Equal(other Spec) bool {
	s.Column, other.Column = strings.ToLower(s.Column), strings.ToLower(other.Column)
	return s == other
}

// String is the expression that follows PARTITION BY.
func (s Spec) String() string {
	switch column := sqltext.Ident(s.Column); {
	case s.Kind == schema.Int64:
		return fmt.Sprintf("RANGE_BUCKET(%s, GENERATE_ARRAY(%d, %d, %d))", column, s.Start, s.End, s.Step)
	case s.Unit != Day:
		return fmt.Sprintf("%s_TRUNC(%s, %s)", s.Kind, column, s.Unit)
	case s.Kind == schema.Date:
		return column
	default:
		return "DATE(" + column + ")"
	}
}
