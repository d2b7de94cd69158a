package sqltree

import "iter"

// Steps yields steps with those nested in them, parents first.
func Steps(steps []Step) iter.Seq[Step] {
	return func(yield func(Step) bool) { walkSteps(steps, yield) }
}

func walkSteps(steps []Step, yield func(Step) bool) bool {
	for _, step := range steps {
		if !yield(step) {
			return false
		}
		for _, body := range Bodies(step) {
			if !walkSteps(body, yield) {
				return false
			}
		}
	}
	return true
}

// Bodies returns the lists of steps directly inside a step.
func Bodies(step Step) [][]Step {
	switch s := step.(type) {
	case *Block:
		return [][]Step{s.Body, s.Handler}
	case *Loop:
		return [][]Step{s.Body}
	case *For:
		return [][]Step{s.Body}
	case *If:
		var bodies [][]Step
		for _, arm := range s.Arms {
			bodies = append(bodies, arm.Body)
		}
		return append(bodies, s.Else)
	}
	return nil
}

// SpanOf returns where a run of one or more steps stands.
func SpanOf(steps []Step) Span { return Span{steps[0].Span().Start, steps[len(steps)-1].Span().End} }

// IsPreamble reports whether a step is one that BigQuery takes only at the start, so that a DECLARE may follow it.
func IsPreamble(step Step) bool {
	_, declares := step.(*Declare)
	return declares || SetsLocation(step)
}

// SetsLocation reports whether a step is the one that must come before all others.
func SetsLocation(step Step) bool {
	set, ok := step.(*Set)
	return ok && set.Names[0] == "@@location"
}

// IsOpaque reports whether a step runs statements that cannot be seen in the script.
func IsOpaque(step Step) bool {
	switch step.(type) {
	case *CallProcedure, *ExecuteImmediate:
		return true
	}
	return false
}
