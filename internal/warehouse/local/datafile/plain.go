package datafile

import (
	"strings"
	"time"

	"tidemark/internal/bq/schema"
)

// isPlain recognizes the usual spellings of valid values, which DuckDB casts just as BigQuery loads them.
// It runs for nearly every cell, and allocates nothing.
func isPlain(text string, kind schema.Kind) bool {
	switch kind {
	case schema.Bool:
		return text == "true" || text == "false"
	case schema.Int64:
		return isPlainNumber(text, 18, 0)
	case schema.Float64:
		return isPlainNumber(text, 30, 30)
	case schema.Numeric:
		return isPlainNumber(text, 28, 9)
	case schema.Date:
		return isPlainDate(text)
	case schema.Time:
		return isPlainClock(text)
	case schema.Timestamp:
		for _, utc := range [...]string{"Z", " UTC", "+00", "+00:00"} {
			if reading, zoned := strings.CutSuffix(text, utc); zoned {
				return isPlainDatetime(reading)
			}
		}
		return isPlainDatetime(text)
	case schema.Datetime:
		return isPlainDatetime(text)
	}
	return false
}

func isPlainNumber(text string, wholeDigits, fractionDigits int) bool {
	whole, fraction, pointed := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return isDigits(whole, wholeDigits) && (whole[0] != '0' || whole == "0") &&
		(!pointed || isDigits(fraction, fractionDigits))
}

// isDigits reports whether text is from one to most digits.
func isDigits(text string, most int) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return text != "" && len(text) <= most
}

// pair reads two digits. Anything else is out of every range.
func pair(text string) int {
	if !isDigits(text[:2], 2) {
		return 10_000
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

func isPlainDate(text string) bool {
	if len(text) != len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return false
	}
	year, month, day := pair(text)*100+pair(text[2:]), pair(text[5:]), pair(text[8:])
	return 1 <= year && year <= 9999 && 1 <= month && month <= 12 && 1 <= day &&
		(day <= 28 || time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() == day)
}

func isPlainClock(text string) bool {
	const n = len(time.TimeOnly)
	return len(text) >= n && text[2] == ':' && text[5] == ':' && pair(text) < 24 && pair(text[3:]) < 60 &&
		pair(text[6:]) < 60 &&
		(len(text) == n || text[n] == '.' && isDigits(text[n+1:], 6))
}

func isPlainDatetime(text string) bool {
	const n = len(time.DateOnly)
	return len(text) > n && isPlainDate(text[:n]) && (text[n] == ' ' || text[n] == 'T') && isPlainClock(text[n+1:])
}
