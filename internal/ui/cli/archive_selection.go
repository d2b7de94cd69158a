package cli

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tidemark/internal/project"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
)

// loadOrArchives is load, but takes a folder that has only archives for a project with no actions.
func (p *projectFlags) loadOrArchives(cmd *cobra.Command, dir string) (*project.Project, error) {
	if !isDataformProject(dir) && exists(filepath.Join(dir, settings.TidemarkFile)) {
		if own, err := settings.LoadTidemark(dir); err != nil || len(own.Archives) > 0 {
			return &project.Project{Dir: dir, Tidemark: own, Graph: graph.New(nil)}, err
		}
	}
	return p.load(cmd, dir)
}

// selectWithArchives is selectActions for the commands that cover archives too: all of them, or those that --actions names.
func (r *runFlags) selectWithArchives(cmd *cobra.Command, dir string) (p *project.Project, actions, archives []*graph.Action, err error) {
	if p, err = r.project.loadOrArchives(cmd, dir); err != nil {
		return nil, nil, nil, err
	}
	all, names := graph.New(siteOf(p).archives(r.warehouse)), r.selection.Actions
	if r.selection.IsEmpty() && r.changes.ref == "" {
		archives = all.Actions
	}
	r.selection.Actions = nil
	for _, name := range names {
		alone := graph.Selection{Actions: []string{name}}
		named, err := all.Select(alone)
		if err != nil && len(p.Graph.Actions) == 0 {
			return nil, nil, nil, err
		}
		archives = append(archives, slices.DeleteFunc(slices.Clone(named), func(a *graph.Action) bool { return slices.Contains(archives, a) })...)
		if models, _ := p.Graph.Select(alone); len(models) > 0 || len(named) == 0 {
			r.selection.Actions = append(r.selection.Actions, name)
		}
	}
	if onlyArchives := len(names) > 0 && r.selection.IsEmpty(); onlyArchives {
		err = r.configure(p)
	} else {
		p, actions, err = r.selectIn(cmd, p)
	}
	if len(actions) == 0 {
		r.warehouse.location = cmp.Or(r.warehouse.location, regionOf(archives))
	}
	return p, actions, archives, err
}

// regionOf returns the region of some archives, if all hold jobs of the same one.
func regionOf(archives []*graph.Action) string {
	if len(archives) == 0 {
		return ""
	}
	region := archives[0].Archive.Region
	switch {
	case slices.ContainsFunc(archives, func(a *graph.Action) bool { return a.Archive.Region != region }):
		return ""
	case !strings.Contains(region, "-"): // US and EU
		return strings.ToUpper(region)
	}
	return region
}
