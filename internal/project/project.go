// Package project compiles the files of a Dataform project into a graph of actions.
//
// Compilation has four steps. Files are read and parsed in parallel (files.go). Each then defines
// its actions, as drafts, in Dataform's order (define_*.go, js_*.go). Once all names are known,
// each draft's SQL is evaluated (render.go), and the dependencies are linked (link.go).
// A JavaScript engine is started only if some file needs one.
package project

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
	"tidemark/internal/project/source"
)

// Options are the choices that the command line adds to a project's own settings.
type Options struct {
	Overrides settings.Overrides
	Now       func() time.Time  // the clock that JavaScript sees; nil for the real one
	Timeout   time.Duration     // the limit on compilation; zero for none
	Console   io.Writer         // where console.log writes; nil for nowhere
	Overlay   map[string]string // texts to compile in place of those on disk, by path

	// Testing adds the unit tests of TestsFolder, and gives every test its subject's pre-operations.
	Testing bool
	// Deferred holds the canonical names of the actions that the overrides' prefix and suffixes do not apply to.
	Deferred map[graph.Target]bool
}

// TestsFolder holds the tests that Dataform cannot read, and so must not see.
const TestsFolder = "tidemark.tests"

// Project is a compiled project.
type Project struct {
	Dir      string
	Dataform settings.Dataform
	Tidemark settings.Tidemark
	Graph    *graph.Graph

	// Diagnostics are the errors and warnings of all files. With an error among
	// them, Graph is incomplete and must not be run.
	Diagnostics diag.List

	drafts   []*draft
	problems []problem
}

// Load compiles the project in a folder. Mistakes in its definitions are in the result's
// Diagnostics. The error, usually a diag.List, is for what leaves no graph at all:
// unusable settings, a timeout or an interrupt.
func Load(ctx context.Context, folder string, options Options) (*Project, error) {
	dir, err := source.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	dir.Overlay = options.Overlay

	p := &Project{Dir: folder}
	var dataformProblems, tidemarkProblems diag.List
	p.Dataform, dataformProblems = settings.ReadDataform(dir)
	p.Tidemark, tidemarkProblems = settings.ReadTidemark(dir)
	p.Diagnostics = slices.Concat(dataformProblems, tidemarkProblems)
	if p.Diagnostics.HasErrors() {
		return nil, p.Diagnostics.Sorted()
	}
	production := p.Dataform
	p.Dataform.Apply(options.Overrides)

	if options.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, options.Timeout,
			fmt.Errorf("compilation took longer than %v", options.Timeout))
		defer cancel()
	}
	c := newCompiler(ctx, dir, &p.Dataform, options)
	c.production = &production
	if err := c.compileInTime(); err != nil {
		return nil, err
	}

	actions := make([]*graph.Action, len(c.drafts))
	for i, d := range c.drafts {
		actions[i] = &d.Action
	}
	p.Graph, p.drafts, p.problems = graph.New(actions), c.drafts, trim(c.problems)
	for _, found := range p.problems {
		if !found.consequent {
			p.Diagnostics = append(p.Diagnostics, found.Diagnostic)
		}
	}
	p.Diagnostics = append(p.Diagnostics, dir.Warnings()...).Sorted()
	return p, nil
}
