package window

import (
	"fmt"
	"maps"
	"slices"

	"tidemark/internal/bq/partition"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
)

// Survey says which ranges of a table may differ from its query, and why.
type Survey struct {
	*Table
	Stale    partition.Set
	Causes   []plan.Cause
	Warnings diag.List

	next     Record               // as it is to be stored, but for Stale and the seal
	changed  map[*Source][]PartID // what is new since the record
	unproved partition.Set        // stale ranges whose sources may never have been held against a declared mapping
	snapshot bool
	found    partition.Set // where Explore has found rows
	pending  Record        // as the latest Work stores it
}

// Survey compares the table and its sources with the record.
func (t *Table) Survey() (*Survey, error) {
	s := &Survey{Table: t, next: t.Record, changed: map[*Source][]PartID{}}
	s.next.Model, s.next.Sources = t.fingerprint, t.sourceRecords()
	reason, err := s.reasonToRebuild()
	if err != nil {
		return nil, err
	}
	if !t.exists() || t.site.Options.FullRefresh {
		s.next.Frozen = partition.Set{}
	} else {
		for _, source := range t.Sources {
			s.compareSource(source, reason != "")
		}
		s.compareOwn()
	}
	s.unproved = t.Record.Stale
	if reason != "" {
		s.Causes, s.unproved, s.next.Backfill = nil, partition.All(), nil
		s.add(plan.Cause{Range: partition.All(), Reason: reason})
	} else if t.Unstable != nil {
		s.add(*t.Unstable)
	}
	return s.settle(), nil
}

func (t *Table) sourceRecords() map[string]SourceRecord {
	records := map[string]SourceRecord{}
	for source, parts := range t.sources {
		record := SourceRecord{Parts: maps.Clone(parts)}
		if source.divided() && !source.sharded() {
			record.Layout = source.Partitioning.String()
		}
		for _, id := range t.streaming[source] {
			record.Parts[id] = Stamp{-1} // matches nothing, so it is read again once the buffer is gone
		}
		records[source.Name.String()] = record
	}
	return records
}

// reasonToRebuild returns "" if what the table holds can be built on.
func (s *Survey) reasonToRebuild() (string, error) {
	keep, name := s.Settings.KeepHistory, s.Action.Target.Name
	holdsRows := s.Stored != nil && s.Stored.Rows > 0
	switch {
	case s.site.Options.FullRefresh && keep && holdsRows:
		return "", diag.New(s.Action.Range, "%s has history: keep, so --full-refresh would lose the rows whose sources have expired", name).
			Note("fix", "use backfill for the range that you mean, or take history: keep out of tidemark.yaml.")
	case s.Stored == nil:
		return "the table does not exist yet", nil
	case s.site.Options.FullRefresh:
		return "--full-refresh asks for it", nil
	case !s.exists():
		return "what stands under its name is not partitioned as its config says", nil
	case s.Record.Model == "" && holdsRows && (keep || s.Settings.Forward):
		return "", diag.New(s.Action.Range, "%s has rows, but no ledger that says what they were built from", name).
			Note("why", "With history: keep or onModelChange: forward, computing them again could change or lose them.").
			Note("fix", "tidemark adopt --actions %s --through DATE takes them as built.", name)
	case s.Record.Model == "":
		return "no ledger says what its rows were built from", nil
	case s.Record.Model != s.fingerprint && !s.Settings.Forward:
		s.snapshot = keep
		return "the model has changed", nil
	}
	return "", nil
}

func (s *Survey) add(cause plan.Cause) {
	cause.Range = s.Partitioning.Align(cause.Range)
	if !cause.Range.Empty() {
		s.Causes = append(s.Causes, cause)
	}
}

func (s *Survey) compareSource(source *Source, rebuilding bool) {
	key := source.Name.String()
	now := s.next.Sources[key]
	before, known := s.Record.Sources[key]
	switch lookback := source.Setting.Lookback; {
	case !source.watched():
		if known && !rebuilding { // so that its changes are seen if the setting is taken away
			s.next.Sources[key] = before
		}
		if lookback > 0 {
			since := partition.Range{Lo: int64(s.Partitioning.KeyAt(s.site.Now().Add(-lookback))), Hi: partition.Max}
			s.add(plan.Cause{Range: partition.Of(since), Reason: source.Label() + " has a lookback"})
		}
		return
	case source.invisible():
		s.add(plan.Cause{
			Range: partition.All(), Reason: source.whyInvisible(),
			Fix: fmt.Sprintf("set sources: {%s: {lookback: 7d}}, or onChange: ignore", source.Name.Object),
		})
		return
	case !known && s.Record.Model != s.fingerprint: // it came with a change of the model, which has its own rule
		return
	case before.Layout != now.Layout || !known:
		s.add(plan.Cause{Range: partition.All(), Reason: source.Label() + " is not the table that it was"})
		return
	}
	changed, gone := now.Parts.since(before.Parts)
	s.changed[source] = changed
	if s.Settings.KeepHistory && source.divided() {
		gone = s.freeze(source, before.Parts, gone)
	}
	streamed := s.streaming[source]
	s.because(source, slices.DeleteFunc(slices.Clone(changed), func(id PartID) bool { return slices.Contains(streamed, id) }), "changed")
	s.because(source, gone, "lost its rows")
	s.because(source, streamed, "has rows in the streaming buffer")
	s.foresee(source)
}

