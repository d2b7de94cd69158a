package main

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	_ "github.com/duckdb/duckdb-go/v2" // the peer's driver
	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local"
	"tidemark/internal/warehouse/local/duck"
)

// The engines. Each runs in a process of its own, so that its memory can be told apart.
const (
	tidemark = "tidemark"
	peer     = "duckdb"
)

// reply is an engine's answer to one script.
type reply struct {
	Result    int64
	Wall, CPU time.Duration
	PeakBytes int64 // so far
}

// serve runs the scripts that arrive on standard input.
func serve(ctx context.Context, kind, path string) (err error) {
	run, closer, err := connect(ctx, kind, path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closer.Close()) }()
	for requests := json.NewDecoder(os.Stdin); requests.More(); {
		var script string
		if err := requests.Decode(&script); err != nil {
			return err
		}
		started, before := time.Now(), usage()
		result, err := run(script)
		if err != nil {
			return err
		}
		after := usage()
		if err := json.NewEncoder(os.Stdout).Encode(
			reply{result, time.Since(started), after.CPU - before.CPU, after.PeakBytes}); err != nil {
			return err
		}
	}
	return nil
}

func usage() reply {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // it fails only on bad arguments
	return reply{CPU: time.Duration(u.Utime.Nano() + u.Stime.Nano()), PeakBytes: u.Maxrss * 1024}
}

func connect(ctx context.Context, kind, path string) (func(string) (int64, error), io.Closer, error) {
	if kind == peer {
		db, err := sql.Open("duckdb", path+"?memory_limit="+duck.MemoryLimit())
		return func(script string) (n int64, err error) {
			err = db.QueryRowContext(ctx, script).Scan(&n)
			return n, err
		}, db, err
	}
	w, err := local.Open(ctx, local.Options{Path: path})
	return func(script string) (int64, error) {
		var result warehouse.Result
		if _, err := w.Run(ctx, warehouse.Job{SQL: script, Output: &result}); err != nil {
			return 0, err
		}
		return int64(result.Rows[0][0].(value.Int)), nil
	}, w, err
}

// engine is the parent's handle on a process that serves.
type engine struct {
	process *exec.Cmd
	input   io.WriteCloser
	replies *json.Decoder
}

func start(ctx context.Context, kind, path string) (*engine, error) {
	e := &engine{process: exec.CommandContext(ctx, os.Args[0], "-serve", kind, path)}
	e.process.Stderr = os.Stderr
	input, inErr := e.process.StdinPipe()
	output, outErr := e.process.StdoutPipe()
	e.input, e.replies = input, json.NewDecoder(output)
	return e, errors.Join(inErr, outErr, e.process.Start())
}

func (e *engine) run(script string) (r reply, err error) {
	if err := json.NewEncoder(e.input).Encode(script); err != nil {
		return r, err
	}
	err = e.replies.Decode(&r)
	return r, err
}

func (e *engine) stop() error { return errors.Join(e.input.Close(), e.process.Wait()) }
