package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/check"
	"tidemark/internal/doctor"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/infoschema"
)

// DoctorObserver follows an examination.
type DoctorObserver interface {
	// Begin comes before anything is billed.
	Begin(label string, needs doctor.Needs)
	Check(doctor.Check)
}

// Doctor tries what the runs of the project rely on. It opens the warehouse itself, as that is the first check.
// After an interrupt it returns both the checks that were made and an error.
func (p *Project) Doctor(ctx context.Context, observer DoctorObserver) (report *doctor.Report, err error) {
	if _, err := p.tables(); err != nil {
		return nil, err
	}
	if len(p.Graph.Actions) == 0 {
		p.Locate(p.Archives())
	}
	// A budget would put its own limit in place of those that are being tried.
	opened, limit := false, p.options.Warehouse.MaxBytes
	p.options.Warehouse.MaxBytes = nil
	err = p.Use(ctx, Access{}, func(w *Workspace) error {
		opened = true
		needs, err := w.needs(ctx)
		if err != nil {
			return err
		}
		if limit != nil && needs.Bill() > *limit {
			return fmt.Errorf("doctor may bill %d bytes, and --max-bytes allows %d", needs.Bill(), *limit)
		}
		observer.Begin(w.Label, needs)
		report = doctor.Examine(ctx, w.Warehouse, needs, observer.Check)
		return ctx.Err()
	})
	_, misused := errors.AsType[MisuseError](err)
	if kind, _, _ := p.choose(); !opened && !misused && kind == BigQuery && ctx.Err() == nil {
		failure := doctor.SignInFailure(err)
		observer.Check(failure)
		return &doctor.Report{Checks: []doctor.Check{failure}}, nil
	}
	return report, err
}

func (w *Workspace) needs(ctx context.Context) (doctor.Needs, error) {
	needs := doctor.Needs{
		Project: w.home, Location: w.location, StateDataset: w.StateDataset().Dataset,
		Simulated: w.Kind == Local || w.options.Warehouse.NoAuth,
	}
	actions := only(w.Graph.Sorted(), func(a *graph.Action) bool { return a.Runnable() && !a.Disabled })
	targets := map[catalog.Name]doctor.Target{}
	for _, a := range slices.Concat(actions, w.Archives()) {
		if a.Operation != nil && !a.Operation.HasOutput {
			continue
		}
		name := w.nameOf(a.Target).Parent()
		kept := a.Kind == graph.KindIncremental || a.Archive != nil || w.HasWindow(a)
		t := targets[name]
		targets[name] = doctor.Target{
			Name: name, Tables: t.Tables || kept || a.Kind == graph.KindTable, Kept: t.Kept || kept,
			Windows: t.Windows || w.HasWindow(a),
		}
	}
	needs.Targets = inOrder(targets)
	sources, err := w.sourcesOf(ctx, actions)
	needs.Sources = inOrder(sources)
	return needs, err
}

func (w *Workspace) nameOf(t graph.Target) catalog.Name { return plan.Name(t).OrIn(w.home) }

func inOrder[T any](byName map[catalog.Name]T) (list []T) {
	for _, name := range slices.SortedFunc(maps.Keys(byName), catalog.Name.Compare) {
		list = append(list, byName[name])
	}
	return list
}

// sourcesOf finds what the archives and some actions read, with ref or without, whether or not it can be described.
func (w *Workspace) sourcesOf(ctx context.Context, actions []*graph.Action) (map[catalog.Name]doctor.Source, error) {
	sources, built, declared := map[catalog.Name]doctor.Source{}, map[catalog.Name]bool{}, map[catalog.Name]bool{}
	for _, a := range slices.Concat(w.Graph.Actions, w.Archives()) {
		name := w.nameOf(a.Target)
		declared[name], built[name] = a.Kind == graph.KindDeclaration, a.Kind != graph.KindDeclaration
	}
	known := w.Sources(ctx, nil)
	options := known.Options
	options.Project = w.home
	for _, watched := range []bool{false, true} {
		options.Lookup = func(name catalog.Name) *catalog.Table {
			if !built[name] && name.Dataset != "" {
				sources[name] = doctor.Source{Name: name, Declared: declared[name], Watched: watched}
			}
			if warehouse.Is(known.Err, warehouse.AccessDenied) { // it is for the examination to report
				known.Err = nil
			}
			return cmp.Or(infoschema.Describe(name), known.lookup(name))
		}
		if watched {
			actions = w.withTheirViews(only(actions, w.HasWindow))
		}
		if _, _, err := check.Inputs(ctx, w.Graph, actions, options); err != nil {
			return nil, err
		}
	}
	for _, a := range w.Archives() {
		for _, s := range a.Archive.Sources {
			if name := w.nameOf(s.Target); !built[name] {
				watched := sources[name].Watched
				sources[name] = doctor.Source{Name: name, Declared: true, Watched: watched, Region: a.Archive.Region}
			}
		}
	}
	return sources, nil
}

// withTheirViews adds the project's views through which some actions read.
func (w *Workspace) withTheirViews(actions []*graph.Action) []*graph.Action {
	for i := 0; i < len(actions); i++ {
		for _, target := range actions[i].Dependencies {
			if a := w.Graph.Lookup(target); a.Kind == graph.KindView && !slices.Contains(actions, a) {
				actions = append(actions, a)
			}
		}
	}
	return actions
}
