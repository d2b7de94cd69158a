package local_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"tidemark/internal/bq/schema"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local"
)

// ask runs a script and returns its rows, or its error, as text.
func ask(t testing.TB, w warehouse.Warehouse, sql string) string {
	t.Helper()
	var result warehouse.Result
	if _, err := w.Run(t.Context(), warehouse.Job{SQL: sql, Output: &result}); err != nil {
		return "error: " + err.Error()
	}
	rows := make([]string, len(result.Rows))
	for i, row := range result.Rows {
		rows[i] = rowText(row)
	}
	return strings.Join(rows, "\n")
}

func expect(t testing.TB, w warehouse.Warehouse, sql, want string) {
	t.Helper()
	if got := ask(t, w, sql); got != want && (!strings.HasPrefix(want, "error") || !strings.HasPrefix(got, want)) {
		t.Errorf("%s\ngot  %s\nwant %s", sql, got, want)
	}
}

const counters = `CREATE SCHEMA d; CREATE TABLE d.t AS SELECT id, 0 AS n FROM UNNEST([1, 2]) id;`

// paused is a script that has stopped at the first row of its result, with its transaction open.
type paused struct {
	warehouse.Result
	reached, resume chan struct{}
	done            chan error
}

func (p *paused) Begin(schema.Schema) error {
	close(p.reached)
	<-p.resume
	return nil
}

func pause(t *testing.T, w warehouse.Warehouse, sql string) *paused {
	p := &paused{reached: make(chan struct{}), resume: make(chan struct{}), done: make(chan error, 1)}
	go func() {
		_, err := w.Run(t.Context(), warehouse.Job{SQL: sql, Output: p})
		p.done <- err
	}()
	select {
	case <-p.reached:
	case err := <-p.done:
		t.Fatalf("the script did not pause: %v", err)
	}
	return p
}

func (p *paused) finish(t *testing.T) {
	close(p.resume)
	if err := <-p.done; err != nil {
		t.Error(err)
	}
}

func TestOpenTransactionIsUnseenAndCancelsAnother(t *testing.T) {
	w := open(t, local.Options{Path: local.InMemory})
	expect(t, w, counters, "")
	first := pause(t, w, "BEGIN TRANSACTION; UPDATE d.t SET n = 1 WHERE id = 1; SELECT 1")
	expect(t, w, "SELECT SUM(n) FROM d.t", "0")
	// The rows differ, so DuckDB alone would let both through.
	expect(t, w, "BEGIN TRANSACTION; DELETE d.t WHERE id = 2; COMMIT TRANSACTION",
		"error: Transaction is aborted due to concurrent update against table demo:d.t")
	expect(t, w, "BEGIN TRANSACTION; INSERT d.t VALUES (3, 0); COMMIT TRANSACTION", "")

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := w.Run(ctx, warehouse.Job{SQL: "DELETE d.t WHERE id = 2"}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("plain DML must wait its turn, but ended with %v", err)
	}
	first.finish(t)
	expect(t, w, "DELETE d.t WHERE id = 2; SELECT COUNT(*), SUM(n) FROM d.t", "2 | 0")
}

func TestStatementThatFoundNoRowsBlocksNoOne(t *testing.T) {
	w := open(t, local.Options{Path: local.InMemory})
	expect(t, w, counters, "")
	first := pause(t, w, "BEGIN TRANSACTION; DELETE d.t WHERE id = 9; SELECT 1")
	expect(t, w, "BEGIN TRANSACTION; DELETE d.t WHERE id = 2; COMMIT TRANSACTION", "")
	first.finish(t)
}

func TestNoWriteIsLost(t *testing.T) {
	w := open(t, local.Options{Path: local.InMemory})
	expect(t, w, counters, "")
	const writers, rounds = 4, 10 // enough entries for the log of sizes to be compacted
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			for range rounds {
				expect(t, w, "CREATE SCHEMA IF NOT EXISTS e; UPDATE d.t SET n = n + 1 WHERE id = 1; "+
					"INSERT d.t VALUES (3, 0)", "")
			}
		})
	}
	all.Wait()
	rows := 2 + writers*rounds
	expect(t, w, "SELECT SUM(n), COUNT(*), ANY_VALUE(row_count), ANY_VALUE(size_bytes) FROM d.t, d.__TABLES__",
		fmt.Sprint(writers*rounds, " | ", rows, " | ", rows, " | ", 16*rows))
}

func TestCancellingRollsBack(t *testing.T) {
	w := open(t, local.Options{Path: local.InMemory})
	expect(t, w, counters, "")
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := w.Run(ctx, warehouse.Job{SQL: `BEGIN TRANSACTION; DELETE d.t WHERE TRUE;
		SELECT COUNTIF(a + b = 7) FROM UNNEST(GENERATE_ARRAY(1, 1000000)) a, UNNEST(GENERATE_ARRAY(1, 1000000)) b;
		COMMIT TRANSACTION`})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	expect(t, w, "UPDATE d.t SET n = 1 WHERE TRUE; SELECT SUM(n) FROM d.t", "2")
}

// A transaction must not write to the table of its snapshot once another has taken that table's place.
func TestTransactionIsCancelledByAnEarlierChange(t *testing.T) {
	for _, change := range []string{
		"UPDATE d.t SET n = 5 WHERE id = 2", "CREATE OR REPLACE TABLE d.t AS SELECT 1 AS id, 5 AS n",
		"ALTER TABLE d.t ADD COLUMN x INT64; UPDATE d.t SET n = 5 WHERE id = 2",
	} {
		for _, write := range []string{"UPDATE d.t SET n = 1 WHERE id = 1", "INSERT d.t (id, n) VALUES (3, 1)"} {
			w := open(t, local.Options{Path: local.InMemory})
			expect(t, w, counters, "")
			_, err := w.RunJob(t.Context(), local.Job{
				Job: warehouse.Job{SQL: "BEGIN TRANSACTION; SELECT 1; " + write + "; COMMIT TRANSACTION"},
				Observe: func(s local.Statement) {
					if s.Type == "SELECT" {
						expect(t, w, change, "")
					}
				},
			})
			if appendsBeside := write[0] == 'I' && change[0] == 'U'; appendsBeside && err == nil {
				expect(t, w, "SELECT SUM(n) FROM d.t", "6")
			} else if appendsBeside || err == nil || !strings.Contains(err.Error(), "concurrent update") {
				t.Errorf("%s after %s: got %v", write, change, err)
			}
		}
	}
}

// Each session holds the unsaved history. If that held sessions in turn, a busy server would never free one.
func TestHistoryDoesNotKeepSessionsAlive(t *testing.T) {
	w := open(t, local.Options{Path: local.InMemory})
	ask(t, w, "CREATE SCHEMA d; CREATE TABLE d.t (n INT64)")
	insert := func() weak.Pointer[local.Statement] {
		seen := new(local.Statement)
		job := local.Job{
			Job: warehouse.Job{SQL: "INSERT d.t VALUES (1)"}, Observe: func(s local.Statement) { *seen = s },
		}
		if _, err := w.RunJob(t.Context(), job); err != nil {
			t.Fatal(err)
		}
		return weak.Make(seen)
	}
	seen := insert()
	runtime.GC()
	if seen.Value() != nil {
		t.Error("the warehouse still holds the observer of a job that has ended")
	}
}
