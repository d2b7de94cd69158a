package window

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/impact"
	"tidemark/internal/engine/inputs"
)

// risk is a range whose rows might not be had again once it is recomputed.
type risk struct {
	rows partition.Set
	// loss says why rows are likely to go. It is "" if that is only not ruled out.
	loss string
}

// atRisk notes a risk to a table under history: keep. Any other is meant to follow its sources.
func (d *Decision) atRisk(rows partition.Set, loss string) {
	if d.Model.Settings.KeepHistory {
		d.risks = append(d.risks, risk{rows, loss})
	}
}

// datedAtRisk notes that rows of an earlier model may be recomputed, though their own source rows are as they were.
func (d *Decision) datedAtRisk(rows partition.Set) {
	if d.Model.Settings.Forward {
		d.risks = append(d.risks, risk{rows.Intersect(d.next.Dated), "an earlier model built them"})
	}
}

// weighRisks asks for a snapshot if some rows that are to be recomputed are at risk, and warns of a likely loss.
func (d *Decision) weighRisks(rows partition.Set) {
	if d.Options.FullRefresh && (d.HoldsHistory() || d.HoldsRows() && d.Model.Settings.Forward) {
		d.snapshot = true
	}
	if d.Record.Model == "" && !d.converts() {
		d.next.Outlived = d.outlived()
	}
	outlived := risk{d.next.Outlived, "its sources may not reach that far"}
	for _, r := range append(slices.Clip(d.risks), outlived) {
		if lost := d.Model.Partitioning.Align(r.rows).Intersect(rows).Intersect(d.held()); !lost.Empty() {
			d.keepCopy(d.Model.Partitioning.Describe(lost), r.loss)
		}
	}
}

// keepCopy asks for a snapshot, with a warning if some partitions are likely to lose rows.
func (d *Decision) keepCopy(partitions, loss string) {
	d.snapshot = true
	if loss == "" {
		return
	}
	d.warned = true
	warning := diag.Warn(d.Action.Range, "%s may lose rows of %s: %s", d.Action.Target.Name, partitions, loss).
		Note("fix", "if that is not meant, undo the cause; tidemark schema restore --to %s brings the table back.",
			d.SnapshotName().Object)
	if !slices.ContainsFunc(d.Warnings, func(w *diag.Diagnostic) bool { return w.Message == warning.Message }) {
		d.Warnings = append(slices.Clip(d.Warnings), warning)
	}
}

// outlived returns the built ranges that no source is known to bear on, if any source has a map.
func (o *Observation) outlived() partition.Set {
	if !slices.ContainsFunc(o.Model.Sources, func(s *impact.Source) bool { return len(s.Maps) > 0 }) {
		return partition.Set{}
	}
	return o.held().Intersect(partition.Of(o.Model.Partitioning.Domain())).Minus(o.fed())
}

// converts reports whether the table has history from another strategy, which must not be replaced unasked.
func (d *Decision) converts() bool {
	return d.Record.Model == "" && d.exists() && d.HoldsHistory() && !d.Options.FullRefresh
}

const fewerRows = "its query gives fewer than were built"

// shrunk warns of partitions that have lost rows under history: keep, after a snapshot that was only a precaution.
func (d *Decision) shrunk(left *Observation) diag.List {
	fewer := slices.DeleteFunc(d.Own.IDs(), func(id inputs.PartID) bool {
		return left.Own[id].Rows() >= d.Own[id].Rows()
	})
	lost := inputs.ValuesOf(d.Model.Partitioning, fewer).Intersect(d.rows)
	if !d.Model.Settings.KeepHistory || !d.snapshot || d.warned || lost.Empty() {
		return nil
	}
	after := *d
	after.Warnings = nil
	after.keepCopy(d.Model.Partitioning.Describe(lost), fewerRows)
	return after.Warnings
}

const shrinks = "A partition would lose rows, and no snapshot has been taken"

const shrinkCheck = `SELECT ERROR(%s) FROM (
  SELECT tidemark_key, tidemark_rows FROM UNNEST(ARRAY<STRUCT<tidemark_key INT64, tidemark_rows INT64>>[%s])
  UNION ALL
  SELECT %s, -1 FROM %s WHERE %s)
GROUP BY tidemark_key HAVING SUM(tidemark_rows) > 0 LIMIT 1`

// checkNoneShrinks returns a statement that fails if a partition has fewer rows than it had, whatever the cause.
// It is blank if that needs no snapshot, or has one.
func (d *Decision) checkNoneShrinks() diag.Text {
	if !d.Model.Settings.KeepHistory || d.snapshot {
		return diag.Text{}
	}
	spec := d.Model.Partitioning
	var counts []string
	for _, id := range d.Own.IDs() {
		switch key := spec.ParseID(string(id)); {
		case !d.rows.Overlaps(id.Values(spec)) || key == partition.OutOfRangeKey:
		case key == partition.NullKey:
			counts = append(counts, fmt.Sprintf("(NULL, %d)", d.Own[id].Rows()))
		default:
			counts = append(counts, fmt.Sprintf("(%d, %d)", key, d.Own[id].Rows()))
		}
	}
	if counts == nil {
		return diag.Text{}
	}
	return diag.Plain(fmt.Sprintf(shrinkCheck, sqltext.QuoteString(shrinks), strings.Join(counts, ", "),
		spec.KeySQL(), d.Name().SQL(), d.Model.Condition(d.rows)))
}
