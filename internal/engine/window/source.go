package window

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/settings"
	"tidemark/internal/sql/prune/mapping"
	"tidemark/internal/sql/sqltree"
)

// Source is a table or wildcard that a model reads, in one place or in several.
type Source struct {
	*catalog.Table
	Setting settings.Source
	// Whole is set if a change anywhere in it may reach any partition.
	Whole *plan.Cause

	maps     []*mapping.Map
	declared *mapping.Map
}

// Label is the source's name without its project.
func (s *Source) Label() string { return s.Name.Short() }

func (s *Source) sharded() bool { return s.Kind == catalog.Wildcard }

// divided reports whether the source has parts that change on their own.
func (s *Source) divided() bool { return s.sharded() || s.Partitioning != nil && !s.invisible() }

// invisible reports whether the source's rows can change with no trace in its metadata.
func (s *Source) invisible() bool { return s.Kind == catalog.External || s.Kind == catalog.System }

func (s *Source) whyInvisible() string {
	return "changes of " + s.Label() + " cannot be seen in its metadata"
}

// watched reports whether the source's changes count, as they do unless a setting says otherwise.
func (s *Source) watched() bool { return !s.Setting.Ignore && s.Setting.Lookback == 0 }

// values returns what some partitions or shards hold, on the line of a map.
func (s *Source) values(m *mapping.Map, parts []PartID) partition.Set {
	return unionOver(parts, func(id PartID) partition.Set {
		if s.sharded() {
			return m.Shard(string(id))
		}
		return id.values(*s.Partitioning)
	})
}

// unionOver joins the sets that a function gives for some items.
func unionOver[T any](items []T, set func(T) partition.Set) partition.Set {
	return partition.UnionOf(func(yield func(partition.Set) bool) {
		for _, item := range items {
			if !yield(set(item)) {
				return
			}
		}
	})
}

// affects returns the values of the model's partition column whose rows may change with some parts.
func (s *Source) affects(parts []PartID) (set partition.Set) {
	if s.Whole != nil && len(parts) > 0 {
		return partition.All()
	}
	for _, m := range s.maps {
		set = set.Union(m.Affects(s.values(m, parts)))
	}
	return set
}

// describe names some parts in a few words.
func (s *Source) describe(parts []PartID) string {
	switch {
	case !s.divided():
		return s.Label()
	case !s.sharded():
		return s.Label() + " (" + s.Partitioning.Describe(s.values(nil, parts)) + ")"
	case len(parts) == 1:
		return strings.TrimSuffix(s.Label(), "*") + string(parts[0])
	case len(parts) == 2:
		return s.describe(parts[:1]) + " and " + s.describe(parts[1:])
	}
	return fmt.Sprintf("%d shards of %s (%s to %s)", len(parts), s.Label(), slices.Min(parts), slices.Max(parts))
}

func (m *Model) source(name catalog.Name) *Source {
	if i := slices.IndexFunc(m.Sources, func(s *Source) bool { return s.Name == name }); i >= 0 {
		return m.Sources[i]
	}
	return nil
}

// gather groups the references of a script by table, and applies the settings. Those may name a table by a view that it is read through.
func (m *Model) gather(script *typed, inputs, through []mapping.Input) error {
	for _, part := range script.before {
		for n := range sqltree.All(part.Tree) {
			if scan, ok := n.(*sqltree.TableScan); ok {
				inputs = append(inputs, mapping.Input{Scan: scan, Obstacle: mapping.Obstacle{At: scan.At, Reason: "a pre-operation reads it"}})
			}
		}
	}
	for _, input := range inputs {
		name := input.Scan.Table.Name
		if name == script.create.Name {
			return unfit(script.locate(input.Scan.At), "the table reads itself", false)
		}
		if name.Dataset == "" { // a temporary table, which holds what pre-operations have read
			continue
		}
		if m.source(name) == nil {
			m.Sources = append(m.Sources, &Source{Table: input.Scan.Table})
		}
		s := m.source(name)
		if input.Map != nil {
			s.maps = append(s.maps, input.Map)
		} else if s.Whole == nil {
			s.Whole = &plan.Cause{Range: partition.All(), Reason: input.Obstacle.Reason, At: script.locate(input.Obstacle.At), Fix: s.advice()}
		}
	}
	for _, setting := range m.Settings.Sources {
		if err := m.configure(setting, through); err != nil {
			return err
		}
	}
	return m.checkHistory()
}

func (s *Source) key() string {
	if s.sharded() {
		return sqltree.TableSuffix
	}
	return s.Partitioning.Column
}

// before returns the values below those of the oldest of some parts. NULL and what is out of range have no age.
func (s *Source) before(m *mapping.Map, parts []PartID) partition.Set {
	all := partition.Range{Lo: partition.Min, Hi: partition.Max}
	if !s.sharded() {
		all = s.Partitioning.Domain()
	}
	if held := s.regular(m, parts).Ranges(); len(held) > 0 {
		all.Hi = held[0].Lo
	}
	return partition.Of(all)
}

// regular is values, less NULL and what is out of range.
func (s *Source) regular(m *mapping.Map, parts []PartID) partition.Set {
	if s.sharded() {
		return s.values(m, parts).Minus(partition.Set{Null: true})
	}
	return s.values(m, parts).Intersect(partition.Of(s.Partitioning.Domain()))
}
