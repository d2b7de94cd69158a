package golden

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// complaints stands in for a test that is meant to fail.
type complaints struct {
	testing.TB

	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func TestStaleFileFailsUntilItIsUpdated(t *testing.T) {
	defer func(was bool) { *update = was }(*update)
	for name, test := range map[string]struct {
		check        func(t testing.TB, path string)
		stale, fresh string
	}{
		"Check": {func(t testing.TB, path string) { Check(t, path, "A\n") }, "old\n", "A\n"},
		"Stories": {
			func(t testing.TB, path string) {
				Stories(t, path, func(input string) string { return strings.ToUpper(input) + "\n" })
			},
			"a\n----\nold\n\nb\n", "a\n----\nA\n\nb\n----\nB\n",
		},
		"Archive": {
			func(t testing.TB, path string) {
				Archive(t, path, func(inputs []txtar.File) string { return strings.ToUpper(string(inputs[0].Data)) })
			},
			"-- in --\na\n-- want --\nold\n", "-- in --\na\n-- want --\nA\n",
		},
	} {
		path := filepath.Join(t.TempDir(), "expected")
		if err := os.WriteFile(path, []byte(test.stale), 0o644); err != nil {
			t.Fatal(err)
		}
		*update = false
		failed := &complaints{TB: t}
		if test.check(failed, path); !strings.Contains(failed.text, "-old\n+A\n") || Read(t, path) != test.stale {
			t.Errorf("%s: a stale file gives %q, and now holds %q", name, failed.text, Read(t, path))
		}
		*update = true
		if test.check(t, path); Read(t, path) != test.fresh {
			t.Errorf("%s: the updated file holds %q", name, Read(t, path))
		}
	}
}
