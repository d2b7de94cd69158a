// Package suite runs tests of any kind side by side, and holds what became of them.
package suite

import (
	"context"
	"errors"
	"sync"
	"time"

	"tidemark/internal/diag"
	"tidemark/internal/warehouse"
)

// Kind says where a test comes from.
type Kind string

// The kinds of test.
const (
	Unit     Kind = "unit"
	Scenario Kind = "scenario"
	Replay   Kind = "replay"
)

// Test is a test that is ready to run. It shares no tables with another.
type Test struct {
	Kind       Kind
	Name, File string
	Run        func(context.Context) Outcome
}

// Outcome is what a test found.
type Outcome struct {
	Differences []string         // between what was expected and what happened
	Failure     *diag.Diagnostic // why the test could not be carried through
	Unsupported bool             // the failure is SQL that the local warehouse lacks
	Notes       []string         // worth reading even if the test passed
	Histories   []History        // of a replay
}

// History is how a model fared in one history of a replay.
type History struct {
	Name    string
	Verdict Verdict
	Detail  string
}

// Verdict is the result of a History.
type Verdict string

// The verdicts.
const (
	Survived Verdict = "survived"
	Differed Verdict = "differed"
	NotTried Verdict = "not tried"
)

// Broken is the outcome of a test that err stopped.
func Broken(err error) Outcome {
	unsupported := errors.Is(err, errors.ErrUnsupported) || warehouse.Is(err, warehouse.Unsupported)
	return Outcome{Failure: diag.From(err), Unsupported: unsupported}
}

// Passed reports whether the test ran to its end and found nothing wrong.
func (o Outcome) Passed() bool { return o.Failure == nil && len(o.Differences) == 0 }

// Messages says why the test did not pass.
func (o Outcome) Messages() []string {
	if o.Failure == nil {
		return o.Differences
	}
	return append([]string{o.Failure.Error()}, o.Differences...)
}

// Result is a test with its outcome.
type Result struct {
	Test
	Outcome

	Duration time.Duration
}

// Run runs the tests, so many at a time. It hands show each result, in order, as soon as it can.
// When ctx ends, it returns the results up to there.
func Run(ctx context.Context, tests []Test, concurrency int, show func(Result)) (results []Result) {
	done := make([]chan Result, len(tests))
	for i := range done {
		done[i] = make(chan Result, 1)
	}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		slots := make(chan struct{}, max(concurrency, 1))
		for i, test := range tests {
			slots <- struct{}{}
			if ctx.Err() != nil {
				close(done[i])
				return
			}
			running.Go(func() {
				began := time.Now()
				outcome := test.Run(ctx)
				done[i] <- Result{test, outcome, time.Since(began)}
				<-slots
			})
		}
	})
	for _, next := range done {
		result := <-next
		if ctx.Err() != nil {
			break
		}
		show(result)
		results = append(results, result)
	}
	return results
}
