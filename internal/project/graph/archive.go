package graph

import (
	"slices"
	"time"

	"tidemark/internal/diag"
)

// KindArchive is the kind of an entry of archives in tidemark.yaml.
// Dataform has no such action, so no Graph of a project holds one.
const KindArchive Kind = "archive"

// Archive is a table that keeps every row that its sources have had.
type Archive struct {
	Sources []Source
	// Region is set if the sources are the jobs of projects.
	Region string

	TimeColumn string // never changes for a row
	Key        []string
	Lookback   time.Duration // how late a row may arrive, or change
	Retention  time.Duration // how long the sources keep a row; 0 if that is not stated
	Unfinished diag.Text     // the condition that a row will change again; may be blank
	ClusterBy  []string
	// Columns, or else Except, choose what is kept. Each is the dotted path of a column or field.
	Columns, Except []string
}

// Identifying lists the columns that every source must have.
func (a *Archive) Identifying() []string { return append(slices.Clip(a.Key), a.TimeColumn) }

// Source is a table or view that an archive copies.
type Source struct {
	Target

	At diag.Range
}
