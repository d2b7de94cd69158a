package civil

import (
	"strings"
	"time"
)

// ParseClock reads a moment as people type it: a date, perhaps with a time and an offset. With no offset it is in UTC.
func ParseClock(text string) (time.Time, bool) {
	text = strings.Replace(strings.TrimSuffix(text, " UTC"), " ", "T", 1)
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
	} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}
