package replay

import (
	"fmt"
	"slices"
	"time"

	"tidemark/internal/diag/english"
)

// history is a series of runs.
type history []round

// round is a run, and the rows that have arrived since the one before.
type round struct {
	clock time.Time
	facts []fact
	// revised, if set, is a row that has arrived before. It is taken out before facts arrive.
	revised *fact
	// invented is set if a fact has been given another time than it had.
	invented bool
}

// kind is a way to deal out rows. make returns the history and what it is, or nil and why there is none.
type kind struct {
	name  string
	make  func(*replay) (history, string)
	usual func(*replay) bool // whether it is tried unasked; nil for always
}

var kinds = []kind{
	{"daily", (*replay).daily, nil},
	{"repeat", (*replay).repeat, nil},
	{"outage", (*replay).outage, nil},
	{"ties", (*replay).ties, nil},
	{"late", (*replay).late, nil},
	// Real rows show for themselves whether a key ever comes again.
	{"moved", (*replay).moved, func(p *replay) bool {
		return p.filtersMerge() &&
			slices.ContainsFunc(p.sources, func(s *source) bool { return s.generated && s.arrival != "" })
	}},
}

// Histories lists the names of the histories.
func Histories() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

// runAfter is when the run that follows a day takes place.
func runAfter(d time.Time) time.Time { return d.Add(day + time.Hour) }

// runsAfter has a run follow each of the given days. Rows of later days never arrive.
func (p *replay) runsAfter(days ...time.Time) (h history) {
	rest := p.facts
	for _, d := range slices.Compact(slices.Clone(days)) {
		n, _ := slices.BinarySearchFunc(rest, d.Add(day), func(f fact, end time.Time) int { return f.at.Compare(end) })
		h, rest = append(h, round{clock: runAfter(d), facts: slices.Clone(rest[:n])}), rest[n:]
	}
	return h
}

// lastDays has a run follow each of the last n days, if there are two or more.
func (p *replay) lastDays(n int) history {
	if len(p.days) < 2 {
		return nil
	}
	return p.runsAfter(p.days[max(len(p.days)-n, 0):]...)
}

const needsTwoDays = "the sources have rows of only one day"

func (p *replay) daily() (history, string) {
	// A day without rows has its run too, or it would be an outage.
	last := p.days[len(p.days)-1]
	var days []time.Time
	for _, d := range p.days {
		if days == nil && last.Sub(d) <= time.Duration(p.Days)*day {
			for ; !d.After(last); d = d.Add(day) {
				days = append(days, d)
			}
		}
	}
	if len(days) < 2 {
		return nil, fmt.Sprintf("only one of the last %d days has rows; see --days", p.Days+1)
	}
	return p.runsAfter(days...), fmt.Sprintf("a run after each of %d days", len(days))
}

func (p *replay) repeat() (history, string) {
	h := p.runsAfter(p.days[len(p.days)-1])
	return append(h, round{clock: h[0].clock.Add(time.Hour)}), "the same run twice"
}

// outage runs after the first day, the middle one and the last, so the gaps are as long as the rows allow.
func (p *replay) outage() (history, string) {
	const enoughToHalve = 8
	n := len(p.days)
	days := []time.Time{p.days[0], p.days[n-1]}
	if n >= enoughToHalve {
		days = slices.Insert(days, 1, p.days[n/2])
	}
	var longest time.Duration
	for i := 1; i < len(days); i++ {
		longest = max(longest, days[i].Sub(days[i-1]))
	}
	if longest <= day {
		return nil, "the sources have rows of fewer than three days"
	}
	return p.runsAfter(days...), english.LargeCount(int64(longest/day)-1, "day") + " without a run"
}

// late holds back every other row of a day. The day's last row is on time, so a watermark passes them.
func (p *replay) late() (history, string) {
	h := p.lastDays(p.LateDays + 1)
	if h == nil || !p.timed() {
		return nil, p.whyNoTimes()
	}
	first, last := &h[0], &h[len(h)-1]
	var kept, held []fact
	behind := map[*source]int{}
	for _, f := range slices.Backward(first.facts) {
		if runAfter(f.day()).Equal(first.clock) {
			behind[f.source]++
			if behind[f.source]%2 == 0 {
				held = append(held, f)
				continue
			}
		}
		kept = append(kept, f)
	}
	if held == nil {
		return nil, "the day to hold rows back from has only one"
	}
	slices.Reverse(kept)
	slices.Reverse(held)
	first.facts, last.facts = kept, append(held, last.facts...)
	return h, "rows that arrive " + english.LargeCount(int64(last.clock.Sub(first.clock)/day), "day") + " late"
}

func (p *replay) timed() bool {
	return slices.ContainsFunc(p.sources, func(s *source) bool { return s.arrival != "" })
}

func (p *replay) whyNoTimes() string {
	if !p.timed() {
		return "no source has a time"
	}
	return needsTwoDays
}

func (p *replay) filtersMerge() bool {
	inc := p.model.Table.Incremental
	return inc != nil && len(inc.UniqueKey) > 0 && (inc.UpdatePartitionFilter != "" || len(inc.Predicates) > 0) &&
		!p.origin.Settings(p.model).KeyFixesPartition
}

// moved has the oldest row change, so that its key comes again with a new time.
func (p *replay) moved() (history, string) {
	if !p.filtersMerge() {
		return nil, "the model has no MERGE filter that could hide a match"
	}
	if len(p.days) < 2 || !p.timed() {
		return nil, p.whyNoTimes()
	}
	shown := p.shownFacts()
	old, last := shown[0], p.days[len(p.days)-1]
	if old.source.piecemeal() {
		return nil, "the rows of shards and of ingestion-time partitions do not move"
	}
	next := last.Add(day)
	changed := fact{source: old.source, at: next, row: slices.Clone(old.row)}
	for i, column := range old.source.Schema {
		if isTime(column.Type) {
			changed.row[i] = valueAt(next, column.Type.Kind)
		}
	}
	h := append(p.runsAfter(last), round{clock: runAfter(next), facts: []fact{changed}, revised: &old, invented: true})
	return h, fmt.Sprintf("a row is updated after %s", english.LargeCount(int64(next.Sub(old.day())/day), "day"))
}
