package civil

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines that have no zone files
)

const maxOffset = 14 * Hour

var (
	offsetZone = regexp.MustCompile(`^(?:UTC)?([+-])(\d\d?)(?::?([0-5]?\d))?$`)
	zones      sync.Map // of the names that proved valid, which are few
)

// ParseZone finds a time zone by its name in the tz database, or by its offset from UTC.
func ParseZone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone := findZone(name)
	if zone == nil {
		return nil, fmt.Errorf("Invalid time zone: %s", name)
	}
	zones.Store(name, zone)
	return zone, nil
}

func findZone(name string) *time.Location {
	if m := offsetZone.FindStringSubmatch(name); m != nil {
		hours, _ := strconv.ParseInt(m[1]+m[2], 10, 64)
		minutes, _ := strconv.ParseInt(m[1]+"0"+m[3], 10, 64)
		if offset := hours*Hour + minutes*Minute; -maxOffset <= offset && offset <= maxOffset {
			return time.FixedZone(name, int(offset/Second))
		}
		return nil
	}
	if strings.EqualFold(name, "UTC") {
		return time.UTC
	}
	// Go gives these a meaning that depends on the machine.
	if name == "" || name == "Local" || name == "localtime" || strings.Contains(name, ".") ||
		strings.Contains(name, "//") {
		return nil
	}
	zone, _ := time.LoadLocation(name)
	return zone
}

// Offset returns how far a zone's clocks are ahead of UTC at an instant.
func Offset(instant int64, zone *time.Location) int64 {
	_, seconds := time.UnixMicro(instant).In(zone).Zone()
	return int64(seconds) * Second
}

// Reading returns what a zone's clocks show at an instant.
func Reading(instant int64, zone *time.Location) int64 { return instant + Offset(instant, zone) }

// Instant returns when a zone's clocks show a reading. One that a change of the clocks skips or
// repeats is taken with the offset from before the change.
func Instant(reading int64, zone *time.Location) int64 {
	offset := Offset(reading-Day, zone)
	for _, shift := range Shifts(zone, reading-Day, reading+Day) {
		if reading >= shift.Reading {
			offset = shift.Offset
		}
	}
	return reading - offset
}

// Shift is a change of a zone's clocks.
type Shift struct {
	Instant int64 // when it happens
	Reading int64 // the first one that is taken with the new offset
	Offset  int64 // the new one
}

// Shifts lists the changes of a zone's clocks between two instants.
func Shifts(zone *time.Location, from, to int64) []Shift {
	var shifts []Shift
	for before := Offset(from, zone); ; {
		_, end := time.UnixMicro(from).In(zone).ZoneBounds()
		if end.IsZero() || end.UnixMicro() > to {
			return shifts
		}
		// Where Go extends a zone by its rule, it ends a leap year's last period a day early.
		if end.UnixMicro() <= from {
			from += Day
			continue
		}
		from = end.UnixMicro()
		if after := Offset(from, zone); after != before {
			shifts = append(shifts, Shift{Instant: from, Reading: from + max(before, after), Offset: after})
			before = after
		}
	}
}

// TruncInstant returns the start of the part that holds an instant, as a zone's clocks show it.
func TruncInstant(instant int64, part Part, zone *time.Location) int64 {
	offset := Offset(instant, zone)
	start := Trunc(instant+offset, part)
	if length := part.Length(); 0 < length && length < Day {
		return start - offset
	}
	return Instant(start, zone)
}

// Moment is a reading with the offset of its zone.
type Moment struct{ Reading, Offset int64 }

// At returns an instant as it is written in a zone: the seconds of the offset are dropped, since
// no format can show them.
func At(instant int64, zone *time.Location) Moment {
	offset := Offset(instant, zone) / Minute * Minute
	return Moment{instant + offset, offset}
}

func (m Moment) offsetParts() (sign string, hours, minutes int64) {
	if m.Offset < 0 {
		return "-", -m.Offset / Hour, -m.Offset / Minute % 60
	}
	return "+", m.Offset / Hour, m.Offset / Minute % 60
}
