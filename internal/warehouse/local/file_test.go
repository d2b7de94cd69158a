package local_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local"
	"tidemark/internal/warehouse/local/duck"
)

const writerVariable = "TIDEMARK_TEST_WRITER"

// TestMain lets the test binary act as a second process, which writes until it is killed.
func TestMain(m *testing.M) {
	if path := os.Getenv(writerVariable); path != "" {
		fmt.Fprintln(os.Stderr, writeForever(path))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// writeForever moves a row from one table's partition to the next, and prints each round that it has committed.
func writeForever(path string) error {
	ctx := context.Background()
	w, err := local.Open(ctx, local.Options{Path: path, Project: "demo"})
	for round := 1; err == nil; round++ {
		if _, err = w.Run(ctx, warehouse.Job{SQL: `BEGIN TRANSACTION;
			UPDATE d.t SET day = day + 1, n = n + 1 WHERE TRUE; INSERT d.log SELECT n FROM d.t;
			COMMIT TRANSACTION`}); err == nil {
			fmt.Println(round)
		}
	}
	return err
}

func withWarehouse(t *testing.T, options local.Options, work func(*local.Warehouse)) {
	t.Helper()
	options.Project = "demo"
	w, err := local.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	work(w)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestKillLosesNoCommit(t *testing.T) {
	t.Parallel()
	file := local.Options{Path: filepath.Join(t.TempDir(), "w.duckdb")}
	withWarehouse(t, file, func(w *local.Warehouse) {
		expect(t, w, "CREATE SCHEMA d; CREATE TABLE d.log (n INT64); "+
			"CREATE TABLE d.t PARTITION BY day AS SELECT DATE '2024-01-01' AS day, 0 AS n", "")
	})
	committed := 0
	for attempt := range 3 {
		writer := exec.CommandContext(t.Context(), os.Args[0])
		writer.Env, writer.Stderr = append(os.Environ(), writerVariable+"="+file.Path), os.Stderr
		output, err := writer.StdoutPipe()
		if err := errors.Join(err, writer.Start()); err != nil {
			t.Fatal(err)
		}
		rounds := bufio.NewScanner(output)
		if !rounds.Scan() {
			t.Fatal("the writer did not start")
		}
		if attempt == 0 {
			if _, err := local.Open(t.Context(), file); !warehouse.Is(err, warehouse.ResourceInUse) {
				t.Errorf("a second process got %v", err)
			}
		}
		time.Sleep(time.Duration(attempt) * 17 * time.Millisecond)
		if err := writer.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		for committed++; rounds.Scan(); {
			committed++
		}
		_ = writer.Wait() // it reports the kill
		withWarehouse(t, file, func(w *local.Warehouse) {
			n, _ := strconv.Atoi(ask(t, w, "SELECT n FROM d.t"))
			if n != committed && n != committed+1 { // the last round may not have been reported
				t.Fatalf("%d rounds were committed, and %d are there", committed, n)
			}
			committed = n
			expect(t, w, `SELECT (SELECT COUNT(*) FROM d.log), (SELECT FORMAT_DATE('%Y%m%d', day)
				FROM d.t) = STRING_AGG(partition_id), SUM(total_rows)
				FROM d.INFORMATION_SCHEMA.PARTITIONS WHERE table_name = 't'`, fmt.Sprint(n, " | true | 1"))
		})
	}
}

func TestReadingCreatesNoFile(t *testing.T) {
	file := local.Options{Path: filepath.Join(t.TempDir(), "new", "w.duckdb")}
	withWarehouse(t, file, func(w *local.Warehouse) { expect(t, w, "SELECT 1", "1") })
	if _, err := os.Stat(filepath.Dir(file.Path)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder was made: %v", err)
	}
}

func TestStampsRiseWhenTheClockIsSetBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "w.duckdb")
	at := func(year int) local.Options {
		return local.Options{Path: path, Now: func() time.Time {
			return time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
		}}
	}
	const stamp = "SELECT last_modified_time FROM d.__TABLES__"
	var before string
	withWarehouse(t, at(2030), func(w *local.Warehouse) { before = ask(t, w, counters+stamp) })
	withWarehouse(t, at(2020), func(w *local.Warehouse) {
		expect(t, w, "INSERT d.t VALUES (3, 0); SELECT ("+stamp+") > "+before, "true")
	})
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	for sql, want := range map[string]string{
		"CREATE TABLE tidemark_format AS SELECT 99::BIGINT AS version": "its format is version 99",
		"CREATE TABLE orders (id INTEGER)":                             "not a Tidemark warehouse",
	} {
		path := filepath.Join(t.TempDir(), "w.duckdb")
		db, err := duck.Open(t.Context(), path, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		conn, err := db.Connect(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		_, err = conn.Exec(t.Context(), duck.Statement{SQL: sql})
		if _, reached := conn.Exec(t.Context(), duck.SQL("SELECT * FROM read_text('%s')", os.Args[0])); reached == nil {
			t.Error("DuckDB can read files")
		}
		if err := errors.Join(err, conn.Close(), db.Close()); err != nil {
			t.Fatal(err)
		}
		if _, err := local.Open(t.Context(), local.Options{Path: path}); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
