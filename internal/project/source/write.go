package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Replace writes a file all at once, so that a full disk or an interrupt cannot leave half of it.
func Replace(path, text string, mode os.FileMode) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".tidemark-*")
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Chmod(mode), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

// Rewrite is Replace for a file that exists, and keeps its permissions.
func Rewrite(path, text string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return Replace(path, text, info.Mode().Perm())
}

// Exists reports whether anything is at a path. What cannot be looked at counts, so that opening it says why.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// GitIgnore adds to a folder's .gitignore the patterns that it lacks.
func GitIgnore(dir string, patterns ...string) error {
	path := filepath.Join(dir, ".gitignore")
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text := string(old)
	for _, pattern := range patterns {
		if slices.Contains(strings.Fields(text), pattern) {
			continue
		}
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += pattern + "\n"
	}
	return Replace(path, text, 0o644)
}
