package warehousetest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/pricing"
)

// failingOnce makes the first job that holds FLAKY fail there, for a reason that the local warehouse never gives.
func failingOnce(reason string) func(http.Handler) http.Handler {
	var failed atomic.Bool
	return func(api http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			with := "1"
			if bytes.Contains(body, []byte("FLAKY")) && !failed.Swap(true) {
				with = "ERROR('flaky')"
			}
			r.Body = io.NopCloser(strings.NewReader(strings.ReplaceAll(string(body), "FLAKY", with)))
			reply := httptest.NewRecorder()
			api.ServeHTTP(reply, r)
			w.WriteHeader(reply.Code)
			_, _ = io.WriteString(w, strings.ReplaceAll(reply.Body.String(), string(warehouse.InvalidQuery), reason))
		})
	}
}

func TestFailedJobIsSentAgainOnlyIfItChangedNothing(t *testing.T) {
	const inTransaction = "BEGIN TRANSACTION; INSERT d.t VALUES (1); INSERT d.t VALUES (FLAKY); COMMIT TRANSACTION"
	for _, c := range []struct{ reason, sql, want string }{
		{"rateLimitExceeded", "INSERT d.t VALUES (FLAKY)", "true (1)"},
		{"backendError", "INSERT d.t VALUES (FLAKY)", "true (1)"},
		{"internalError", "INSERT d.t VALUES (FLAKY)", "true (1)"},
		{"jobInternalError", "INSERT d.t VALUES (FLAKY)", "true (1)"},
		{"internalError", "INSERT d.t VALUES (1); INSERT d.t VALUES (FLAKY)", "false (1)"},
		{"quotaExceeded", "INSERT d.t VALUES (FLAKY)", "false (0)"},
		{"jobRateLimitExceeded", inTransaction, "true (2)"},
		{"backendError", inTransaction, "false (0)"},
		{"jobRateLimitExceeded", "INSERT d.t VALUES (1); INSERT d.t VALUES (FLAKY)", "false (1)"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			t.Parallel()
			w := connect(t, serve(t, failingOnce(c.reason)))
			rows(t, w, "CREATE SCHEMA d; CREATE TABLE d.t (n INT64)")
			_, err := w.Run(t.Context(), warehouse.Job{SQL: c.sql})
			expect(t, fmt.Sprint(err == nil, " ", rows(t, w, "SELECT COUNT(*) FROM d.t")), c.want)
		})
	}
}

// With no location set, BigQuery puts a job where its tables are, and only that location finds it.
func TestLostReplyFindsAJobInARegion(t *testing.T) {
	var lost atomic.Bool
	w := connect(t, serve(t, func(api http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte(`"jobReference":{`),
				[]byte(`"jobReference":{"location":"asia-northeast1",`), 1)))
			if lost.Swap(true) {
				api.ServeHTTP(w, r)
				return
			}
			api.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		})
	}))
	expect(t, rows(t, w, "CREATE SCHEMA d; SELECT @@location"), "(asia-northeast1)")
}

func TestScriptIsPricedStatementByStatement(t *testing.T) {
	var scripts atomic.Int64
	w := pricing.ByStatement(connect(t, serve(t, func(api http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			if bytes.Contains(body, []byte("DECLARE")) {
				scripts.Add(1)
			}
			api.ServeHTTP(w, r)
		})
	})))
	// Each of ten partitions has 16 bytes.
	rows(t, w, `CREATE SCHEMA d; CREATE TABLE d.t PARTITION BY day AS SELECT DATE '2024-01-01' + n AS day, n
		FROM UNNEST(GENERATE_ARRAY(0, 9)) n;
		CREATE TABLE d.u (day DATE, n INT64)`)
	const since, recent = "DECLARE since DATE DEFAULT '2024-01-09'; ", "SELECT * FROM d.t WHERE day >= since"
	cases := map[string]string{
		since + "BEGIN TRANSACTION; INSERT d.u " + recent + "; SET since = since + 1; INSERT d.u " + recent +
			"; COMMIT TRANSACTION": "48 20 false",
		since + "CREATE TEMP TABLE x AS " + recent +
			"; INSERT d.u SELECT * FROM x": "32 10 true",
		since + "CREATE TEMP FUNCTION f(d DATE) AS (d); BEGIN DECLARE k DEFAULT STRUCT(f(since) AS d); " + recent +
			" AND day = k.d; END": "16 10 false",
		since + "IF RAND() < 2 THEN SET since = '2024-01-10'; END IF; " + recent +
			"; SELECT n FROM d.t": "80 10 true",
		since +
			"UPDATE d.t SET n = 1 WHERE day > since; " +
			"ASSERT (SELECT MAX(n) FROM d.t WHERE day > since) > 0": "32 20 false",
		since + "SELECT 1; SET @@time_zone = 'Asia/Tokyo'; " +
			recent: "0 0 true",
		"DECLARE since DEFAULT (SELECT MAX(day) FROM d.t); " +
			recent: "80 10 true",
	}
	for sql, want := range cases {
		price := must(w.Run(t.Context(), warehouse.Job{SQL: sql, DryRun: true}))(t)
		if got := fmt.Sprint(price.BytesProcessed, price.BytesBilled>>20, price.Partial); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
	expect(t, int(scripts.Load()), len(cases))
	expect(t, rows(t, w, "SELECT COUNT(*) FROM d.u"), "(0)")
}
