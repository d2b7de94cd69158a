package cli

import (
	"cmp"
	"path/filepath"
	"time"

	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/ledger"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/run"
	"tidemark/internal/project"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
	"tidemark/internal/project/source"
)

// site is the folder that a command works in, with the settings that it has.
type site struct {
	dir      string
	dataform settings.Dataform
	tidemark settings.Tidemark
}

// currentSite is the site of a command that compiles nothing. The working directory need not be a project.
func currentSite() (site, error) { return siteAt(".") }

func siteAt(folder string) (site, error) {
	s := site{dir: folder}
	dir, err := source.Open(s.dir)
	if err != nil {
		return s, err
	}
	defer dir.Close()
	var problems, more diag.List
	s.tidemark, problems = settings.ReadTidemark(dir)
	if dir.Has(settings.WorkflowFile) || dir.Has(settings.LegacyFile) {
		s.dataform, more = settings.ReadDataform(dir)
	}
	problems = append(problems, more...).Errors()
	if len(problems) > 0 {
		return s, problems
	}
	return s, nil
}

func siteOf(p *project.Project) site { return site{p.Dir, p.Dataform, p.Tidemark} }

func isDataformProject(dir string) bool {
	return exists(filepath.Join(dir, settings.WorkflowFile)) || exists(filepath.Join(dir, settings.LegacyFile))
}

func (s site) stateDataset() string { return cmp.Or(s.tidemark.StateDataset, ledger.DefaultDataset) }

func (s site) database() string { return filepath.Join(s.dir, stateFolder, defaultDatabase) }

// archives returns the site's archives. Their names are in the default project, if they say no other.
func (s site) archives(w *warehouseFlags) []*graph.Action {
	return s.tidemark.ArchivesIn(cmp.Or(s.dataform.DefaultProject, w.project))
}

// projectDir returns the optional DIR argument.
func projectDir(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}

// runner is for the commands that write to a table without compiling the project.
func (s site) runner(c *connection, now func() time.Time) *run.Runner {
	return &run.Runner{Writer: c.writer(commit.Execute, now), Options: plan.Options{StateDataset: s.tidemark.StateDataset}}
}
