package window

import (
	"maps"
	"slices"

	"tidemark/internal/bq/partition"
	"tidemark/internal/diag"
	"tidemark/internal/engine/impact"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/plan"
	"tidemark/internal/sql/build"
)

// Proof says which declared mapping a source's rows have been held against. Its JSON is part of the ledger's format.
type Proof struct {
	Model  string `json:"model,omitempty"`
	Before int64  `json:"before,omitempty"`
	After  int64  `json:"after,omitempty"`
	// Trusted is set if there has been no check, and the rows are taken as built all the same.
	Trusted bool `json:"trusted,omitempty"`
}

// implies reports whether rows that have passed one check would pass another.
func (p Proof) implies(other Proof) bool {
	return p.Model == other.Model && p.Before <= other.Before && p.After <= other.After
}

// planProofs chooses the parts that are held against each declared mapping. Before any write that rests on a mapping,
// every part must have been: a row that lies outside it would be left out, however long ago it came.
func (d *Decision) planProofs() {
	d.unproved, d.next.Sources = map[*impact.Source][]inputs.PartID{}, maps.Clone(d.next.Sources)
	whole := d.rows.Covers(partition.All()) && len(d.pieces()) == 1
	for _, source := range d.Model.Sources {
		key := source.Name.String()
		record, before := d.next.Sources[key], d.Record.Sources[key].Proved
		changed, compared := d.changed[source]
		record.Proved = d.wantedProof(source)
		switch partner := d.partnerChanged(source); {
		case source.Declared == nil:
		case partner && whole && !d.anew && d.Record.Model == d.Digest:
			// Nothing rests on it, and tomorrow may be the same.
			record.Proved = Proof{}
		case before.implies(record.Proved) && (compared || !source.Watched()) && !partner:
			d.unproved[source] = changed
		case before.Trusted && d.rows.Empty() && len(changed) == 0:
			record.Proved = before
		default:
			d.unproved[source] = source.Parts.IDs()
		}
		d.next.Sources[key] = record
	}
}

// doubtOldRows is for parts that have changed before they were ever held against the source's mapping.
// A row that broke it may have been built on, and no check can find that row now.
func (d *Decision) doubtOldRows(source *impact.Source, before SourceRecord, parts []inputs.PartID) {
	proved := source.Declared == nil || before.Proved.Trusted || before.Proved.implies(d.wantedProof(source))
	existed := func(id inputs.PartID) bool { return before.Parts[id].Rows() > 0 }
	if !proved && !d.Model.Settings.Forward && slices.ContainsFunc(parts, existed) {
		reason := source.Label() + " changed before its declared mapping was checked"
		d.add(plan.Cause{Range: partition.All(), Reason: reason})
		d.atRisk(partition.All(), "")
	}
}

// wantedProof is that of a source's declared mapping. It is zero if the source has none.
func (o *Observation) wantedProof(source *impact.Source) Proof {
	if source.Declared == nil {
		return Proof{}
	}
	before, after := source.Setting.Before, source.Setting.After
	return Proof{Model: o.Digest, Before: before.Count + int64(before.Time), After: after.Count + int64(after.Time)}
}

// partnerChanged reports whether a source with no mapping has changed, whose join may have hidden rows of this one.
func (d *Decision) partnerChanged(source *impact.Source) bool {
	return slices.ContainsFunc(d.Model.Sources, func(other *impact.Source) bool {
		changed, compared := d.changed[other]
		return other.Whole != nil && other.Watched() && d.Model.Meets(source, other) && (!compared || len(changed) > 0)
	})
}

// proves reports whether there are parts to hold against a mapping.
func (d *Decision) proves() bool {
	return slices.ContainsFunc(d.Model.Sources, func(s *impact.Source) bool { return len(d.unproved[s]) > 0 })
}

// prove returns the checks of declared mappings that fit in a script beside so many bytes. It adds a step
// for any others, which is as sound: a source that changes after its check is checked again by the next run.
func (d *Decision) prove(p *plan.Plan, beside int) diag.Text {
	var proofs []diag.Text
	for _, source := range d.Model.Sources {
		proofs = append(proofs, d.Model.Proofs(source, d.unproved[source])...)
	}
	for {
		n, length := 0, 0
		for n < len(proofs) && (n == 0 || length+proofs[n].Len() < longestScript) {
			n, length = n+1, length+proofs[n].Len()
		}
		if n == 0 || n == len(proofs) && length+beside < longestScript {
			return build.Script(proofs...)
		}
		sql := build.Script(d.pre(), build.Script(proofs[:n]...))
		heading := plan.Heading{Purpose: "check a declared mapping", SQL: sql}
		p.Steps = append(p.Steps, plan.Script{Heading: heading, Trial: plan.Trial{SQL: sql}, Atomic: true})
		proofs = proofs[n:]
	}
}
