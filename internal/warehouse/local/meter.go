package local

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local/store"
)

// systemViewBytes is what reading a view of INFORMATION_SCHEMA counts as.
const systemViewBytes = 10 << 20

// meter adds up what a script has read and written, by a model of BigQuery's billing.
type meter struct {
	processed, billed  int64
	limit              int64 // on billed, unless it is zero
	statements         int64
	partitions         int64 // added up over statements
	partial            bool
	reads              map[catalog.Name]*tally
	pending, committed map[catalog.Name]warehouse.Write
}

// tally holds the distinct partitions or shards of one table that have been read.
type tally struct {
	read  map[int64]bool
	total int
}

// cost is what one statement will be billed if it succeeds.
type cost struct {
	bytes  int64
	tables int
}

// measure prices a statement from the sizes kept in the store.
// A leaf of a partition counts once, however often it is read.
func (st *statement) measure(root sqltree.Node) error {
	st.adjustTarget(root)
	type leaf struct {
		table *store.Table
		path  string
	}
	readers := map[leaf][]*piece{}
	for _, s := range st.scans {
		if s.system != nil {
			st.cost.bytes += systemViewBytes
		}
		for i, p := range s.pieces {
			for _, path := range s.leaves {
				readers[leaf{p.table, path}] = append(readers[leaf{p.table, path}], &s.pieces[i])
			}
		}
	}
	groups := map[string]*store.Slice{} // by the pieces that read them
	for l, pieces := range readers {
		var id strings.Builder
		for _, p := range pieces {
			fmt.Fprintf(&id, "%p", p)
		}
		if groups[id.String()] == nil {
			groups[id.String()] = &store.Slice{Table: l.table, Keys: keysOf(pieces)}
		}
		groups[id.String()].Leaves = append(groups[id.String()].Leaves, l.path)
	}
	var list []store.Slice
	for _, slice := range groups {
		slices.Sort(slice.Leaves)
		list = append(list, *slice)
	}
	bytes, err := st.store.Bytes(st.ctx, list...)
	for _, n := range bytes {
		st.cost.bytes += n
	}
	st.cost.tables = len(st.tables())
	return err
}

// tables lists those that the statement scans, in order of name.
func (st *statement) tables() (names []catalog.Name) {
	for _, s := range st.scans {
		names = append(names, s.Name)
	}
	slices.SortFunc(names, byName)
	return slices.Compact(names)
}

func byName(a, b catalog.Name) int { return cmp.Compare(a.String(), b.String()) }

// admit refuses a statement that would take the script past its limit.
func (m *meter) admit(c cost) error {
	if total := m.billed + warehouse.Billed(c.bytes, c.tables); m.limit > 0 && total > m.limit {
		return warehouse.Errorf(warehouse.OverLimit,
			"Query exceeded limit for bytes billed: %d. %d or higher required.", m.limit, total)
	}
	return nil
}

func keysOf(pieces []*piece) []partition.Key {
	var keys []partition.Key
	for _, p := range pieces {
		keys = append(keys, store.Keys(p.parts)...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// adjustTarget makes DML pay for every column of the partitions it may change, or for none if it deletes them whole.
func (st *statement) adjustTarget(root sqltree.Node) {
	var target *scan
	switch n := root.(type) {
	case *sqltree.Update:
		target = st.scans[n.Target]
	case *sqltree.Merge:
		if slices.ContainsFunc(n.Clauses, func(c sqltree.MergeClause) bool { return c.Values == nil }) {
			target = st.scans[n.Target]
		}
	case *sqltree.Delete:
		target = st.scans[n.Target]
		if target.whole {
			target.leaves, target.free = nil, true
			return
		}
	}
	if target != nil {
		target.leaves = target.stored[0].Slots
	}
}

// bill adds a statement that has succeeded to the script's account.
func (st *statement) bill() {
	m := &st.meter
	m.processed += st.cost.bytes
	m.billed += warehouse.Billed(st.cost.bytes, st.cost.tables)
	m.partitions += st.partitionsProcessed()
	for _, s := range st.scans {
		sharded := s.Kind == catalog.Wildcard
		if s.Name.Dataset == "" || s.Partitioning == nil && !sharded {
			continue
		}
		t := m.tallyOf(s.Name)
		for _, p := range s.pieces {
			for _, part := range p.parts {
				if sharded {
					t.read[p.table.ID] = true
				} else if !s.free {
					t.read[int64(part.Key)] = true
				}
			}
		}
		t.total = max(t.total, s.total, len(t.read))
	}
}

// partitionsProcessed counts the distinct partitions that the statement reads, of all partitioned tables.
func (st *statement) partitionsProcessed() (count int64) {
	pieces := map[catalog.Name][]*piece{}
	for _, s := range st.scans {
		for i, p := range s.pieces {
			if p.table.Partitioning != nil && !s.free {
				pieces[p.table.Name] = append(pieces[p.table.Name], &s.pieces[i])
			}
		}
	}
	for _, ofTable := range pieces {
		count += int64(len(keysOf(ofTable)))
	}
	return count
}

func (m *meter) tallyOf(name catalog.Name) *tally {
	if m.reads == nil {
		m.reads = map[catalog.Name]*tally{}
	}
	if m.reads[name] == nil {
		m.reads[name] = &tally{read: map[int64]bool{}}
	}
	return m.reads[name]
}

// record notes a write, which counts once it is committed.
func (m *meter) record(w warehouse.Write) {
	if w.Table.Dataset != "" {
		m.pending = addWrite(m.pending, w)
	}
}

func (m *meter) commit() {
	for _, w := range m.pending {
		m.committed = addWrite(m.committed, w)
	}
	m.pending = nil
}

func addWrite(writes map[catalog.Name]warehouse.Write, w warehouse.Write) map[catalog.Name]warehouse.Write {
	if writes == nil {
		writes = map[catalog.Name]warehouse.Write{}
	}
	sum := writes[w.Table]
	writes[w.Table] = warehouse.Write{
		Table: w.Table, Inserted: sum.Inserted + w.Inserted, Updated: sum.Updated + w.Updated,
		Deleted: sum.Deleted + w.Deleted,
	}
	return writes
}

// mutated lists the tables in which rows have been updated or deleted since the last commit.
func (m *meter) mutated() []catalog.Name {
	var names []catalog.Name
	for name, w := range m.pending {
		if w.Updated+w.Deleted > 0 {
			names = append(names, name)
		}
	}
	return names
}

func (m *meter) stats() warehouse.Stats {
	stats := warehouse.Stats{
		BytesProcessed: m.processed, BytesBilled: m.billed, Partial: m.partial, PartitionsProcessed: m.partitions,
	}
	for _, name := range slices.SortedFunc(maps.Keys(m.reads), byName) {
		stats.Reads = append(stats.Reads, warehouse.Read{
			Table: name, PartitionsRead: len(m.reads[name].read), PartitionsTotal: m.reads[name].total,
		})
	}
	for _, name := range slices.SortedFunc(maps.Keys(m.committed), byName) {
		stats.Writes = append(stats.Writes, m.committed[name])
	}
	return stats
}
