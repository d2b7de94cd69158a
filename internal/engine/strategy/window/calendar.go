package window

import (
	"slices"

	"tidemark/internal/bq/partition"
	"tidemark/internal/engine/inputs"
)

// State is the condition of one partition.
type State string

// The states.
const (
	Built   State = "built"
	Stale   State = "stale"   // it has rows, which the next run computes again
	Missing State = "missing" // it has none, though its sources do
	Frozen  State = "frozen"  // it has outlived its sources
)

// Entry is a partition with its state.
type Entry struct {
	Key   partition.Key
	State State
	Rows  int64
}

// Calendar lists, in order, the partitions that have rows or are due to.
func (d *Decision) Calendar() (entries []Entry) {
	spec := d.Model.Partitioning
	keys := append([]partition.Key{partition.NullKey, partition.OutOfRangeKey},
		slices.Collect(spec.Keys(d.likely()))...)
	for _, key := range keys {
		stamp, held := d.Own[inputs.PartID(spec.ID(key))]
		switch stale := d.Stale.Overlaps(spec.Values(key)); {
		case held && d.next.Frozen.Overlaps(spec.Values(key)):
			entries = append(entries, Entry{key, Frozen, stamp.Rows()})
		case held && stale:
			entries = append(entries, Entry{key, Stale, stamp.Rows()})
		case held:
			entries = append(entries, Entry{key, Built, stamp.Rows()})
		case stale && key > partition.OutOfRangeKey:
			entries = append(entries, Entry{key, Missing, 0})
		}
	}
	return entries
}
