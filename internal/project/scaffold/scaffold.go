// Package scaffold writes the files of a new project.
package scaffold

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/goccy/go-yaml"

	"tidemark/examples"
	"tidemark/internal/diag"
	"tidemark/internal/project"
	"tidemark/internal/project/credentials"
	"tidemark/internal/project/settings"
	"tidemark/internal/project/source"
)

// Settings is the workflow_settings.yaml of a new project.
type Settings struct {
	CoreVersion      string `yaml:"dataformCoreVersion"`
	Project          string `yaml:"defaultProject"`
	Location         string `yaml:"defaultLocation"`
	Dataset          string `yaml:"defaultDataset"`
	AssertionDataset string `yaml:"defaultAssertionDataset"`
	Iceberg          struct {
		Bucket     string `yaml:"bucketName,omitempty"`
		Root       string `yaml:"tableFolderRoot,omitempty"`
		Subpath    string `yaml:"tableFolderSubpath,omitempty"`
		Connection string `yaml:"connection,omitempty"`
	} `yaml:"defaultIcebergConfig,omitempty"`
}

// Defaults returns the settings that Dataform starts a project with.
func Defaults() Settings {
	return Settings{CoreVersion: project.CoreVersion, Dataset: "dataform", AssertionDataset: "dataform_assertions"}
}

// CheckVacant refuses a folder that is a project already.
func CheckVacant(dir string) error {
	for _, name := range []string{settings.WorkflowFile, settings.LegacyFile, "package.json"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s is already a project: it has a %s", dir, name)
		}
	}
	return nil
}

// Empty makes dir a project with no actions.
func Empty(dir string, s Settings) error {
	text, err := yaml.Marshal(s)
	if err != nil {
		return err
	}
	for _, folder := range []string{"definitions", "includes"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o777); err != nil {
			return err
		}
	}
	if err := source.GitIgnore(dir, credentials.FileName, "node_modules/", ".tidemark/"); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, settings.WorkflowFile), text, 0o666)
}

// EventsScript is the file of the example that invents its events, from @first to @last.
const EventsScript = "data/events.sql"

// Example makes an empty folder a copy of the bookshop project.
func Example(dir string) error {
	entries, _ := os.ReadDir(dir) // it need not exist
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != ".git" }) {
		return diag.New(diag.Range{}, "%s is not empty", dir).
			Note("fix", "name a new folder, as in: tidemark init --example bookshop")
	}
	files, err := fs.Sub(examples.Files, "bookshop")
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}
