package window

import (
	"maps"
	"slices"
	"strings"

	"tidemark/internal/bq/partition"
	"tidemark/internal/diag"
	"tidemark/internal/engine/impact"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/plan"
)

// guards reports whether history: keep looks for expiry in a source.
func (o *Observation) guards(source *impact.Source) bool {
	return o.Model.Settings.KeepHistory && source.Watched() && source.Divided() && source.Whole == nil
}

// oldestOf returns where a source now begins. A part that has only just appeared does not count: an old row that
// arrives late must not make expiry look like a deletion from the middle.
func oldestOf(source *impact.Source, before SourceRecord) (impact.Stretch, bool) {
	all := source.Timeline(source.Parts)
	if was := source.Timeline(before.Parts); before.Layout == layoutOf(source) {
		isNew := func(s impact.Stretch) bool { return was.At(s.Lo).Rows == 0 }
		if lasting := slices.DeleteFunc(slices.Clone(all), isNew); len(lasting) > 0 {
			all = lasting
		}
	}
	if len(all) == 0 {
		return impact.Stretch{}, false
	}
	return all.WithoutStrays()[0], true
}

// freezeExpired sets aside the ranges that depend on rows which have gone from the old end of a source, and returns
// the parts that this accounts for. Rows that have gone from elsewhere were deleted on purpose, and are a risk.
func (d *Decision) freezeExpired(source *impact.Source, before, now SourceRecord) (expired inputs.Stamps) {
	if !d.guards(source) { // its one part may have lost old rows and gained new ones
		if !maps.Equal(before.Parts, now.Parts) {
			d.atRisk(partition.All(), lossIn(source, before.Parts, now.Parts))
		}
		return nil
	}
	was, is := source.Timeline(before.Parts), source.Timeline(source.Parts)
	oldest, lasts := oldestOf(source, before)
	expired, shrunk := inputs.Stamps{}, inputs.Stamps{}
	for _, stretch := range was {
		switch rows := is.At(stretch.Lo).Rows; {
		case rows < stretch.Rows && (!lasts || stretch.Lo < oldest.Lo || was.At(oldest.Lo).Rows == 0):
			maps.Copy(expired, stretch.Parts)
		case lasts && stretch.Lo == oldest.Lo && d.freezeCut(source, before, stretch, oldest, len(is) > 1):
			maps.Copy(expired, stretch.Parts)
		case rows < stretch.Rows:
			maps.Copy(shrunk, stretch.Parts)
		}
	}
	d.freeze(source.Affects(expired.IDs()))
	for id, stamp := range before.Parts { // NULL and what is out of range are on no timeline
		if strings.HasPrefix(string(id), "__") && source.Parts[id].Rows() < stamp.Rows() {
			shrunk[id] = stamp
		}
	}
	if len(shrunk) > 0 {
		d.atRisk(source.Affects(shrunk.IDs()), source.Describe(shrunk.IDs())+" lost rows")
	}
	return expired
}

func lossIn(source *impact.Source, before, now inputs.Stamps) string {
	if now.Rows() < before.Rows() {
		return source.Label() + " lost rows"
	}
	return ""
}

// freezeCut looks for a retention job's cut inside the oldest stretch, and reports whether all of that is frozen.
// The only stretch of a source is never, since its new rows would then be left out.
func (d *Decision) freezeCut(source *impact.Source, before SourceRecord, was, is impact.Stretch, hasNewer bool) bool {
	if maps.Equal(was.Parts, is.Parts) {
		return false
	}
	shrank, earliest := is.Rows < was.Rows, d.Earliest[source]
	if earliest == nil && shrank && hasNewer {
		if d.Record.Frozen.Empty() { // this once, for it may be a correction
			d.warnFrozen(d.Model.Partitioning.Align(source.Affects(was.Parts.IDs())),
				source.Describe(was.Parts.IDs())+" lost rows, which is taken for expiry")
		}
		return true
	}
	began, known := is.Lo, before.knowsEarliest(source, is)
	if known {
		began = *before.Earliest
	}
	if earliest != nil && *earliest > began && (known || shrank) {
		d.freeze(source.Reaches(partition.Of(partition.Range{Lo: began, Hi: *earliest + 1})))
	}
	d.atRisk(source.Affects(is.Parts.IDs()), "") // new rows may hide that old ones have gone
	return false
}

// freezeBeyond sets aside the built ranges that reach further back than a source of which no earlier state is known.
func (d *Decision) freezeBeyond(source *impact.Source, before SourceRecord) {
	if d.guards(source) {
		cut := source.Parts.Rows() < before.Parts.Rows()
		d.freeze(d.beyond(source, before, cut).Intersect(d.held()))
	}
}

// beyond returns the ranges that depend on what is older than a source's first row.
// If the source is known to have been cut, its first partition may be only a part of what it was.
func (o *Observation) beyond(source *impact.Source, before SourceRecord, cut bool) partition.Set {
	begins := int64(partition.Max)
	oldest, ok := oldestOf(source, before)
	switch earliest := o.Earliest[source]; {
	case earliest != nil:
		begins = *earliest
	case ok && cut && len(source.Parts) > 1:
		begins = oldest.Hi
	case ok:
		begins = oldest.Lo
	}
	return o.Model.Partitioning.Align(source.Reaches(source.Before(begins)))
}

func (d *Decision) freeze(rows partition.Set) {
	d.next.Frozen = d.next.Frozen.Union(d.Model.Partitioning.Align(rows))
}

// thaw gives up the frozen ranges of a table whose history is no longer kept.
func (d *Decision) thaw() {
	if frozen := d.next.Frozen; !d.Model.Settings.KeepHistory && !frozen.Empty() {
		const reason = "its history is no longer kept"
		d.add(plan.Cause{Range: frozen, Reason: reason})
		d.risks, d.next.Frozen = append(d.risks, risk{frozen, reason}), partition.Set{}
	}
}

func (d *Decision) warnFrozen(rows partition.Set, though string) {
	warning := diag.Warn(d.Action.Range, "%s keeps its rows for %s, though %s",
		d.Action.Target.Name, d.Model.Partitioning.Describe(rows), though).
		Note("why", "They depend on source rows that have expired, and its history is keep.")
	d.Warnings = append(slices.Clip(d.Warnings), warning)
}
