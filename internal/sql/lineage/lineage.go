// Package lineage says which columns of other tables go into the value of each column that a script writes.
// Columns that only choose or order rows, in WHERE, ON or ORDER BY, are not among them.
package lineage

import (
	"cmp"
	"maps"
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
)

// Use is what is done to a value on its way. A later one includes the earlier.
type Use uint8

// The uses.
const (
	Copied Use = iota
	Computed
	Aggregated // with the values of other rows, by an aggregate or window function
)

func (u Use) String() string { return [...]string{"copied", "computed", "aggregated"}[u] }

// Source is a column of a table or view, or a field in one.
type Source struct {
	Table catalog.Name
	Path  string // dotted; it passes through arrays
}

// Origin is where a value comes from. The zero Origin is that of a constant. It is never changed once made.
type Origin struct {
	// Unknown says why there may be more sources than are listed.
	Unknown string

	uses   map[Source]Use
	fields []Origin // of a STRUCT, or an array of them, that the script put together
}

// Sources lists the sources in order.
func (o Origin) Sources() []Source {
	return slices.SortedFunc(maps.Keys(o.uses), func(a, b Source) int {
		return cmp.Or(cmp.Compare(a.Table.String(), b.Table.String()), cmp.Compare(a.Path, b.Path))
	})
}

// Use returns what is done to one of the sources.
func (o Origin) Use(source Source) Use { return o.uses[source] }

// Field returns the origin of the ith field of a STRUCT, or of the STRUCTs in an array.
func (o Origin) Field(i int, of schema.Schema) Origin {
	if o.fields != nil {
		return o.fields[i]
	}
	field := Origin{Unknown: o.Unknown, uses: map[Source]Use{}}
	for source, use := range o.uses {
		if use == Copied {
			source.Path += "." + of[i].Name
		}
		field.uses[source] = max(field.uses[source], use)
	}
	return field
}

func copyOf(table catalog.Name, column string) Origin {
	return Origin{uses: map[Source]Use{{table, column}: Copied}}
}

// derived is the origin of a new value that is made from others.
func derived(use Use, inputs ...Origin) Origin {
	o := Origin{uses: map[Source]Use{}}
	for _, input := range inputs {
		o.Unknown = cmp.Or(o.Unknown, input.Unknown)
		for source, earlier := range input.uses {
			o.uses[source] = max(o.uses[source], earlier, use)
		}
	}
	return o
}

func record(fields []Origin) Origin {
	o := derived(Computed, fields...)
	o.fields = fields
	return o
}

// either is the origin of a value of some type that is one of several.
func either(t schema.Type, choices ...Origin) Origin {
	o := derived(Copied, choices...)
	if slices.ContainsFunc(choices, func(c Origin) bool { return c.fields != nil }) {
		fields := Fields(t)
		for i, field := range fields {
			parts := make([]Origin, len(choices))
			for n, choice := range choices {
				parts[n] = choice.Field(i, fields)
			}
			o.fields = append(o.fields, either(field.Type, parts...))
		}
	}
	return o
}

func (o Origin) equal(other Origin) bool {
	return o.Unknown == other.Unknown && maps.Equal(o.uses, other.uses) &&
		slices.EqualFunc(o.fields, other.fields, Origin.equal)
}

// Fields returns those of a STRUCT, or of the elements of an array.
func Fields(t schema.Type) schema.Schema {
	if t.Elem != nil {
		return t.Elem.Fields
	}
	return t.Fields
}
