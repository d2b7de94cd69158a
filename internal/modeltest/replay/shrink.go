package replay

import "slices"

// maxTrials bounds the search for a smaller history. Each trial takes a sandbox and a few runs.
const maxTrials = 60

// shrinker looks for a smaller history that goes wrong in the same way.
type shrinker struct {
	*replay

	best   failure
	trials int
}

// shrink takes away runs and rows until each one that is left is needed, or the trials are used up.
func (p *replay) shrink(f failure) failure {
	s := &shrinker{replay: p, best: f}
	for size := -1; size != s.best.history.size(); {
		size = s.best.history.size()
		s.dropRounds()
		for i := range slices.Backward(s.best.history) {
			for _, from := range p.sources {
				s.dropFacts(i, from)
			}
		}
	}
	if s.trials > maxTrials {
		p.note("the search stopped after %d trials, so there may be a smaller history", maxTrials)
	}
	return s.best
}

func (h history) size() int {
	n := len(h)
	for _, r := range h {
		n += len(r.facts)
	}
	return n
}

// accept keeps a history if it goes wrong as the best one does.
// An emptied table has faults of its own, such as a NULL watermark.
func (s *shrinker) accept(h history) bool {
	s.trials++
	if s.trials > maxTrials {
		return false
	}
	found, err := s.try(h)
	was := s.best.finding
	same := found.Lost > 0 && was.Lost > 0 || found.Doubled > 0 && was.Doubled > 0 ||
		found.Stray > 0 && was.Stray > 0 || found.failed != "" && was.failed != ""
	if err != nil || !same || found.startedEmpty && !was.startedEmpty {
		return false
	}
	s.best.history, s.best.finding = h, found
	return true
}

// dropRounds starts later or ends earlier. To leave out a run in between would turn any history into an outage.
func (s *shrinker) dropRounds() {
	for h := s.best.history; len(h) > 2; h = s.best.history {
		later := slices.Clone(h[1:])
		later[0].facts = slices.Concat(h[0].facts, h[1].facts)
		if !s.accept(h[:2]) && (len(h) == 3 || !s.accept(h[:len(h)-1])) && !s.accept(later) {
			return
		}
	}
}

// dropFacts takes away a source's rows in a round: all, then halves, then quarters, down to single ones.
func (s *shrinker) dropFacts(index int, from *source) {
	r := s.best.history[index]
	if r.revised != nil {
		return
	}
	others := slices.DeleteFunc(slices.Clone(r.facts), func(f fact) bool { return f.source == from })
	own := slices.DeleteFunc(slices.Clone(r.facts), func(f fact) bool { return f.source != from })
	keep := func(facts []fact) bool {
		h := slices.Clone(s.best.history)
		h[index].facts = slices.Concat(others, facts)
		if len(facts) == len(own) || index == 0 && len(h[0].facts) == 0 || !s.accept(h) {
			return false
		}
		own = facts
		return true
	}
	// Most faults need only the newest row or the oldest.
	if len(own) == 0 || keep(nil) || keep(own[len(own)-1:]) || keep(own[:1]) {
		return
	}
	for chunk := len(own) / 2; chunk > 0 && s.trials <= maxTrials; chunk = min(chunk, len(own)) / 2 {
		for start := 0; start < len(own) && len(own) > 1; {
			if rest := slices.Concat(own[:start], own[min(start+chunk, len(own)):]); len(rest) == 0 || !keep(rest) {
				start += chunk
			}
		}
	}
}
