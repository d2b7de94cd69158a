package source

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tidemark/internal/diag"
)

func TestDir(t *testing.T) {
	root := t.TempDir()
	at := func(name string) string { return filepath.Join(root, name) }
	if err := errors.Join(
		os.MkdirAll(at("d/a"), 0o777), os.MkdirAll(at("shared"), 0o777),
		os.WriteFile(at("d/a/x.js"), nil, 0o666), os.WriteFile(at("d/a-b.js"), nil, 0o666),
		os.WriteFile(at("d/.hidden.js"), nil, 0o666),
		os.WriteFile(at("shared/y.js"), nil, 0o666), os.Symlink("../shared", at("d/linked")),
		os.Symlink("../d", at("shared/loop")),
		os.WriteFile(at("big"), nil, 0o666), os.Truncate(at("big"), MaxFileSize+1),
	); err != nil {
		t.Fatal(err)
	}
	dir, err := Open(root)
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()

	if got, err := dir.List("d"); err != nil || !slices.Equal(got, []string{"d/a-b.js", "d/a/x.js", "d/linked/y.js"}) {
		t.Errorf("List gives %q, %v", got, err)
	}
	for name, want := range map[string]string{
		"big": "larger than 32 MiB", "d": "not a regular file", "../x": "escapes",
	} {
		if _, err := dir.Read(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Read(%q) gives %v, want %s", name, err, want)
		}
	}
}

func TestText(t *testing.T) {
	text := Text(Content(diag.NewFile("f", diag.BOM+"a\r\nb\rc\xe9 end")))
	if text.String() != "a\nb\nc\uFFFD end" {
		t.Fatalf("got %q", text)
	}
	if at, ok := text.Verbatim(text.Len()-3, text.Len()); !ok || at.Text() != "end" {
		t.Errorf("the last word maps to %q, %t", at.Text(), ok)
	}
}
