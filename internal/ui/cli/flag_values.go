package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/pflag"

	"tidemark/internal/bq/civil"
	"tidemark/internal/project/settings"
	"tidemark/internal/ui/display"
	"tidemark/internal/workspace"
)

// parsedValue is a flag whose text is checked as it is read, so that a mistake is wrong usage.
type parsedValue struct {
	form string
	set  func(string) error
}

func (v parsedValue) Type() string          { return v.form }
func (v parsedValue) String() string        { return "" }
func (v parsedValue) Set(text string) error { return v.set(text) }

// parsed returns a flag that hands keep each value that parse accepts.
func parsed[T any](form string, keep func(T), parse func(string) (T, error)) pflag.Value {
	return parsedValue{form, func(text string) error {
		v, err := parse(text)
		if err == nil {
			keep(v)
		}
		return err
	}}
}

func storeIn[T any](into *T) func(T)    { return func(v T) { *into = v } }
func appendTo[T any](list *[]T) func(T) { return func(v T) { *list = append(*list, v) } }

// choice returns a flag that takes one of a few words, in any letter case.
func choice(into *string, words ...string) pflag.Value {
	return parsed(strings.Join(words, "|"), storeIn(into), func(text string) (string, error) {
		text = strings.ToLower(text)
		if !slices.Contains(words, text) {
			return "", fmt.Errorf("want %s", strings.Join(words, " or "))
		}
		return text, nil
	})
}

// atLeast returns a flag that takes a whole number.
func atLeast(least int, into *int) pflag.Value {
	return parsed("int", storeIn(into), func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least {
			return 0, fmt.Errorf("want a whole number, at least %d", least)
		}
		return n, nil
	})
}

func partitionValue(into *string) pflag.Value {
	return parsed("value", storeIn(into), workspace.PartitionValue)
}

// parseSize reads a number of bytes, such as 1000, 1.5GB or 50GiB.
func parseSize(text string) (int64, error) {
	units := map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "pb": 1e15,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40, "pib": 1 << 50,
	}
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	unit, ok := units[strings.ToLower(text[len(digits):])]
	if err != nil || !ok || n < 0 || n*unit >= math.MaxInt64 {
		return 0, errors.New("want a size such as 500MB or 50GiB")
	}
	return int64(n * unit), nil
}

// timestampValue is a flag that holds a moment. With no zone it is in UTC.
type timestampValue struct{ t *time.Time }

func (timestampValue) Type() string { return "timestamp" }

func (v timestampValue) String() string {
	if v.t.IsZero() {
		return ""
	}
	return v.t.Format(time.RFC3339Nano)
}

func (v timestampValue) Set(text string) error {
	if t, ok := civil.ParseClock(text); ok {
		*v.t = t
		return nil
	}
	return errors.New("want a timestamp such as 2024-03-01T09:00:00Z")
}

// varsValue is a flag of the form a=1,b=2. A value may hold further equals signs.
type varsValue struct{ vars *[]settings.Var }

func (varsValue) Type() string   { return "name=value,..." }
func (varsValue) String() string { return "" }

func (v varsValue) Set(text string) error {
	for pair := range strings.SplitSeq(text, ",") {
		name, value, ok := strings.Cut(pair, "=")
		if pair == "" {
			continue
		}
		if !ok || name == "" {
			return fmt.Errorf("%q is not of the form name=value", pair)
		}
		*v.vars = append(*v.vars, settings.Var{Name: name, Value: value})
	}
	return nil
}

func parseDate(text string) (time.Time, error) {
	date, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return date, errors.New("want a date such as 2024-03-01")
	}
	return date, nil
}

// onDemandTariff is BigQuery's list price in the US.
const onDemandTariff display.Tariff = 6.25

func parseTariff(text string) (display.Tariff, error) {
	const highest = 1e9
	if dollars, err := strconv.ParseFloat(text, 64); err == nil && dollars >= 0 && dollars <= highest {
		return display.Tariff(dollars), nil
	}
	return 0, errors.New("want a number of dollars, such as 6.25")
}
