package mapping

import (
	"regexp"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/props"
)

// Declared is the map by which the output's value v needs the input's from v - before to v + after. Both are
// integers, or else times that are compared in UTC, and then the distances are in microseconds.
// For a wildcard, the input is the DATE with which a suffix ends.
func Declared(output, input schema.Kind, before, after int64) *Map {
	if output == schema.Int64 {
		return &Map{axis: new(axis).widened(before, after)}
	}
	instants := new(axis).argument(props.Conversion(schema.Datetime, output, time.UTC))
	return &Map{
		axis:     instants.widened(before, after).result(props.Conversion(schema.Datetime, input, time.UTC)),
		spelling: spelling{parse: finalDate},
	}
}

var finalDigits = regexp.MustCompile(`\d{8}$`)

func finalDate(suffix string) (int64, bool) {
	reading, err := civil.ParseFormat("%Y%m%d", finalDigits.FindString(suffix), schema.Date, time.UTC)
	return props.PointOf(schema.Date, reading), err == nil
}
