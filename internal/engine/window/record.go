package window

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/engine/ledger"
)

// PartID is the id of a partition, or the suffix of a shard. A table that has neither is one part with an empty id.
type PartID string

// values returns what a partition holds.
func (id PartID) values(spec partition.Spec) partition.Set {
	return spec.Values(spec.ParseID(string(id)))
}

// Stamp is when a part was last modified, in milliseconds, then its rows and its bytes. A deletion
// may leave the time as it was or move it back, so stamps are only ever compared for equality.
type Stamp [3]int64

func (s Stamp) modified() int64 { return s[0] }
func (s Stamp) rows() int64     { return s[1] }

func stampOf(t *catalog.Table) Stamp { return Stamp{t.Modified.UnixMilli(), t.Rows, t.Bytes} }

// Stamps holds the parts of a table that have rows.
type Stamps map[PartID]Stamp

func (s Stamps) ids() []PartID { return slices.Sorted(maps.Keys(s)) }

// since lists, in order, the parts that are new or different, and those that are gone.
func (s Stamps) since(before Stamps) (changed, gone []PartID) {
	changed = slices.DeleteFunc(s.ids(), func(id PartID) bool { return s[id] == before[id] })
	gone = slices.DeleteFunc(before.ids(), func(id PartID) bool { return s[id] != Stamp{} })
	return changed, gone
}

// Record is what the ledger holds for a table. Its JSON is part of the ledger's format.
//
// Outside Stale, Unsealed and Frozen, each partition that still has its stamp in Seal holds the rows
// that the model gives for the sources as stamped here, or as they were at some later time.
type Record struct {
	Model      string                  `json:"model"`
	Assertions string                  `json:"assertions,omitempty"` // those that every row has passed
	Sources    map[string]SourceRecord `json:"sources"`
	Stale      partition.Set           `json:"stale"`
	Frozen     partition.Set           `json:"frozen"`

	// The table's own stamps exist only after COMMIT, so they are added in a second step.
	Seal     Stamps        `json:"seal"`
	Unsealed partition.Set `json:"unsealed"`
	// Sealed is the stamp of the whole table at a time when its partitions had just the stamps in Seal.
	Sealed Stamp `json:"sealed"`

	Backfill *Backfill `json:"backfill,omitempty"`
	Runs     []Run     `json:"runs,omitempty"` // the latest, oldest first
}

// SourceRecord is the state of a source.
type SourceRecord struct {
	Layout string `json:"layout,omitempty"` // gives the ids their meaning
	Parts  Stamps `json:"parts"`
}

// Backfill is one that has not finished.
type Backfill struct {
	Range partition.Set `json:"range"`
	Left  partition.Set `json:"left"`
}

// Run is what one transaction processed, beside what a rebuild would have.
type Run struct {
	At           time.Time `json:"at"`
	Bytes        int64     `json:"bytes"`
	RebuildBytes int64     `json:"rebuildBytes"`
}

const runsKept = 100

func readRecord(l *ledger.Ledger) (r Record, err error) {
	if l.Record == "" {
		return r, nil
	}
	if err := json.Unmarshal([]byte(l.Record), &r); err != nil {
		return r, fmt.Errorf("the ledger %s is damaged (%w): drop it, and it will be made anew", l.Name, err)
	}
	return r, nil
}

func (r Record) String() string {
	text, _ := json.Marshal(r) // every field can be encoded
	return string(text)
}
