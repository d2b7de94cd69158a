package project

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
	"tidemark/internal/project/source"
)

// compiler is the state of one compilation.
type compiler struct {
	ctx      context.Context
	dir      *source.Dir
	settings *settings.Dataform // JavaScript may change them
	options  Options
	js       *engine // nil until a file needs it

	production *settings.Dataform // the settings before the overrides, for the names of deferred actions

	drafts   []*draft
	byName   map[string][]*draft // set once every action is defined
	problems []problem

	file         atomic.Pointer[string] // the one being compiled
	fileRejected bool                   // whether Dataform would have given up on it by now
	interruption *diag.Diagnostic       // where JavaScript stood when ctx ended
	suggestions  int                    // how many misspelt names have been looked into
}

// problem is a diagnostic, with what Dataform's JSON says about it.
type problem struct {
	*diag.Diagnostic
	file   string
	action *graph.Target
	// consequent marks an error that only follows from another. It is left out of the
	// messages for people, and kept in the JSON because Dataform lists it there.
	consequent bool
}

// maxProblems is how many errors, and how many warnings, are kept for one file.
const maxProblems = 100

// trim drops the problems past maxProblems, and says so.
func trim(problems []problem) []problem {
	type group struct {
		file       string
		severity   diag.Severity
		consequent bool
	}
	counts := map[group]int{}
	return slices.DeleteFunc(problems, func(p problem) bool {
		g := group{p.file, p.Severity, p.consequent}
		counts[g]++
		if counts[g] == maxProblems {
			p.Note("note", "any further %vs of %s are not shown.", p.Severity, p.file)
		}
		return counts[g] > maxProblems
	})
}

func newCompiler(ctx context.Context, dir *source.Dir, s *settings.Dataform, options Options) *compiler {
	c := &compiler{ctx: ctx, dir: dir, settings: s, options: options}
	c.enter("the project")
	return c
}

// compileInTime compiles, but waits only briefly once the context has ended:
// the engine cannot be interrupted within one operation, such as a regular expression.
func (c *compiler) compileInTime() error {
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = c.compile()
	}()
	var where *diag.Diagnostic
	select {
	case <-done:
		if c.ctx.Err() == nil {
			return err
		}
		where = c.interruption
	case <-c.ctx.Done():
		select {
		case <-done:
			where = c.interruption
		case <-time.After(time.Second):
		}
	}
	if errors.Is(c.ctx.Err(), context.Canceled) {
		return c.ctx.Err()
	}
	if where == nil || where.Range.IsZero() {
		where = diag.New(diag.Range{}, "%v; %s was still being compiled", context.Cause(c.ctx), *c.file.Load()).
			Note("fix", "look for an endless loop, or raise --timeout.")
	}
	return diag.List{where}
}

func (c *compiler) compile() error {
	files, err := c.discover()
	if err != nil {
		return err
	}
	c.prepare(files)
	if slices.ContainsFunc(files, (*file).needsEngine) {
		c.js = newEngine(c, files)
	}
	for _, f := range files {
		if c.ctx.Err() != nil {
			return nil
		}
		c.enter(f.path)
		c.define(f)
	}
	c.index()
	c.render()
	c.link()
	if c.js != nil {
		c.js.saveVars()
	}
	return nil
}

func (c *compiler) define(f *file) {
	if !f.isInclude() && c.js != nil {
		c.js.finishIncludes()
	}
	c.fileProblems(f.problems...)
	switch {
	case f.sqlx != nil:
		c.defineSQLX(f.sqlx)
	case f.problems.HasErrors():
		if path.Ext(f.path) == ".sqlx" {
			c.defineRejected(baseName(f.path))
		}
	case f.program != nil:
		c.js.load(f)
	default:
		c.defineYAML(f.yaml)
	}
}

func (c *compiler) enter(file string) {
	c.file.Store(&file)
	c.fileRejected = false
}

// fileProblems reports problems of the file being compiled.
func (c *compiler) fileProblems(list ...*diag.Diagnostic) {
	for _, d := range list {
		c.problems = append(c.problems, problem{Diagnostic: d, file: *c.file.Load()})
	}
}

// report reports a problem of an action, and returns it so that notes can be added.
func (c *compiler) report(of *draft, d *diag.Diagnostic) *diag.Diagnostic {
	if d.Range.IsZero() {
		d.Range = of.Range
	}
	c.problems = append(c.problems, problem{Diagnostic: d, file: of.File, action: &of.Canonical})
	return d
}

// baseName returns a file's name less its last extension, the default name of its action.
func baseName(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
