// Package replay tests an incremental model with no test to write. It feeds the model its sources in
// several histories, and compares the table that each leaves with a full refresh at the same clock.
//
// source.go reads the rows and generate.go invents them; history.go deals them out to runs; trial.go
// plays one history in a sandbox; shrink.go and story.go make a failure small and readable.
package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/modeltest/sandbox"
	"tidemark/internal/modeltest/scenario"
	"tidemark/internal/modeltest/suite"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/schemafile"
	"tidemark/internal/warehouse"
	"tidemark/internal/workspace"
)

// Options are the choices of the command line.
type Options struct {
	Histories []string // those to try; with none, all that apply
	Days      int      // how many of the last days get a run each
	LateDays  int      // how many runs the late rows miss
	Seed      int
	Arrivals  []string // table.column, for sources whose rows arrive by another column than would be guessed
	Save      bool     // store each smallest failing history as a scenario
}

// Runner makes replays ready to run.
type Runner struct {
	Options

	// Tried, if set, is told of each history as it ends. It may be called concurrently.
	Tried func(model string, h suite.History)

	origin    *workspace.Workspace // holds the sources' rows, and is only read
	sandboxes *sandbox.Maker
	saved     schemafile.Tables

	describing sync.Mutex
	known      *workspace.Sources
}

// Models returns those of some actions that can be replayed.
func Models(p *workspace.Project, actions []*graph.Action) []*graph.Action {
	return slices.DeleteFunc(slices.Clone(actions), func(a *graph.Action) bool {
		return a.Disabled || a.Kind != graph.KindIncremental && !p.HasWindow(a)
	})
}

// NewRunner returns one that takes the sources from a workspace, or else from the project's saved schemas.
func NewRunner(ctx context.Context, w *workspace.Workspace, o Options) (*Runner, error) {
	saved, err := schemafile.Load(w.Dir)
	if err != nil {
		return nil, err
	}
	boxes := &sandbox.Maker{Origin: w}
	return &Runner{Options: o, origin: w, sandboxes: boxes, saved: saved, known: w.Sources(ctx, nil)}, nil
}

// Tests returns a test for each model. It fails if an entry of Arrivals is about no source of theirs.
func (r *Runner) Tests(models []*graph.Action) (tests []suite.Test, err error) {
	for _, model := range models {
		tests = append(tests, r.test(model))
	}
	return tests, r.checkArrivals(models)
}

func (r *Runner) test(model *graph.Action) suite.Test {
	run := func(ctx context.Context) suite.Outcome {
		p := &replay{Runner: r, ctx: ctx, model: model}
		err := p.prepare()
		if err == nil {
			err = p.tryAll()
		}
		if err != nil {
			broken := suite.Broken(err)
			p.Failure, p.Unsupported = broken.Failure, broken.Unsupported
		}
		return p.Outcome
	}
	return suite.Test{Kind: suite.Replay, Name: model.Target.Short(), File: model.File, Run: run}
}

// replay is the replay of one model.
type replay struct {
	*Runner
	suite.Outcome

	ctx   context.Context
	model *graph.Action
	chain []*graph.Action // what the model needs, and the model last

	sources []*source
	facts   []fact      // all the sources' rows, by time
	days    []time.Time // those on which rows arrive

	whole    warehouse.Result // the full refresh of all rows
	volatile []string         // the columns that two full refreshes disagree on
}

func (p *replay) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// inputs returns a model, last, with the actions that it needs, and the sources of them all.
func (r *Runner) inputs(model *graph.Action) ([]*graph.Action, []*catalog.Table, error) {
	chain, err := r.origin.Graph.Select(graph.Selection{Actions: []string{model.Target.String()}, IncludeDeps: true})
	if err != nil {
		return nil, nil, err
	}
	// An assertion about whole data need not hold for a part of it.
	chain = slices.DeleteFunc(chain, func(a *graph.Action) bool { return a.Kind == graph.KindAssertion })
	r.describing.Lock()
	defer r.describing.Unlock()
	tables, missing, err := r.known.Inputs(chain, r.saved)
	if err == nil && len(missing) > 0 {
		err = diag.New(diag.Range{}, "%s is neither in the warehouse nor among the saved schemas", missing[0]).
			Note("fix", "copy some of its rows with `tidemark sample`, or save its schema with `tidemark schema pull`.")
	}
	return chain, tables, err
}

func (p *replay) prepare() error {
	chain, tables, err := p.inputs(p.model)
	if err != nil {
		return err
	}
	p.chain = chain
	if err := p.gather(tables); err != nil {
		return err
	}
	return p.calibrate()
}

// failure is a history that the model does not survive.
type failure struct {
	name    string
	history history
	finding
}

func (p *replay) tryAll() error {
	var shortest *failure
	for _, kind := range kinds {
		if !p.wants(kind) {
			continue
		}
		h, detail := kind.make(p)
		result := suite.History{Name: kind.name, Verdict: suite.NotTried, Detail: detail}
		if h != nil {
			found, err := p.try(h)
			switch _, unfair := errors.AsType[unfair](err); {
			case unfair:
				result.Detail = err.Error()
			case err != nil:
				return err
			case !found.any():
				result.Verdict = suite.Survived
			default:
				result.Verdict, result.Detail = suite.Differed, detail+": "+found.String()
				// If daily runs go wrong, the other histories may only repeat that.
				if shortest == nil || shortest.name != "daily" && len(h) < len(shortest.history) {
					shortest = &failure{kind.name, h, found}
				}
			}
		}
		p.Histories = append(p.Histories, result)
		if p.Tried != nil {
			p.Tried(p.model.Target.Short(), result)
		}
	}
	if shortest != nil {
		return p.report(p.shrink(*shortest))
	}
	if !slices.ContainsFunc(p.Histories, func(h suite.History) bool { return h.Verdict == suite.Survived }) {
		return diag.New(p.model.Range, "no history could be tried on %s", p.model.Target.Short())
	}
	return nil
}

func (p *replay) wants(k kind) bool {
	if len(p.Options.Histories) > 0 {
		return slices.Contains(p.Options.Histories, k.name)
	}
	return k.usual == nil || k.usual(p)
}

func (p *replay) report(f failure) error {
	p.Differences = p.story(f)
	if !p.Save {
		return nil
	}
	name := strings.Join([]string{p.model.Canonical.Name, f.name}, "_")
	file, err := scenario.Save(p.origin.Dir, name, p.scenario(f))
	if err == nil {
		p.note("saved as %s", file)
	}
	return err
}
