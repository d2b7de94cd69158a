package schema

import (
	"fmt"
	"slices"
	"strings"
)

// Path leads from a column to a field nested in it. It passes through arrays as if they were not there.
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

// Nested reports whether the path goes below a column.
func (p Path) Nested() bool { return len(p) > 1 }

// ChangeKind says how a field of a query differs from its table's.
type ChangeKind string

// The kinds of change. Letter case is none.
const (
	Added   ChangeKind = "added"
	Removed ChangeKind = "removed"
	// Widened is a type that holds every value of the old one exactly.
	Widened ChangeKind = "widened"
	// Narrowed is a type that BigQuery converts to the old one without being asked.
	Narrowed ChangeKind = "narrowed"
	// Relaxed is a field that was REQUIRED and may now be NULL.
	Relaxed ChangeKind = "relaxed"
	// Moved is a field that stands elsewhere among those that both sides have.
	Moved        ChangeKind = "moved"
	Incompatible ChangeKind = "incompatible"
)

// Change is one difference between two schemas.
type Change struct {
	Kind     ChangeKind
	Path     Path  // spelled as the old schema does, as far as that has it
	Old, New Field // Old is zero if the field was added, and New if it was removed
	InArray  bool  // the field is an array, or lies in one
}

// Changes is the difference between two schemas.
type Changes []Change

// Of returns the changes of some kinds.
func (c Changes) Of(kinds ...ChangeKind) Changes {
	return c.Where(func(change Change) bool { return slices.Contains(kinds, change.Kind) })
}

// Where returns the changes that pass a test.
func (c Changes) Where(keep func(Change) bool) (kept Changes) {
	for _, change := range c {
		if keep(change) {
			kept = append(kept, change)
		}
	}
	return kept
}

// Diff compares two schemas by name, at every depth. Changes to one record stand together, its new fields last.
func Diff(old, now Schema) Changes {
	return diffFields(nil, old, now, byName(old, now), false)
}

func diffFields(parent Path, old, now Schema, sources []int, inArray bool) (changes Changes) {
	moved := outOfOrder(sources)
	for i, was := range old {
		c := Change{Path: slices.Concat(parent, Path{was.Name}), Old: was, InArray: inArray || was.Type.Kind == Array}
		if sources[i] < 0 {
			changes = append(changes, c.as(Removed))
			continue
		}
		c.New = now[sources[i]]
		if moved[i] {
			changes = append(changes, c.as(Moved))
		}
		if was.Required && !c.New.Required {
			changes = append(changes, c.as(Relaxed))
		}
		changes = append(changes, c.diffTypes()...)
	}
	used := make([]bool, len(now))
	for _, i := range sources {
		if i >= 0 {
			used[i] = true
		}
	}
	for i, field := range now {
		if !used[i] {
			changes = append(changes, Change{
				Kind: Added, Path: slices.Concat(parent, Path{field.Name}), New: field, InArray: inArray ||
					field.Type.Kind == Array,
			})
		}
	}
	return changes
}

func (c Change) as(kind ChangeKind) Change {
	c.Kind = kind
	return c
}

func (c Change) diffTypes() Changes {
	was, now := c.Old.Item(), c.New.Item()
	switch {
	case (c.Old.Type.Kind == Array) != (c.New.Type.Kind == Array):
	case was.Kind == Struct && now.Kind == Struct:
		if sources, ok := matchFields(was.Fields, now.Fields); ok {
			return diffFields(c.Path, was.Fields, now.Fields, sources, c.InArray)
		}
	case was.SameShape(now):
		return nil
	case coerces(now.Kind, was.Kind):
		return Changes{c.as(Narrowed)}
	case coerces(was.Kind, now.Kind) && (now.Kind == Numeric || now.Kind == BigNumeric):
		return Changes{c.as(Widened)}
	}
	return Changes{c.as(Incompatible)}
}

// coerces reports whether BigQuery converts one kind to another without being asked.
func coerces(from, to Kind) bool {
	numbers := []Kind{Int64, Numeric, BigNumeric, Float64}
	rank := slices.Index(numbers, from)
	return rank >= 0 && rank < slices.Index(numbers, to) || from == Date && to == Datetime
}

// byName returns, for each wanted field, the index of the one that has its name, or -1.
func byName(want, got Schema) []int {
	places := make(map[string]int, len(got))
	for i, field := range slices.Backward(got) {
		places[strings.ToLower(field.Name)] = i + 1
	}
	sources := make([]int, len(want))
	for i, field := range want {
		sources[i] = places[strings.ToLower(field.Name)] - 1
	}
	return sources
}

// matchFields is byName for a STRUCT. Fields with no name can only go by position, so then all others must be in place.
func matchFields(want, got Schema) (sources []int, ok bool) {
	inPlace, named := len(want) == len(got), true
	for i, field := range got {
		named = named && !unnamed(got, i)
		inPlace = inPlace && (unnamed(got, i) || strings.EqualFold(want[i].Name, field.Name))
		sources = append(sources, i)
	}
	if named {
		return byName(want, got), true
	}
	return sources, inPlace
}

// unnamed reports whether a query gave a field no name. In a result, the warehouse makes one up from its position.
func unnamed(fields Schema, i int) bool {
	return fields[i].Name == "" || fields[i].Name == fmt.Sprint("_field_", i+1)
}

// outOfOrder marks the fewest entries without which the others ascend. Negative ones do not count.
func outOfOrder(places []int) []bool {
	var tails []int // tails[n] ends the best ascending run of length n+1
	before, marked := make([]int, len(places)), make([]bool, len(places))
	for i, place := range places {
		marked[i] = place >= 0
		if !marked[i] {
			continue
		}
		n, _ := slices.BinarySearchFunc(tails, place, func(tail, place int) int { return places[tail] - place })
		before[i] = -1
		if n > 0 {
			before[i] = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, i)
		}
		tails[n] = i
	}
	if len(tails) > 0 {
		for i := tails[len(tails)-1]; i >= 0; i = before[i] {
			marked[i] = false
		}
	}
	return marked
}
