package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"tidemark/internal/project"
)

// Save writes a new file in the folder of tests, with a number after the name if that is taken by another text.
func Save(dir, name, text string) (string, error) {
	if err := os.MkdirAll(filepath.Join(dir, project.TestsFolder), 0o755); err != nil {
		return "", err
	}
	name = strings.ReplaceAll(name, "/", "_")
	for n, suffix := 1, ""; ; n, suffix = n+1, fmt.Sprint("_", n+1) {
		file := path.Join(project.TestsFolder, name+suffix+".yaml")
		out, err := os.OpenFile(filepath.Join(dir, file), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err == nil {
			_, err = out.WriteString(text)
			return file, errors.Join(err, out.Close())
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		if old, _ := os.ReadFile(filepath.Join(dir, file)); string(old) == text {
			return file, nil
		}
	}
}
