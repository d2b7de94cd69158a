package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/literal"
	"tidemark/internal/project/settings"
	"tidemark/internal/project/source"
)

// Packages returns the dependencies in a project's package.json, other than Dataform itself.
func Packages(folder string) ([]string, error) {
	dir, err := source.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if _, problems := settings.ReadDataform(dir); problems.HasErrors() {
		return nil, problems
	}
	if !dir.Has("package.json") {
		return nil, nil
	}
	file, err := dir.Read("package.json")
	if err != nil {
		return nil, err
	}
	manifest, err := literal.ParseJSON(file)
	var packages []string
	for _, f := range slices.Concat(manifest.Field("dependencies").Fields, manifest.Field("devDependencies").Fields) {
		if f.Key != "@dataform/core" && f.Key != "@dataform/cli" {
			packages = append(packages, f.Key)
		}
	}
	return packages, err
}

// Install has npm fetch the packages of the project in a folder. None of their scripts is run.
func Install(ctx context.Context, folder string, packages []string, log io.Writer) error {
	npm := exec.CommandContext(ctx, "npm", "install", "--ignore-scripts")
	npm.Dir, npm.Stdout, npm.Stderr = folder, log, log
	switch err := npm.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("npm is needed to fetch %s; install Node.js, or copy the packages into node_modules",
			diag.Printable(strings.Join(packages, ", ")))
	case err != nil:
		return fmt.Errorf("npm install failed: %w", err)
	}
	return nil
}
