package javascript

import (
	"context"
	"errors"
	"math/big"
	"strings"
	"sync"
	"testing"
	"time"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
)

func callOnce(ctx context.Context, f *Function, arg value.Value) (value.Value, error) {
	results, err := f.CallEach(ctx, [][]value.Value{{arg}})
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

func TestCall(t *testing.T) {
	text, number := schema.String.Type(), schema.Int64.Type()
	const deepObject = "for (var i = 0; i < 2e4; i++) x = {x}; return x"
	pair := schema.StructOf(schema.Field{Name: "n", Type: number}, schema.Field{
		Name: "tags", Type: schema.ArrayOf(text),
	})
	for _, test := range []struct {
		body   string
		arg    value.Value
		in     schema.Type
		result schema.Type
		want   string
	}{
		{"return typeof x + x", value.Int(7), number, text, "string7"},
		{"return x * 2", value.Int(7), number, number, "14"},
		{"return typeof x", value.Decimal{Rat: big.NewRat(1, 2)}, schema.Numeric.Type(), text, "string"},
		{"return x", value.Bytes("\xff"), schema.Bytes.Type(), text, "/w=="},
		{
			"x.setUTCDate(32); return x", value.Date(0), schema.Date.Type(), schema.Timestamp.Type(),
			"1970-02-01T00:00:00Z",
		},
		{"return new Date()", nil, text, schema.Date.Type(), "1970-01-03"},
		{
			"return {b: x.a, a: [1.5]}", value.JSON(`{"a":1}`), schema.JSON.Type(), schema.JSON.Type(),
			`{"a":[1.5],"b":1}`,
		},
		{
			"return {tags: x.tags.concat(null)}", value.Struct{nil, value.Array{value.String("a")}}, pair, pair,
			"(NULL, [a, NULL])",
		},
		{"return 'abc'", nil, text, number, "Failed to coerce"},
		{"throw new Error('no good')", nil, text, text, "Error: no good"},
		{"return {toString() { throw 'late' }}", nil, text, text, "late"},
		{"var a = {}; a.a = a; return a", nil, text, schema.JSON.Type(), "TypeError"},
		{"function f() { f() } f()", nil, text, text, "RangeError"},
		{"for (;;) {}", nil, text, text, "User-defined function timed out"},
		{"throw {toString() { throw 1 }}", nil, text, text, "an exception was thrown"},
		{"return JSON.parse('['.repeat(1e6))", nil, text, text, "RangeError: JSON.parse: too deeply nested"},
		{deepObject, nil, text, schema.JSON.Type(), "RangeError: JSON.stringify: too deeply nested"},
		{deepObject, nil, text, schema.Date.Type(), "Failed to coerce"},
		{"return 1\n//# sourceMappingURL=missing.map", nil, text, number, "1"},
	} {
		f, err := Compile(schema.Schema{{Name: "x", Type: test.in}}, test.result, test.body, time.Unix(2*86_400, 0))
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(test.want, "timed out") {
			f.timeLimit = time.Millisecond
		}
		v, err := callOnce(t.Context(), f, test.arg)
		if err != nil && !strings.HasPrefix(err.Error(), test.want) || err == nil && value.Text(v) != test.want {
			t.Errorf("%s: got %s and %v, want %s", test.body, value.Text(v), err, test.want)
		}
	}
}

func TestEndlessCodeEndsWithItsContext(t *testing.T) {
	for _, body := range []string{
		"for (;;) {}",
		"for (;;) try { for (;;) {} } catch (e) {} finally { continue }",
		"}); for (;;) {} (function () {",
		"return {toString() { for (;;) {} }}",
		"throw {toString() { for (;;) {} }}",
		`return /^(a+)+\1$/.test('a'.repeat(60) + 'b')`,
	} {
		f, err := Compile(schema.Schema{{Name: "x", Type: schema.Bool.Type()}}, schema.String.Type(), body, time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := callOnce(ctx, f, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", body, err)
		}
		cancel()
	}
}

func TestThreadsDoNotShareAMachine(t *testing.T) {
	number := schema.Float64.Type()
	f, err := Compile(schema.Schema{{Name: "x", Type: number}}, number,
		"shared = x; for (var i = 0; i < 100; i++) {} return shared", time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	var threads sync.WaitGroup
	for thread := range 4 {
		threads.Go(func() {
			for range 100 {
				if got, err := callOnce(t.Context(), f, value.Float(thread)); got != value.Float(thread) {
					t.Errorf("thread %d got %v and %v", thread, got, err)
				}
			}
		})
	}
	threads.Wait()
}

func TestDeepCodeIsRefused(t *testing.T) {
	_, err := Compile(nil, schema.Float64.Type(), "return "+strings.Repeat("(", 1_000_000), time.Time{})
	if err == nil || !strings.Contains(err.Error(), "too deeply nested") {
		t.Errorf("got %v", err)
	}
}

func TestLocalTimeIsUTC(t *testing.T) {
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	time.Local = time.FixedZone("JST", 9*3600)
	const midnight = "2024-01-02T00:00:00.000Z"
	for expression, want := range map[string]string{
		"[x.getHours(), x.getDay(), x.getTimezoneOffset(), x instanceof Date]": "0,4,0,true",
		"x":                                    "Thu Jan 01 1970 00:00:00 GMT+0000 (Coordinated Universal Time)",
		"x.setHours(1)":                        "3600000",
		"new Date(2024, 0, 2).toISOString()":   midnight,
		"new Date('2024-01-02').toISOString()": midnight,
		"new Date('2024-01-02T00:00').toISOString()":                      midnight,
		"new Date('2024-01-02 00:00:00').toISOString()":                   midnight,
		"new Date('2024/01/02').toISOString()":                            midnight,
		"new Date('Jan 2, 2024').toISOString()":                           midnight,
		"new Date('2024-01-02 00:00:00 UTC').toISOString()":               midnight,
		"new Date('2024-01-02T00:00:00.000Z').toISOString()":              midnight,
		"new Date(Date.parse('2024-01-02T03:00:00+03:00')).toISOString()": midnight,
		"new Date('never')":                                               "Invalid Date",
	} {
		f, err := Compile(schema.Schema{{Name: "x", Type: schema.Date.Type()}}, schema.String.Type(), "return String("+
			expression+")", time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := callOnce(t.Context(), f, value.Date(0)); got != value.String(want) {
			t.Errorf("%s: got %v and %v, want %s", expression, got, err, want)
		}
	}
}
