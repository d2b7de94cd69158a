package source

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestWatchRunsAgainAfterEachChange(t *testing.T) {
	dir := t.TempDir()
	model := filepath.Join(dir, "definitions", "a.sqlx")
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	steps := []func() error{
		func() error {
			return errors.Join(os.Mkdir(filepath.Dir(model), 0o777), os.WriteFile(model, nil, 0o666))
		},
		func() error { return os.WriteFile(model, []byte("SELECT 1"), 0o666) },
		func() error { return os.WriteFile(model, []byte("SELECT 22"), 0o666) },
		func() error { return os.Remove(model) },
		func() error { stop(); return nil },
	}
	Watch(ctx, dir, func() {
		if err := steps[0](); err != nil {
			t.Fatal(err)
		}
		steps = steps[1:]
	})
	if len(steps) > 0 {
		t.Errorf("%d changes went unnoticed", len(steps))
	}
}
