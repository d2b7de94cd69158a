package archive

import (
	"context"
	"slices"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/inputs"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/project/graph"
)

// Standing says how safe the rows of a source are.
type Standing string

// The standings.
const (
	Archived Standing = "archived"
	Missing  Standing = "missing" // no run is on record for this table and these settings
	AtRisk   Standing = "at-risk" // two thirds of the retention have passed since the last run
	Overdue  Standing = "overdue" // all of it has, so rows have been lost
)

// Status is how far an archive has come.
type Status struct {
	Action   *graph.Action
	Table    *catalog.Table // nil if it does not exist
	Sources  []SourceStatus
	Warnings diag.List
}

// SourceStatus is how far one source has been archived.
type SourceStatus struct {
	graph.Source
	Progress

	Standing  Standing
	Retention time.Duration // 0 if the source has none, or it is not known
	Next      string        // what the next run reads, in words
}

// StatusOf finds how far an archive has come. It reads no row of the archive or its sources.
func StatusOf(ctx context.Context, in *inputs.Reader, subject strategy.Subject) (*Status, error) {
	action, now := subject.Action, subject.Now
	a := action.Archive
	record, warnings := readRecord(subject)
	status := &Status{Action: action, Table: subject.Table}
	status.Warnings = slices.Concat(warnings, expiryWarnings(action, expiries(subject.Table)))
	for _, source := range a.Sources {
		s := SourceStatus{Source: source, Progress: record.Sources[source.String()], Retention: a.Retention}
		if s.Retention == 0 {
			if described, err := Describe(ctx, in, a, source); err == nil {
				s.Retention = described.PartitionExpiry
			} else {
				warning := diag.Warn(source.At, "the retention of %s is not known: %v", source, err)
				status.Warnings = append(status.Warnings, warning)
			}
		}
		if gap := record.Gap(source, s.Retention, now); gap != nil {
			status.Warnings = append(status.Warnings, gap)
		}
		s.Standing, s.Next = s.standing(s.Retention, now), s.window(a.Lookback).String()
		status.Sources = append(status.Sources, s)
	}
	return status, ctx.Err()
}

func (p Progress) standing(retention time.Duration, now time.Time) Standing {
	switch gap := now.Sub(p.LastRun); {
	case p.LastRun.IsZero():
		return Missing
	case retention == 0 || gap < retention/3*2:
		return Archived
	case gap <= retention:
		return AtRisk
	}
	return Overdue
}