func (s *Survey) because(source *Source, parts []PartID, what string) {
	if len(parts) > 0 {
		s.add(source.cause(source.affects(parts), source.describe(parts)+" "+what))
	}
}

// cause explains a range by an event in a source, and if that range is everything, by what made it so.
func (s *Source) cause(rows partition.Set, event string) plan.Cause {
	if s.Whole == nil {
		return plan.Cause{Range: rows, Reason: event}
	}
	cause := *s.Whole
	cause.Reason = event + ", and " + cause.Reason
	return cause
}

// foresee adds what earlier actions of a previewed run would cause.
func (s *Survey) foresee(source *Source) {
	stored, _ := s.site.forecasts.Load(source.Name)
	switch forecast, _ := stored.(Forecast); {
	case forecast.Unknown:
		s.Causes = append(s.Causes, plan.Cause{Reason: source.Label() + " is added to first, so more may follow"})
	case !forecast.Rows.Empty():
		var rows partition.Set
		for _, m := range source.maps {
			rows = rows.Union(m.Affects(forecast.Rows))
		}
		s.add(source.cause(rows, source.Label()+" is rewritten first"))
	}
}

// freeze sets aside the ranges that depend on expired parts: those that are gone from the old end of a source.
// It returns the other parts that are gone, which were deleted on purpose.
func (s *Survey) freeze(source *Source, before Stamps, gone []PartID) []PartID {
	left := slices.DeleteFunc(before.ids(), func(id PartID) bool {
		_, found := slices.BinarySearch(gone, id)
		return found
	})
	var deleted, lapsed []PartID
	past := source.before(source.maps[0], left)
	for _, id := range gone {
		if past.Covers(source.values(source.maps[0], []PartID{id})) {
			lapsed = append(lapsed, id)
		} else {
			deleted = append(deleted, id)
		}
	}
	s.next.Frozen = s.next.Frozen.Union(s.Partitioning.Align(source.affects(lapsed)))
	return deleted
}

func (s *Survey) compareOwn() {
	s.add(plan.Cause{Range: s.Record.Stale, Reason: "it has not been built yet"})
	s.add(plan.Cause{Range: s.Record.Unsealed, Reason: "the run that wrote it ended before noting what it wrote"})
	changed, gone := s.own.since(s.Record.Seal)
	foreign := s.rowsOf(slices.Concat(changed, gone)).Minus(s.Record.Unsealed).Minus(s.Record.Stale)
	s.add(plan.Cause{Range: foreign, Reason: "something else wrote to it"})
}

// settle takes out of the causes what must not be written.
func (s *Survey) settle() *Survey {
	if !s.Settings.KeepHistory {
		s.add(plan.Cause{Range: s.next.Frozen, Reason: "its history is no longer kept"})
		s.snapshot, s.next.Frozen = !s.next.Frozen.Empty(), partition.Set{}
	}
	causes, closed, kept := s.Causes, s.closed(), s.next.Frozen
	if s.Stored != nil {
		kept = kept.Minus(expired(s.Stored, s.site.Now()))
	}
	s.Causes = nil
	for _, cause := range causes {
		if frozen := cause.Range.Intersect(kept); !frozen.Empty() && !cause.Range.Covers(partition.All()) {
			s.Warnings = append(s.Warnings, s.leftFrozen(frozen, cause.Reason))
		}
		if open := cause.Range.Minus(closed); cause.Range.Empty() || !open.Empty() {
			cause.Range = open
			s.Causes, s.Stale = append(s.Causes, cause), s.Stale.Union(open)
		}
	}
	s.shorten()
	return s
}

func (s *Survey) leftFrozen(rows partition.Set, though string) *diag.Diagnostic {
	return diag.Warn(s.Action.Range, "%s keeps its rows for %s, though %s", s.Action.Target.Name, s.Partitioning.Describe(rows), though).
		Note("why", "They depend on source partitions that have expired, and its history is keep.")
}

// closed returns the ranges that are never written: the frozen ones, and those whose rows would expire at once.
func (s *Survey) closed() partition.Set {
	if !s.exists() || s.Record.Model != s.fingerprint || s.site.Options.FullRefresh { // the expiry may be about to change
		return s.next.Frozen
	}
	return s.next.Frozen.Union(expired(s.Stored, s.site.Now()))
}
