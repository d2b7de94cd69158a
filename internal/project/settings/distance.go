package settings

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"tidemark/internal/project/literal"
)

// Distance is a length of time, or a difference of integers.
type Distance struct {
	Time  time.Duration
	Count int64
}

var (
	durationForm = regexp.MustCompile(`^(\d{1,5}) ?([dh])$`)
	countForm    = regexp.MustCompile(`^\d{1,15}$`)
)

func parseDuration(text string) (time.Duration, bool) {
	m := durationForm.FindStringSubmatch(strings.ToLower(text))
	if m == nil {
		return 0, false
	}
	n, _ := strconv.Atoi(m[1])
	if m[2] == "d" {
		return time.Duration(n) * day, true
	}
	return time.Duration(n) * time.Hour, true
}

// readDuration reads whole days or hours.
func readDuration(r *literal.Reader, f literal.Field) time.Duration {
	d, ok := parseDuration(f.Text)
	if !ok && f.Kind != literal.Undefined {
		r.Errorf(f.At(), "%s must be a number of days or hours, such as 7d or 12h", f.Key)
	}
	return d
}

func readDistance(r *literal.Reader, f literal.Field) Distance {
	if f.Kind == literal.Number {
		f.Text = strconv.FormatFloat(f.Number, 'f', -1, 64)
	}
	if countForm.MatchString(f.Text) {
		n, _ := strconv.ParseInt(f.Text, 10, 64)
		return Distance{Count: n}
	}
	d, ok := parseDuration(f.Text)
	if !ok && f.Kind != literal.Undefined {
		r.Errorf(f.At(), "%s must be days or hours, such as 3d or 12h, or a whole number for partitions of integers",
			f.Key)
	}
	return Distance{Time: d}
}
