package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/run"
	"tidemark/internal/modeltest/sandbox"
	"tidemark/internal/modeltest/suite"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/literal"
	"tidemark/internal/project/schemafile"
	"tidemark/internal/warehouse"
	"tidemark/internal/workspace"
)

// Runner makes scenarios ready to run.
type Runner struct {
	Sandboxes *sandbox.Maker
	Schemas   schemafile.Tables // of the sources that a scenario does not create
	Update    bool              // rewrite the expectations that fail
}

// Test returns the test that plays a scenario.
func (r Runner) Test(s *Scenario) suite.Test {
	run := func(ctx context.Context) suite.Outcome {
		if r.Update {
			return r.update(ctx, s)
		}
		return r.play(ctx, s, nil)
	}
	return suite.Test{Kind: suite.Scenario, Name: s.Name, File: s.File.Path, Run: run}
}

// player is one playing of a scenario.
type player struct {
	Runner

	ctx      context.Context
	scenario *Scenario
	box      *sandbox.Box
	project  *workspace.Project              // as it compiles at the current step
	shards   map[catalog.Name]*catalog.Table // what the shards of each created wildcard look like
	lastRun  *run.Report
	updates  *updates // nil unless expectations are being rewritten
}

// mismatch is an expectation that is not met. It has a line for each difference.
type mismatch []string

func (m mismatch) Error() string { return strings.Join(m, "\n") }

// play stops at the first step that fails.
func (r Runner) play(ctx context.Context, s *Scenario, u *updates) suite.Outcome {
	var outcome suite.Outcome
	err := r.Sandboxes.With(ctx, func(box *sandbox.Box) (err error) {
		p := &player{Runner: r, ctx: ctx, scenario: s, box: box, shards: map[catalog.Name]*catalog.Table{}, updates: u}
		for i, step := range s.steps {
			if p.project, err = box.Project(ctx); err == nil {
				err = step.verb.play(p, step)
			}
			if err != nil {
				outcome = failedAt(i+1, step, err)
				break
			}
		}
		return nil
	})
	if err != nil {
		return suite.Broken(err)
	}
	return outcome
}

func failedAt(number int, s step, err error) suite.Outcome {
	at := s.head.AtKey()
	what := strings.TrimSpace(s.verb.name + " " + s.subject())
	title := fmt.Sprintf("step %d, on line %d (%s)", number, at.Position().Line, what)
	if differences, ok := errors.AsType[mismatch](err); ok {
		lines := []string{title + ":"}
		for _, line := range differences {
			lines = append(lines, "  "+line)
		}
		return suite.Outcome{Differences: lines}
	}
	outcome := suite.Broken(err)
	failure := *outcome.Failure // other tests may hold the same diagnostic
	if failure.Range.IsZero() {
		failure.Range = at
	} else if failure.Range.File != at.File {
		failure.Related = append(slices.Clip(failure.Related), diag.Mark{Range: at, Label: "in this step"})
	}
	outcome.Failure, outcome.Notes = &failure, []string{"at " + title}
	return outcome
}

func (s step) subject() string {
	if s.verb.name == "sql" {
		return ""
	}
	if s.head.Kind == literal.List {
		return strings.Join(words(s.head), ", ")
	}
	return s.head.Spelling
}

func (p *player) clock(s step) error {
	now, err := moved(p.box.Now(), s.head.Spelling)
	p.box.SetClock(now)
	return err
}

func (p *player) sql(s step) error {
	_, err := p.query(sqlOf("", s.head, ""))
	return err
}

func (p *player) query(sql diag.Text) (warehouse.Result, error) {
	result, err := warehouse.Query(p.ctx, p.box, warehouse.Job{SQL: sql.String()})
	if err != nil {
		return result, errors.Join(warehouse.Diagnose(err, sql, diag.Range{}), err)
	}
	return result, nil
}

// named returns the actions that a name could mean. It is written as for ref, with dots between its parts.
func named(g *graph.Graph, name string, accept func(*graph.Action) bool) (found []*graph.Action) {
	for _, a := range g.Actions {
		own := a.Canonical
		meant := name == own.Name || name == own.Dataset+"."+own.Name || name == own.String()
		if a.Kind != graph.KindTest && accept(a) && meant {
			found = append(found, a)
		}
	}
	return found
}

// action finds the one runnable action of a name.
func (p *player) action(name string, at diag.Range) (*graph.Action, error) {
	return p.single(name, at, named(p.project.Graph, name, (*graph.Action).Runnable))
}

func (p *player) single(name string, at diag.Range, found []*graph.Action) (*graph.Action, error) {
	switch len(found) {
	case 0:
		var names []string
		for _, a := range p.project.Graph.Actions {
			names = append(names, a.Canonical.Name, a.Canonical.Dataset+"."+a.Canonical.Name)
		}
		return nil, diag.New(at, "no action is named %q", name).Suggest(name, names)
	case 1:
		return found[0], nil
	}
	return nil, diag.New(at, "%q could be %s or %s", name, found[0].Canonical, found[1].Canonical).
		Note("fix", "write it as dataset.name.")
}

// table finds the table that a field names: that of an action, or any other by dataset.name.
func (p *player) table(f literal.Field) (catalog.Name, error) {
	found := named(p.project.Graph, f.Text, func(*graph.Action) bool { return true })
	if name, err := catalog.ParseName(f.Text); len(found) == 0 && err == nil && name.Dataset != "" {
		return p.Sandboxes.Qualify(name), nil
	}
	action, err := p.single(f.Text, f.At(), found)
	if err != nil {
		return catalog.Name{}, err
	}
	return p.Sandboxes.NameOf(action), nil
}
