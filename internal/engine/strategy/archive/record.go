package archive

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/strategy"
	"tidemark/internal/project/graph"
)

const day = 24 * time.Hour

// Record is what an archive's ledger holds. It is written after the rows, so it may
// lag behind them but never leads; without it, a run reads all that the sources hold.
type Record struct {
	// Settings is a digest of those that decide what is copied.
	Settings string `json:"settings"`
	// Created and Rows are the table's. If it has been replaced, or has lost rows, the record no longer describes it.
	Created time.Time           `json:"created"`
	Rows    int64               `json:"rows"`
	Sources map[string]Progress `json:"sources"`
}

// Progress is how far one source has been archived.
type Progress struct {
	LastRun time.Time `json:"lastRun"`         // when the last run that succeeded began
	Newest  time.Time `json:"newest,omitzero"` // the time of its newest archived row
	// Unfinished lists, in order, the days in UTC that hold rows which will change again.
	Unfinished []value.Date `json:"unfinished,omitempty"`
}

// readRecord returns the ledger's record if it still describes the table, or else an empty one.
func readRecord(s strategy.Subject) (Record, diag.List) {
	a := s.Action.Archive
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", a.TimeColumn, a.Key, a.Unfinished, a.Columns, a.Except))
	fresh := Record{Settings: fmt.Sprintf("%.8x", digest), Sources: map[string]Progress{}}
	if s.Ledger.Record == "" {
		return fresh, nil
	}
	var r Record
	err := json.Unmarshal([]byte(s.Ledger.Record), &r)
	if err == nil && r.Settings != "" && r.Sources == nil {
		err = errors.New("it names no source")
	}
	switch {
	case err != nil:
		return fresh, diag.List{diag.Warn(s.Action.Range, "the record in %s is damaged: %v", s.Ledger.Name, err).
			Note("why", "It said when each source was last archived, so rows may have expired since then unnoticed.").
			Note("note", "A run reads all that the sources hold, and writes a new record.")}
	case r.Settings != fresh.Settings || !r.describes(s.Table):
		return fresh, nil
	}
	return r, nil
}

func (r Record) describes(table *catalog.Table) bool {
	if table == nil || !r.Created.Equal(table.Created) {
		return false
	}
	return table.Rows >= r.Rows || table.PartitionExpiry != 0
}

func (r Record) String() string {
	text, _ := json.Marshal(r) // its times are BigQuery's, and so within the years that can be encoded
	return string(text)
}

// Gap warns if a source has not been archived for two thirds of the time that it keeps its rows.
func (r Record) Gap(s graph.Source, retention time.Duration, now time.Time) *diag.Diagnostic {
	progress := r.Sources[s.String()]
	standing := progress.standing(retention, now)
	if standing == Archived || standing == Missing {
		return nil
	}
	d := diag.Warn(s.At, "%s was last archived %s ago, and its retention is %s",
		s, span(now.Sub(progress.LastRun)), span(retention))
	if standing == Overdue {
		return d.Note("why", "Rows from %s to %s expired before they could be archived, and are lost.",
			progress.LastRun.Format(time.DateOnly), now.Add(-retention).UTC().Format(time.DateOnly))
	}
	return d.Note("why", "Rows that are not archived by %s will be lost.",
		progress.LastRun.Add(retention).Format(time.DateOnly))
}

func span(d time.Duration) string {
	if d < 2*day {
		return fmt.Sprintf("%d hours", d/time.Hour)
	}
	return fmt.Sprintf("%d days", d/day)
}

// window is the part of a source that a run reads: some earlier days, and all from one day on.
type window struct {
	earlier []value.Date
	since   value.Date
}

// everything starts on the first day that BigQuery has.
var everything = window{since: value.DateOf(time.Time{})}

func (p Progress) window(lookback time.Duration) window {
	if p.Newest.IsZero() {
		return everything
	}
	since := max(min(value.DateOf(p.LastRun.Add(-lookback)), value.DateOf(p.Newest.Add(-lookback))), everything.since)
	n, _ := slices.BinarySearch(p.Unfinished, since)
	return window{p.Unfinished[:n], since}
}

func (w window) String() string {
	if w.since == everything.since {
		return "every row"
	}
	text := "the rows since " + value.Text(w.since)
	switch len(w.earlier) {
	case 0:
		return text
	case 1:
		return text + ", and those of " + value.Text(w.earlier[0]) + ", when some were unfinished,"
	}
	return fmt.Sprintf("%s, and those of %d earlier days when some were unfinished,", text, len(w.earlier))
}
