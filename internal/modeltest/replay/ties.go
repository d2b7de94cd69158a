package replay

import (
	"slices"
	"time"

	"tidemark/internal/bq/value"
)

// ties has a row arrive after a run, with the very time of the newest row that the run saw.
func (p *replay) ties() (history, string) {
	const detail = "a row with the same time as the last one loaded"
	if len(p.days) < 2 || !p.timed() {
		return nil, p.whyNoTimes()
	}
	shown := p.shownFacts()
	final := shown[len(shown)-1]
	before := slices.IndexFunc(shown, func(f fact) bool {
		return f.source == final.source && f.day().Equal(final.day())
	})
	newest := -1
	for i, f := range shown[:before] {
		if f.source == final.source {
			newest = i
		}
	}
	if newest < 0 {
		return nil, "the source that arrives last has rows of only one day"
	}
	mark := shown[newest]
	h := p.runsAfter(mark.day(), mark.day().Add(day))
	h[1].facts = nil

	// Rows that tie already are the fairest. They are split between the runs.
	tied := 0
	h[0].facts = slices.DeleteFunc(h[0].facts, func(f fact) bool {
		if f.source != mark.source || !f.at.Equal(mark.at) {
			return false
		}
		tied++
		if tied%2 == 0 {
			h[1].facts = append(h[1].facts, f)
		}
		return tied%2 == 0
	})
	if tied < 2 {
		alike := slices.DeleteFunc(slices.Clone(shown[before:]), func(f fact) bool { return f.source != mark.source })
		unlike := slices.MaxFunc(alike,
			func(a, b fact) int { return distance(a, mark) - distance(b, mark) })
		h[1].facts, h[1].invented = []fact{retimed(unlike, mark)}, true
	}
	return h, detail
}

// shownFacts returns the timed facts whose time is in the model's table, and so have passed its filters.
// If those do not span two days, it returns all.
func (p *replay) shownFacts() []fact {
	inTable := map[time.Time]bool{}
	for _, row := range p.whole.Rows {
		for _, v := range row {
			inTable[timeOf(v)] = true
		}
	}
	timed := slices.DeleteFunc(slices.Clone(p.facts), func(f fact) bool { return f.at.IsZero() })
	shown := slices.DeleteFunc(slices.Clone(timed), func(f fact) bool { return !inTable[f.at] || f.at.Equal(f.day()) })
	if len(shown) == 0 || shown[0].day().Equal(shown[len(shown)-1].day()) {
		return timed
	}
	return shown
}

// distance counts the columns in which two rows of a source differ.
func distance(a, b fact) (n int) {
	for i := range a.row {
		if value.Compare(a.row[i], b.row[i]) != 0 {
			n++
		}
	}
	return n
}

// retimed returns a fact with all the times of another.
func retimed(f, like fact) fact {
	f.at, f.suffix, f.row = like.at, like.suffix, slices.Clone(f.row)
	for i, column := range f.source.Schema {
		if isTime(column.Type) {
			f.row[i] = like.row[i]
		}
	}
	return f
}
