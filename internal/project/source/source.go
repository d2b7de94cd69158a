// Package source reads the files of a project, and nothing outside it.
package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"tidemark/internal/diag"
)

// MaxFileSize is the size of the largest file that Read accepts.
const MaxFileSize = 32 << 20

// Dir is a project's folder. Names are relative to it and use forward slashes.
// It is safe for concurrent use.
type Dir struct {
	Path string // absolute, with forward slashes
	// Overlay holds texts that Read returns in place of what is on disk.
	Overlay map[string]string

	root     *os.Root
	mu       sync.Mutex
	warnings diag.List
}

// Open opens a project's folder.
func Open(dir string) (*Dir, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(absolute)
	if err != nil {
		return nil, fmt.Errorf("cannot open the project %s: %w", dir, cause(err))
	}
	return &Dir{Path: filepath.ToSlash(absolute), root: root}, nil
}

// Close releases the folder.
func (d *Dir) Close() { _ = d.root.Close() }

// Has reports whether name is there and is not a folder. It may still be unreadable.
func (d *Dir) Has(name string) bool {
	info, err := d.root.Stat(name)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
	}
	return !info.IsDir()
}

// Read returns a text file. Its errors are of type *diag.Diagnostic.
func (d *Dir) Read(name string) (*diag.File, error) {
	text, err := d.read(name)
	if err != nil {
		return nil, diag.New(diag.Range{}, "cannot read %s: %v", name, cause(err))
	}
	file := diag.NewFile(name, text)
	if i := firstInvalid(text); i >= 0 {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.warnings = append(d.warnings,
			diag.Warn(file.Range(i, i+1), "this file is not in UTF-8, so some characters are lost").
				Note("fix", "save it as UTF-8."))
	}
	return file, nil
}

func (d *Dir) read(name string) (string, error) {
	if text, ok := d.Overlay[name]; ok {
		return text, nil
	}
	// Without O_NONBLOCK, opening a named pipe would wait for ever.
	f, err := d.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > MaxFileSize:
		return "", fmt.Errorf("it is larger than %d MiB", MaxFileSize>>20)
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return "", err
	}
	if slices.Contains(data, 0) && !utf8.Valid(data) || slices.Contains(data[:min(len(data), 2)], 0) {
		return "", errors.New("it is in UTF-16 or is not text; save it as UTF-8")
	}
	return string(data), nil
}

// Warnings returns what Read has had to say about the files read so far.
func (d *Dir) Warnings() diag.List {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.warnings)
}

// List returns the files under folder, at any depth, sorted. As in Dataform, names that begin
// with a dot are left out, and a link to a folder is followed unless another led to it.
func (d *Dir) List(folder string) ([]string, error) {
	var names []string
	var walk func(folder string, linked bool) error
	walk = func(folder string, linked bool) error {
		entries, err := fs.ReadDir(d.root.FS(), folder)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot read %s: %w", folder, cause(err))
		}
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			isLink := entry.Type()&fs.ModeSymlink != 0
			switch {
			case strings.HasPrefix(entry.Name(), "."):
			case entry.IsDir():
				err = walk(name, linked)
			case !isLink || d.Has(name) && path.Ext(name) != "":
				names = append(names, name)
			case !linked && !d.isFile(name):
				err = walk(name, true)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err := walk(folder, false)
	slices.Sort(names)
	return names, err
}

func (d *Dir) isFile(name string) bool {
	info, err := d.root.Stat(name)
	return err == nil && !info.IsDir()
}

// cause strips the system call and path, which the caller words better.
func cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// ReadFile reads a file that is in no project, under the name that it is given by.
func ReadFile(name string) (*diag.File, error) {
	dir, err := Open(filepath.Dir(name))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: its folder is missing or closed", name)
	}
	defer dir.Close()
	file, err := dir.Read(filepath.Base(name))
	if err != nil {
		return nil, err
	}
	return diag.NewFile(filepath.ToSlash(filepath.Clean(name)), file.Text), nil
}
