// Package golden compares what a test got with what a file expects. Under the flag -update it rewrites the file.
// Only tests import it.
package golden

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite the files that hold what the tests expect")

// Updating reports whether the expected files are being rewritten.
func Updating() bool { return *update }

// Check compares got with the whole of a file.
func Check(t testing.TB, path, got string) {
	t.Helper()
	if Updating() {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if difference := diff.Diff(path, []byte(Read(t, path)), "got", []byte(got)); difference != nil {
		t.Errorf("if this change is meant, run the test with -update:\n%s", difference)
	}
}

// Stories checks a file of cases, with a blank line between them. Each is an input, a line of ----,
// and what tell makes of the input: lines that each end in a newline, and of which none is blank.
func Stories(t testing.TB, path string, tell func(input string) string) {
	t.Helper()
	var told []string
	for story := range strings.SplitSeq(strings.TrimSpace(Read(t, path)), "\n\n") {
		input, _, _ := strings.Cut(story, "\n----")
		told = append(told, input+"\n----\n"+tell(input))
	}
	Check(t, path, strings.Join(told, "\n"))
}

// Archive checks a txtar archive whose last file is what tell makes of the others.
func Archive(t testing.TB, path string, tell func(inputs []txtar.File) string) {
	t.Helper()
	archive := txtar.Parse([]byte(Read(t, path)))
	last := len(archive.Files) - 1
	if last < 0 {
		t.Fatalf("%s holds no files", path)
	}
	archive.Files[last].Data = []byte(tell(archive.Files[:last:last]))
	Check(t, path, string(txtar.Format(archive)))
}

// Read returns the text of a file that must exist.
func Read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
