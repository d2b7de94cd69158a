// Package credentials reads and writes the file in which Dataform keeps a project's way into BigQuery.
package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/diag"
	"tidemark/internal/project/source"
)

// FileName is the file's usual name in a project.
const FileName = ".df-credentials.json"

// Credentials is what the file holds.
type Credentials struct {
	Project  string `json:"projectId"`
	Location string `json:"location"`
	Key      string `json:"credentials,omitempty"` // a service account's key file, whole
}

// Load reads the file at a path, which may be relative to a project. With no path it reads the usual file, if any.
func Load(folder, named string) (c Credentials, err error) {
	path := cmp.Or(named, FileName)
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && named == "" {
		return c, nil
	}
	if err != nil {
		return c, fmt.Errorf("cannot read the credentials: %w", err)
	}
	defer func() { _ = file.Close() }()
	text, err := source.ReadAll(file)
	if err == nil {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&c)
	}
	if err != nil {
		return c, diag.New(diag.Range{}, "cannot read the credentials in %s: %v", path, err).Note("fix",
			"the file is a JSON object with projectId, location and perhaps credentials; "+
				"tidemark init-creds writes one.")
	}
	return c, nil
}

// ReadKey takes the key, and the project, from a service account's key file.
func (c *Credentials) ReadKey(path string) error {
	key, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the key: %w", err)
	}
	var fields struct {
		Project string `json:"project_id"`
	}
	c.Key = strings.TrimPrefix(string(key), diag.BOM)
	if json.Unmarshal([]byte(c.Key), &fields) != nil || fields.Project == "" {
		return fmt.Errorf("%s is not a service account key: it must be JSON with a project_id", path)
	}
	c.Project = fields.Project
	return nil
}

// Save writes a project's usual file, where neither Git nor other users will see it, and returns its path.
func (c Credentials) Save(folder string) (string, error) {
	text, err := json.MarshalIndent(c, "", "    ")
	if err != nil {
		return "", err
	}
	if err := source.GitIgnore(folder, FileName); err != nil {
		return "", err
	}
	path := filepath.Join(folder, FileName)
	return path, source.Replace(path, string(text)+"\n", 0o600)
}
