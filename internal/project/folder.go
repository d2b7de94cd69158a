package project

import (
	"context"
	"path/filepath"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
	"tidemark/internal/project/source"
)

// IsDataform reports whether a folder has the settings of a Dataform project.
func IsDataform(folder string) bool {
	return source.Exists(filepath.Join(folder, settings.WorkflowFile)) ||
		source.Exists(filepath.Join(folder, settings.LegacyFile))
}

// LoadSettings reads whatever settings a folder has, and compiles nothing: the project has no actions.
func LoadSettings(folder string) (*Project, error) {
	dir, err := source.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	p := &Project{Dir: folder, Graph: graph.New(nil)}
	var own, dataform diag.List
	p.Tidemark, own = settings.ReadTidemark(dir)
	if dir.Has(settings.WorkflowFile) || dir.Has(settings.LegacyFile) {
		p.Dataform, dataform = settings.ReadDataform(dir)
	}
	if problems := append(own, dataform...).Errors(); len(problems) > 0 {
		return nil, problems
	}
	return p, nil
}

// Reload is Load for a project whose warnings and console have been shown already. Its errors are the error.
func Reload(ctx context.Context, folder string, options Options) (*Project, error) {
	options.Console = nil
	p, err := Load(ctx, folder, options)
	if err == nil && p.Diagnostics.HasErrors() {
		return nil, p.Diagnostics.Errors()
	}
	return p, err
}
