package local_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tidemark/internal/warehouse/local"
	"tidemark/internal/warehouse/local/dialect"
	"tidemark/internal/warehouse/local/duck"
)

// BenchmarkLoad loads a million rows with no schema, and reports the time as a multiple of
// DuckDB's own unchecked import.
func BenchmarkLoad(b *testing.B) {
	folder := b.TempDir()
	peer, err := duck.Open(b.Context(), filepath.Join(folder, "peer.duckdb"), folder)
	if err != nil {
		b.Fatal(err)
	}
	conn, err := peer.Connect(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		if err := errors.Join(conn.Close(), peer.Close()); err != nil {
			b.Error(err)
		}
	})
	exec := func(b *testing.B, sql string) {
		if _, err := conn.Exec(b.Context(), duck.Statement{SQL: sql}); err != nil {
			b.Fatal(err)
		}
	}
	const rows = `SELECT i AS id, 'customer ' || i % 9973 AS name, lpad((i % 99999)::VARCHAR, 5, '0') AS postcode,
		i % 10000 / 100 AS amount,
		i / 7 AS ratio, i % 2 = 0 AS paid, DATE '2024-01-01' + (i % 365)::INTEGER AS day,
			TIMESTAMP '2024-01-01' + to_seconds(i) AS seen
		FROM range(1000000) AS numbers(i)`
	for _, format := range []string{"CSV", "JSON", "Parquet"} {
		b.Run(format, func(b *testing.B) {
			load := loadOf(b, "", "")
			load.Path = filepath.Join(folder, "rows."+strings.ToLower(format))
			exec(b, fmt.Sprintf("COPY (%s) TO %s (USE_TMP_FILE false)", rows, dialect.String(load.Path)))
			var ours, theirs time.Duration
			for b.Loop() {
				w, began := open(b, local.Options{Path: filepath.Join(b.TempDir(), "w.duckdb")}), time.Now()
				if _, err := w.Load(b.Context(), load); err != nil {
					b.Fatal(err)
				}
				ours, began = ours+time.Since(began), time.Now()
				exec(b, "CREATE OR REPLACE TABLE t AS FROM "+dialect.String(load.Path))
				theirs += time.Since(began)
			}
			b.ReportMetric(ours.Seconds()/float64(b.N), "s/load")
			b.ReportMetric(ours.Seconds()/theirs.Seconds(), "×DuckDB")
		})
	}
}
