package mapping

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

// Whatever the clocks do, the image of a range holds the value at each of its points, and a preimage each point with such a value.
func TestCurvesLoseNoPoint(t *testing.T) {
	// Samoa skipped a day, Lord Howe changes by half an hour, and São Paulo and Havana change at midnight.
	changes := map[string][]string{
		"America/New_York":    {"2024-03-10", "2024-11-03"},
		"Pacific/Apia":        {"2011-12-30"},
		"Australia/Lord_Howe": {"2024-04-07", "2024-10-06"},
		"America/Sao_Paulo":   {"2018-02-18", "2018-11-04"},
		"America/Havana":      {"2024-03-10", "2024-11-03"},
	}
	for name, days := range changes {
		r, zone := rand.New(rand.NewPCG(1, 2)), value.String(name)
		for _, c := range []call{
			{name: "date", input: schema.Timestamp, result: schema.Date, constants: []value.Value{zone}},
			{name: "datetime", input: schema.Timestamp, result: schema.Datetime, constants: []value.Value{zone}},
			{name: "timestamp", input: schema.Datetime, result: schema.Timestamp, constants: []value.Value{zone}},
			{name: "timestamp", input: schema.Date, result: schema.Timestamp, constants: []value.Value{zone}},
			{name: "timestamp_trunc", input: schema.Timestamp, result: schema.Timestamp, constants: []value.Value{value.String("DAY"), zone}},
			{name: "timestamp_trunc", input: schema.Timestamp, result: schema.Timestamp, constants: []value.Value{value.String("HOUR"), zone}},
			{name: "date_add", input: schema.Date, result: schema.Date, constants: []value.Value{value.Int(-1), value.String("MONTH")}},
		} {
			f, ok := c.curve()
			if !ok {
				t.Fatalf("%+v is not a curve", c)
			}
			for range 40 {
				day, _ := time.Parse(time.DateOnly, days[r.IntN(len(days))])
				const step = 10 * 60 * civil.Second
				from := day.UnixMicro() + r.Int64N(400)*step - 200*step
				var points []int64
				for i := range 1 + r.Int64N(30) {
					points = append(points, pointOf(c.input, from+i*step))
				}
				image := f.image(partition.Of(partition.Range{Lo: points[0], Hi: points[len(points)-1] + 1}))
				for _, x := range points {
					if y := partition.Point(f.at(x)); !image.Covers(y) || !f.preimage(y).Covers(partition.Point(x)) {
						t.Fatalf("%+v loses %d: image %v, preimage %v", c, x, image, f.preimage(y))
					}
				}
			}
		}
	}
}

// A preimage is found by bisecting the whole domain, so an overflow at either end would lose rows in the middle.
func TestCurvesRiseOverTheirWholeDomains(t *testing.T) {
	type constants = []value.Value
	calls := []call{
		{name: "$add", input: schema.Int64, result: schema.Int64, constants: constants{value.Int(7)}},
		{name: "$subtract", input: schema.Int64, result: schema.Int64, constants: constants{value.Int(7)}},
		{name: "$multiply", input: schema.Int64, result: schema.Int64, constants: constants{value.Int(86400)}},
		{name: "div", input: schema.Int64, result: schema.Int64, constants: constants{value.Int(3)}},
		{name: "date_from_unix_date", input: schema.Int64, result: schema.Date},
		{name: "timestamp_seconds", input: schema.Int64, result: schema.Timestamp},
		{name: "timestamp_micros", input: schema.Int64, result: schema.Timestamp},
		{name: "unix_date", input: schema.Date, result: schema.Int64},
		{name: "unix_millis", input: schema.Timestamp, result: schema.Int64},
		{name: "$extract", input: schema.Date, result: schema.Int64, constants: constants{value.String("YEAR")}},
		{name: "timestamp_diff", input: schema.Timestamp, result: schema.Int64, constants: constants{value.Timestamp(0), value.String("HOUR")}},
		{name: "timestamp", input: schema.Date, result: schema.Timestamp, constants: constants{value.String("Asia/Tokyo")}},
		{name: "date", input: schema.Timestamp, result: schema.Date, constants: constants{value.String("America/Lima")}},
	}
	for _, part := range []value.String{"WEEK", "MONTH", "QUARTER", "YEAR"} {
		for _, n := range []value.Int{-1500, -1, 1, 1500} {
			calls = append(calls, call{name: "date_add", input: schema.Date, result: schema.Date, constants: constants{n, part}})
		}
		calls = append(calls,
			call{name: "date_trunc", input: schema.Date, result: schema.Date, constants: constants{part}},
			call{name: "last_day", input: schema.Date, result: schema.Date, constants: constants{part}},
			call{name: "date_diff", input: schema.Date, result: schema.Int64, constants: constants{value.Date(9), part}})
	}
	for _, c := range calls {
		f, ok := c.curve()
		if !ok {
			t.Fatalf("%+v is not a curve", c)
		}
		first, last := f.domain()
		points := []int64{first, first + 1, last - 1, last}
		for shift := 1; shift < 63; shift++ {
			points = append(points, first>>shift, last>>shift, first-first>>shift, last-last>>shift)
		}
		slices.Sort(points)
		if !slices.IsSortedFunc(points, func(a, b int64) int { return cmp.Compare(f.at(a), f.at(b)) }) {
			t.Errorf("%+v falls somewhere", c)
		}
	}
}
