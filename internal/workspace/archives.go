package workspace

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/engine/run"
	"tidemark/internal/engine/strategy/archive"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
)

// Archives returns those of tidemark.yaml. Their names are in the default project, if they say no other.
func (p *Project) Archives() []*graph.Action {
	return p.Tidemark.ArchivesIn(cmp.Or(p.Dataform.DefaultProject, p.options.Warehouse.Project))
}

// SelectArchives returns the archives of some names, or all. There must be some.
func (p *Project) SelectArchives(names []string) ([]*graph.Action, error) {
	if len(p.Tidemark.Archives) == 0 {
		return nil, diag.New(diag.Range{}, "%s has no %s with archives", p.Dir, settings.TidemarkFile).
			Note("fix", "to keep the jobs of a project, write there:\n"+
				"archives:\n  DATASET.TABLE:\n    jobs: {projects: [PROJECT], region: us}")
	}
	archives, err := graph.New(p.Archives()).Select(graph.Selection{Actions: names})
	p.Locate(archives)
	return archives, err
}

// SplitNames returns the archives that some names mean, and the names that are left for the project's actions.
func (p *Project) SplitNames(names []string) (archives []*graph.Action, rest []string, err error) {
	all := graph.New(p.Archives())
	for _, name := range names {
		alone := graph.Selection{Actions: []string{name}}
		named, err := all.Select(alone)
		if err != nil && len(p.Graph.Actions) == 0 {
			return nil, nil, err
		}
		archives = append(archives, only(named, func(a *graph.Action) bool { return !slices.Contains(archives, a) })...)
		if models, _ := p.Graph.Select(alone); len(models) > 0 || len(named) == 0 {
			rest = append(rest, name)
		}
	}
	_, err = p.tables()
	return archives, rest, err
}

// Locate has jobs run in the region of some archives, if all hold jobs of the same one and no location was given.
func (p *Project) Locate(archives []*graph.Action) {
	if len(archives) == 0 || p.options.Warehouse.Location != "" {
		return
	}
	region := archives[0].Archive.Region
	if slices.ContainsFunc(archives, func(a *graph.Action) bool { return a.Archive.Region != region }) {
		return
	}
	if !strings.Contains(region, "-") { // US and EU
		region = strings.ToUpper(region)
	}
	p.options.Warehouse.Location = region
}

// Archive brings archives up to date. Unlike Run, it makes their datasets where the jobs run.
func (w *Workspace) Archive(ctx context.Context, archives []*graph.Action, o RunOptions) *run.Report {
	runner := w.runner(o)
	runner.Location = cmp.Or(w.options.Warehouse.Location, runner.Location)
	return runner.Run(ctx, archives)
}

// ArchiveStatus says how far each of some archives has come.
func (w *Workspace) ArchiveStatus(ctx context.Context, archives []*graph.Action) iter.Seq2[*archive.Status, error] {
	runner := w.Inspector().runner
	return each(runner, archives, func(action *graph.Action) (status *archive.Status, err error) {
		in, subject, err := runner.Look(ctx, runner.Request(action))
		if err == nil {
			status, err = archive.StatusOf(ctx, in, subject)
		}
		if err != nil {
			return nil, diag.New(action.Range, "%s: %v", action.Target, err)
		}
		return status, nil
	})
}
