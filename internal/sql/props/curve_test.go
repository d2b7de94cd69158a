package props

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

// Whatever the clocks do, the image of a range holds the value at each of its points, and a preimage each point
// with such a value.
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
		for _, c := range []Call{
			{Name: "date", Input: schema.Timestamp, Result: schema.Date, Constants: []value.Value{zone}},
			{Name: "datetime", Input: schema.Timestamp, Result: schema.Datetime, Constants: []value.Value{zone}},
			{Name: "timestamp", Input: schema.Datetime, Result: schema.Timestamp, Constants: []value.Value{zone}},
			{Name: "timestamp", Input: schema.Date, Result: schema.Timestamp, Constants: []value.Value{zone}},
			{Name: "timestamp_trunc", Input: schema.Timestamp, Result: schema.Timestamp,
				Constants: []value.Value{value.String("DAY"), zone}},
			{Name: "timestamp_trunc", Input: schema.Timestamp, Result: schema.Timestamp,
				Constants: []value.Value{value.String("HOUR"), zone}},
			{Name: "date_add", Input: schema.Date, Result: schema.Date,
				Constants: []value.Value{value.Int(-1), value.String("MONTH")}},
		} {
			f, ok := c.Curve()
			if !ok {
				t.Fatalf("%+v is not a curve", c)
			}
			for range 40 {
				day, _ := time.Parse(time.DateOnly, days[r.IntN(len(days))])
				const step = 10 * 60 * civil.Second
				from := day.UnixMicro() + r.Int64N(400)*step - 200*step
				var points []int64
				for i := range 1 + r.Int64N(30) {
					points = append(points, PointOf(c.Input, from+i*step))
				}
				image := f.Image(partition.Of(partition.Range{Lo: points[0], Hi: points[len(points)-1] + 1}))
				for _, x := range points {
					if y := partition.Point(f.at(x)); !image.Covers(y) || !f.Preimage(y).Covers(partition.Point(x)) {
						t.Fatalf("%+v loses %d: image %v, preimage %v", c, x, image, f.Preimage(y))
					}
				}
			}
		}
	}
}

// A preimage is found by bisecting the whole domain, so an overflow at either end would lose rows in the middle.
func TestCurvesRiseOverTheirWholeDomains(t *testing.T) {
	type constants = []value.Value
	calls := []Call{
		{Name: "$add", Input: schema.Int64, Result: schema.Int64, Constants: constants{value.Int(7)}},
		{Name: "$subtract", Input: schema.Int64, Result: schema.Int64, Constants: constants{value.Int(7)}},
		{Name: "$multiply", Input: schema.Int64, Result: schema.Int64, Constants: constants{value.Int(86400)}},
		{Name: "div", Input: schema.Int64, Result: schema.Int64, Constants: constants{value.Int(3)}},
		{Name: "date_from_unix_date", Input: schema.Int64, Result: schema.Date},
		{Name: "timestamp_seconds", Input: schema.Int64, Result: schema.Timestamp},
		{Name: "timestamp_micros", Input: schema.Int64, Result: schema.Timestamp},
		{Name: "unix_date", Input: schema.Date, Result: schema.Int64},
		{Name: "unix_millis", Input: schema.Timestamp, Result: schema.Int64},
		{Name: "$extract", Input: schema.Date, Result: schema.Int64, Constants: constants{value.String("YEAR")}},
		{Name: "timestamp_diff", Input: schema.Timestamp, Result: schema.Int64,
			Constants: constants{value.Timestamp(0), value.String("HOUR")}},
		{Name: "timestamp", Input: schema.Date, Result: schema.Timestamp,
			Constants: constants{value.String("Asia/Tokyo")}},
		{Name: "date", Input: schema.Timestamp, Result: schema.Date,
			Constants: constants{value.String("America/Lima")}},
	}
	for _, part := range []value.String{"WEEK", "MONTH", "QUARTER", "YEAR"} {
		for _, n := range []value.Int{-1500, -1, 1, 1500} {
			calls = append(calls,
				Call{Name: "date_add", Input: schema.Date, Result: schema.Date, Constants: constants{n, part}})
		}
		calls = append(calls,
			Call{Name: "date_trunc", Input: schema.Date, Result: schema.Date, Constants: constants{part}},
			Call{Name: "last_day", Input: schema.Date, Result: schema.Date, Constants: constants{part}},
			Call{Name: "date_diff", Input: schema.Date, Result: schema.Int64,
				Constants: constants{value.Date(9), part}})
	}
	for _, c := range calls {
		f, ok := c.Curve()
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

func TestSolveSaysWhenItIsExact(t *testing.T) {
	instant := func(text string) int64 {
		at, err := time.Parse(time.RFC3339, text)
		if err != nil {
			t.Fatal(err)
		}
		return at.UnixMicro()
	}
	zone, err := civil.ParseZone("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	reading := Conversion(schema.Timestamp, schema.Datetime, zone)
	for _, c := range []struct {
		from, want string
		exact      bool
	}{
		{"2024-07-01T01:30:00Z", "2024-07-01T05:30:00Z", true},
		{"2024-11-03T01:30:00Z", "2024-11-03T05:30:00Z", false}, // the clocks show this time twice
	} {
		got, exact := reading.Solve(partition.Range{Lo: instant(c.from), Hi: partition.Max})
		if want := (partition.Range{Lo: instant(c.want), Hi: partition.Max}); got != want || exact != c.exact {
			t.Errorf("from %s: got %v, %t; want %v, %t", c.from, got, exact, want, c.exact)
		}
	}
}

func TestWhatIsNoCurve(t *testing.T) {
	type constants = []value.Value
	months := constants{value.Int(1), value.String("MONTH")}
	for _, c := range []Call{
		{Name: "$extract", Input: schema.Date, Result: schema.Int64, Constants: months[1:]},
		{Name: "datetime_add", Input: schema.Datetime, Result: schema.Datetime, Constants: months},
		{Name: "$multiply", Input: schema.Int64, Result: schema.Int64, Constants: constants{value.Int(-1)}},
		{Name: "$subtract", Input: schema.Int64, Result: schema.Int64, Position: 1, Constants: months[:1]},
		{Name: "date", Input: schema.Timestamp, Result: schema.Date}, // in a zone that is not known
	} {
		if _, ok := c.Curve(); ok {
			t.Errorf("%+v is a curve", c)
		}
	}
}
