package datafile

import (
	"os"
	"path/filepath"
	"testing"

	"tidemark/internal/bq/schema"
	"tidemark/internal/warehouse/local/dialect"
	"tidemark/internal/warehouse/local/duck"
)

// parquet returns a file with the rows of a query.
func (h *harness) parquet(query string) string {
	path := filepath.Join(h.folder, "written")
	if _, err := h.conn.Exec(h.Context(),
		duck.SQL("COPY (%s) TO %s (FORMAT parquet, USE_TMP_FILE false)", query, dialect.String(path))); err != nil {
		h.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		h.Fatal(err)
	}
	return string(content)
}

func TestParquet(t *testing.T) {
	of := newHarness(t).parquet
	whole := of("SELECT 1 AS a")
	record := schema.Schema{{Name: "r", Type: schema.StructOf(fields("b:STRING a:FLOAT64 c:DATE[]")...)}}
	check(t, "t.parquet", []example{
		{"numbers", of("SELECT 1::UTINYINT a, 2::UBIGINT b, 0.5::FLOAT c, 1.25::DECIMAL(5,2) d, " +
			"0.123456789012::DECIMAL(20,12) e, true f"), nil,
			"STRUCT<a INT64, b INT64, c FLOAT64, d NUMERIC, e BIGNUMERIC, f BOOL>\n1|2|0.5|1.25|0.123456789012|true"},
		{"times", of("SELECT DATE '2024-01-02' a, TIME '03:04:05' b, TIMESTAMPTZ '2024-01-02 03:00:00+02' c, " +
			"TIMESTAMP_NS '2024-01-02 03:00:00.000001' d"), nil,
			"STRUCT<a DATE, b TIME, c TIMESTAMP, d TIMESTAMP>\n" +
				"2024-01-02|03:04:05|2024-01-02T01:00:00Z|2024-01-02T03:00:00.000001Z"},
		{
			"texts", of(`SELECT '01' a, '\xFF'::BLOB b, '{"b": 1, "a": 2}'::JSON c`), nil,
			"STRUCT<a STRING, b BYTES, c JSON>\n01|/w==|{\"a\":2,\"b\":1}",
		},
		{"nested", of(`SELECT [{'x y': [1], z: {d: DATE '2024-01-02'}}] a, MAP {'k': 1} m`), nil,
			"STRUCT<a ARRAY<STRUCT<`x y` ARRAY<INT64>, z STRUCT<d DATE>>>, m ARRAY<STRUCT<key STRING, " +
				"value INT64>>>\n[([1], (2024-01-02))]|[(k, 1)]"},
		{"gzipped", zipped(whole), nil, "STRUCT<a INT64>\n1"},
		{"by name", of(`SELECT {A: 1, B: 'x'} R UNION ALL SELECT NULL`), record, "(x, 1, NULL)\nNULL"},
		{"unknown", of(`SELECT {a: 1, other: 2} r`), record, `t.parquet: there is no column "r.other"…`},
		{
			"no rounding", of("SELECT 1.5::DOUBLE a"), fields("a:INT64"),
			"t.parquet: column a: the file has FLOAT64, which does not load as INT64",
		},
		{
			"from text", of("SELECT unnest(['2024-01-02', 'soon']) a"), fields("a:DATE"),
			`t.parquet: row 2: column a: "soon" is not a valid DATE…`,
		},
		{
			"too large", of("SELECT 1 file_row_number, 18446744073709551615::UBIGINT a"), nil,
			`t.parquet: row 1: column a: "18446744073709551615" is not a valid INT64…`,
		},
		{
			"too late", of("SELECT TIMESTAMP '10000-01-01' a"), nil,
			`t.parquet: row 1: column a: "10000-01-01 00:00:00" is not a valid TIMESTAMP…`,
		},
		{
			"endless", of("SELECT TIMESTAMP 'infinity' a"), nil,
			`t.parquet: row 1: column a: "infinity" is not a valid TIMESTAMP…`,
		},
		{
			"required", of("SELECT nullif(range, 5000) a FROM range(6000)"), fields("a:INT64!"),
			"t.parquet: row 5001: column a: it is REQUIRED, and has no value",
		},
		{"null element", of("SELECT [{x: 1}, NULL] a"), nil, "t.parquet: row 1: column a: an array cannot hold null"},
		{"lists of lists", of("SELECT [[1]] a"), nil, "t.parquet: column a is a list of lists…"},
		{"cut short", whole[:len(whole)-9], nil, "t.parquet: this is not a whole Parquet file…"},
	})
}
