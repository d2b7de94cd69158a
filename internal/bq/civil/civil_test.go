package civil

import (
	"math/rand/v2"
	"testing"
	"time"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

func datetime(t testing.TB, text string) int64 {
	t.Helper()
	reading, err := Parse(text, schema.Datetime)
	if err != nil {
		t.Fatal(err)
	}
	return reading
}

func zoneNamed(t testing.TB, name string) *time.Location {
	t.Helper()
	zone, err := ParseZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func show(reading int64, err error) string {
	if err != nil {
		return "error"
	}
	return Text(Moment{Reading: reading}, schema.Datetime)
}

func TestParts(t *testing.T) {
	sunday := datetime(t, "2021-01-03 10:20:30.456789")
	for _, test := range []struct {
		part        Part
		number      int64
		first, last string
	}{
		{"WEEK", 1, "2021-01-03", "2021-01-09"},
		{"WEEK_MONDAY", 0, "2020-12-28", "2021-01-03"},
		{"ISOWEEK", 53, "2020-12-28", "2021-01-03"},
		{"QUARTER", 1, "2021-01-01", "2021-03-31"},
		{"ISOYEAR", 2020, "2019-12-30", "2021-01-03"},
	} {
		number, first, last := Extract(sunday, test.part), Trunc(sunday, test.part), LastDay(sunday, test.part)
		if number != test.number || first != datetime(t, test.first) || last != datetime(t, test.last) {
			t.Errorf("%s: got %d, from %s to %s", test.part, number, show(first, nil), show(last, nil))
		}
		if Diff(first, first-1, test.part) != 1 || Diff(last, first, test.part) != 0 {
			t.Errorf("%s: Diff does not count its boundaries", test.part)
		}
	}
}

func TestAdd(t *testing.T) {
	if got, ok := Add(datetime(t, "2020-03-31 1:2:3"), -1, "MONTH"); !ok || show(got, nil) != "2020-02-29 01:02:03" {
		t.Errorf("a month before March 31 is %s", show(got, nil))
	}
	for _, n := range []int64{1 << 62, -1 << 63, 8000} {
		if _, ok := Add(datetime(t, "2020-01-01"), n, "YEAR"); ok {
			t.Errorf("adding %d years did not overflow", n)
		}
	}
}

func TestParseTimestamp(t *testing.T) {
	for text, want := range map[string]string{
		"2020-3-8 2:30:00":                    "2020-03-08 10:30:00", // skipped
		"2020-11-01 01:30:00":                 "2020-11-01 08:30:00", // repeated
		"2048-12-31 12:00:00":                 "2048-12-31 20:00:00",
		"2020-01-01T00:00:00.5z":              "2020-01-01 00:00:00.500",
		"2020-01-01 00:00:00-5:30":            "2020-01-01 05:30:00",
		"2020-01-01 09:00:00 Asia/Tokyo":      "2020-01-01 00:00:00",
		"2020-01-01 00:00:00 UTC+1":           "2019-12-31 23:00:00",
		"2020-01-01 00:00:00 +01":             "error",
		"2020-01-01 00:00:00+14:01":           "error",
		"2020-01-01 00:00":                    "error",
		"2020-01-01 00:00:00.1234567":         "error",
		"2021-02-29":                          "error",
		"9999-12-31 23:00:00":                 "error",
		"2020-01-01 00:00:00 Local":           "error",
		"2020-01-01 00:00:00 ../zoneinfo/UTC": "error",
	} {
		instant, _, err := ParseTimestamp(text, zoneNamed(t, "America/Los_Angeles"))
		if got := show(instant, err); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestFormat(t *testing.T) {
	m := At(datetime(t, "2021-01-02 23:04:05.25"), zoneNamed(t, "Asia/Kolkata"))
	for format, want := range map[string]string{
		"%c":                  "Sun Jan  3 04:34:05 2021",
		"%G-%V-%u %U %W %j":   "2020-53-7 01 00 003",
		"%E*S %E3S %E0S":      "05.25 05.250 05",
		"%z %Ez %Z %s":        "+0530 +05:30 UTC+0530 1609628645",
		"%-d %^b %l%P %Q %%%": "3 JAN  4am 1 %%",
	} {
		if got := Format(format, m, schema.Timestamp); got != want {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
	}
	if got := Format("%F %H", m, schema.Date); got != "2021-01-03 %H" {
		t.Errorf("a date shows %q", got)
	}
}

func TestParseFormat(t *testing.T) {
	for _, test := range [][3]string{
		{"%Y%m%d", "20240229", "2024-02-29 00:00:00"},
		{"%Y%m%d", "20230229", "error"},
		{"%b %e, %y %I:%M %p", " dec  5, 69 12:01 am ", "1969-12-05 00:01:00"},
		{"%FT%H:%M:%E*S%Ez", "2020-01-01T00:00:00.1234567-01:30", "2020-01-01 01:30:00.123456"},
		{"%Y-%j", "2020-366", "2020-12-31 00:00:00"},
		{"%Y-%j", "2021-366", "error"},
		{"%G-W%V-%u", "2020-W53-7", "2021-01-03 00:00:00"},
		{"%Y %U", "2021 00", "2020-12-27 00:00:00"},
		{"%s", "-1", "1969-12-31 23:59:59"},
		{"%F", "2020-01-01x", "error"},
		{"%F %T", "2020-01-01", "error"},
	} {
		if got := show(ParseFormat(test[0], test[1], schema.Timestamp, time.UTC)); got != test[2] {
			t.Errorf("%q by %q: got %s, want %s", test[1], test[0], got, test[2])
		}
	}
}

func TestFormatsReadWhatTheyWrite(t *testing.T) {
	const format, model = "%E4Y-%b-%d %I:%M:%E6S %p %Ez", `YYYY Month DD"T"HH12:MI:SS.FF6 P.M.TZH:TZM`
	random, zone := rand.New(rand.NewPCG(1, 2)), zoneNamed(t, "America/St_Johns")
	for range 500 {
		instant := value.MinMicros + random.Int64N(value.MaxMicros-value.MinMicros)
		m := At(instant, zone)
		written, _ := FormatModel(model, m, schema.Timestamp)
		byModel, _ := ParseModel(model, written, schema.Timestamp, time.UTC, 0)
		byFormat, _ := ParseFormat(format, Format(format, m, schema.Timestamp), schema.Timestamp, time.UTC)
		byCast, _, _ := ParseTimestamp(Text(m, schema.Timestamp), time.UTC)
		if byModel != instant || byFormat != instant || byCast != instant {
			t.Fatalf("%s came back as %d, %d and %d, not %d", written, byModel, byFormat, byCast, instant)
		}
	}
}

func TestParseModel(t *testing.T) {
	for _, test := range [][3]string{
		{"RR-MM", "70-2", "1970-02-01 00:00:00"},
		{"YY", "70", "2070-06-01 00:00:00"},
		{"YYYYMMDD SSSSS", "20200102 3723", "2020-01-02 01:02:03"},
		{"HH:MI", "01:02", "error"},
		{"YYYY YY", "2020 20", "error"},
		{"YYYY TZH", "2020 +01", "error"},
	} {
		got := show(ParseModel(test[0], test[1], schema.Datetime, time.UTC, datetime(t, "2024-06-15")))
		if got != test[2] {
			t.Errorf("%q by %q: got %s, want %s", test[1], test[0], got, test[2])
		}
	}
}

func TestParseInterval(t *testing.T) {
	for text, want := range map[string]string{
		"-1-2 3 -4:5:6.7":  "P-1Y-2M3DT-4H-5M-6.7S",
		"1-2":              "P1Y2M",
		"2 3 4":            "P2M3DT4H",
		"3 4:5":            "P3DT4H5M",
		"0:0:0":            "P0Y",
		"P1W-2DT1M0,5S":    "P5DT1M0.5S",
		"1 2":              "error",
		"4:5":              "error",
		"10001-0":          "error",
		"P1.5D":            "error",
		"1-2 3 4:5:6 more": "error",
	} {
		got := "error"
		if v, err := ParseInterval(text); err == nil {
			got = ISODuration(v.(value.Interval))
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzFormats(f *testing.F) {
	f.Add("%Y-%m-%d %E*S%Ez", "2020-01-01 05.5+01:00")
	f.Add(`YYYY"x"MON FF3 TZH`, "1-2 3 4:5:6")
	f.Fuzz(func(t *testing.T, format, text string) {
		Format(format, Moment{}, schema.Timestamp)
		_, _ = FormatModel(format, Moment{}, schema.Timestamp)
		_, _ = ParseInterval(text)
		byFormat, _ := ParseFormat(format, text, schema.Timestamp, time.UTC)
		byModel, _ := ParseModel(format, text, schema.Timestamp, time.UTC, 0)
		byCast, _, _ := ParseTimestamp(text, time.UTC)
		if !Valid(byFormat) || !Valid(byModel) || !Valid(byCast) {
			t.Error("a result is outside the calendar")
		}
	})
}
