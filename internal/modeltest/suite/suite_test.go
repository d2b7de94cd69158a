package suite

import (
	"context"
	"slices"
	"testing"
)

func TestResultsAreShownInOrderWhicheverEndsFirst(t *testing.T) {
	thirdBegan := make(chan struct{}) // With two at a time, the second has ended by then.
	tests := []Test{
		{Name: "a", Run: func(context.Context) Outcome { <-thirdBegan; return Outcome{} }},
		{Name: "b", Run: func(context.Context) Outcome { return Outcome{Differences: []string{"wrong"}} }},
		{Name: "c", Run: func(context.Context) Outcome { close(thirdBegan); return Outcome{} }},
	}
	var shown []string
	results := Run(t.Context(), tests, 2, func(r Result) { shown = append(shown, r.Name) })
	if !slices.Equal(shown, []string{"a", "b", "c"}) {
		t.Fatalf("shown %v", shown)
	}
	if !results[0].Passed() || results[1].Passed() || !results[2].Passed() {
		t.Errorf("got %+v", results)
	}
}

func TestInterruptedTestHasNoResultAndStartsNoOther(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	tests := []Test{
		{Run: func(ctx context.Context) Outcome { interrupt(); return Broken(ctx.Err()) }},
		{Run: func(context.Context) Outcome { t.Error("it began after the interruption"); return Outcome{} }},
	}
	if results := Run(ctx, tests, 1, func(Result) {}); len(results) > 0 {
		t.Errorf("got %+v", results)
	}
}
