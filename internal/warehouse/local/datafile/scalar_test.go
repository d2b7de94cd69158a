package datafile

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

func TestScalars(t *testing.T) {
	const refused = ""
	h := newHarness(t)
	for kind, spellings := range map[schema.Kind]map[string]string{
		schema.Bool: {"Yes": "true", "0": "false", "2": refused},
		schema.Int64: {
			"007": "7", "-0": "0", "-9223372036854775808": "-9223372036854775808", "9223372036854775808": refused,
			"1.0": refused, "1e3": refused, "1_0": refused,
		},
		schema.Float64: {
			"1e3": "1000", "-0.5": "-0.5", "1e-30": "1e-30", "-inf": "-Infinity", "NaN": "NaN", "1e999": refused,
			"0x10": refused, "1,5": refused,
		},
		schema.Numeric:    {"1.5e2": "150", "0.1234567890": "0.123456789", "0.1234567891": refused, "1e29": refused},
		schema.BigNumeric: {"1e30": "1" + strings.Repeat("0", 30), "1e39": refused},
		schema.Bytes:      {"AP9c": "AP9c", "a b": refused},
		schema.Date: {
			"0001-1-1": "0001-01-01", "2024/02/29": "2024-02-29", "2023-02-29": refused, "0000-01-01": refused,
			"infinity": refused, "2024-01-01 10:00:00": refused,
		},
		schema.Time:     {"9:30": "09:30:00", "24:00:00": refused},
		schema.Datetime: {"2024-01-02 03:04": "2024-01-02T03:04:00", "2024-01-02T03:04:05Z": refused},
		schema.Timestamp: {
			"2024-01-02 03:04:05+02:00": "2024-01-02T01:04:05Z", "2024/01/02 03:04 UTC": "2024-01-02T03:04:00Z",
			"1.7040672E9":             "2024-01-01T00:00:00Z",
			"2024-01-02 03:04:05 UTC": "2024-01-02T03:04:05Z", "2024-01-02 03:04:05.5+00": "2024-01-02T03:04:05.500Z",
			"2024-01-02T03:04:05+00:00": "2024-01-02T03:04:05Z",
			"1704067200000000":          refused, "2024-01-02 03:04:05.1234567": refused,
		},
		schema.Interval: {"1-2 3 4:5:6": "1-2 3 4:5:6", "3 days": refused},
	} {
		for text, want := range spellings {
			if want == refused {
				want = fmt.Sprintf("t.json:1: column v: %q is not a valid %s: write …", text, kind)
			}
			h.expect(text, h.read(h.write("t.json", fmt.Sprintf(`{"v":%q}`, text)), fields("v:"+string(kind))), want)
		}
	}
}

func TestLimits(t *testing.T) {
	columns := fields("s:STRING n:NUMERIC")
	columns[0].Limits.MaxLength, columns[1].Limits = 2, schema.Limits{Precision: 3, Scale: 1}
	check(t, "t.csv", []example{
		{"within", "s,n\n日本,99.9\n", columns, "日本|99.9"},
		{"long", "s,n\nabc,1\n", columns, "t.csv:2: column s: STRING(2) cannot hold a value of length 3"},
		{"large once rounded", "s,n\na,-99.95\n", columns, "t.csv:2: column n: NUMERIC(3, 1) cannot hold -99.95"},
	})
}

// DuckDB casts plain spellings unchecked, so it must agree with Go on every one.
func TestPlainSpellingsLoadAsParsed(t *testing.T) {
	h, random := newHarness(t), rand.New(rand.NewPCG(1, 2))
	for kind, pattern := range map[schema.Kind]string{
		schema.Int64: "-##################", schema.Float64: "#########.############",
		schema.Numeric: "-############################.#########",
		schema.Date:    "####-0#-##", schema.Time: "##:##:##.###", schema.Timestamp: "####-1#-##T##:##:##.######Z",
	} {
		var texts, want []string
		for len(texts) < 500 {
			text := strings.Map(func(r rune) rune {
				if r == '#' {
					return '0' + random.Int32N(10)
				}
				return r
			}, pattern)
			if v, err := parseScalar(text, kind.Type()); err != nil && isPlain(text, kind) {
				t.Fatalf("%s is plain, and parsing gives %v", text, err)
			} else if err == nil {
				texts, want = append(texts, text), append(want, value.Text(v))
			}
		}
		h.expect(string(kind), h.read(h.write("t.csv", "v\n"+strings.Join(texts, "\n")), fields("v:"+string(kind))),
			strings.Join(want, "\n"))
	}
}
