package datafile

import (
	"context"
	"fmt"
	"strings"

	"tidemark/internal/bq/schema"
)

// shape is what the values at one place in the rows of JSON have shown so far.
type shape struct {
	name     string
	scalars  bool
	kinds    candidates
	objects  bool
	fields   []*shape
	byName   map[string]*shape // by each spelling met so far
	elements *shape
}

type jsonInference struct {
	*jsonReader
	fields int
}

func (f *File) inferJSON(ctx context.Context) (schema.Schema, error) {
	var row shape
	var inference jsonInference
	err := f.eachObject(ctx, func(r *jsonReader) error {
		inference.jsonReader = r
		return inference.value(&row, 0)
	})
	return row.schema(), err
}

func (in *jsonInference) value(s *shape, depth int) error {
	next := in.PeekKind()
	switch {
	case next == 'n':
		return in.SkipValue()
	case next == '[':
		if s.elements == nil {
			s.elements = &shape{}
		}
		return in.each(func() error {
			if in.PeekKind() == '[' {
				return in.giveUp(s.elements)
			}
			return in.value(s.elements, depth)
		})
	case next == '{' && depth > maxDepth:
		return in.giveUp(s)
	case next == '{':
		s.objects = true
		return in.each(func() error { return in.member(s, depth) })
	}
	text, err := in.text()
	if !s.scalars {
		s.scalars, s.kinds = true, asAnything&^asLocal
	}
	if next == '"' { // a quoted number stays text
		s.kinds &= asTemporal
	}
	if s.kinds != 0 {
		s.kinds = s.kinds.narrow(string(text))
	}
	return err
}

// giveUp passes over a value that only a JSON column can hold.
func (in *jsonInference) giveUp(s *shape) error {
	s.scalars, s.objects = true, true
	return in.SkipValue()
}

func (in *jsonInference) member(parent *shape, depth int) error {
	name, err := in.text()
	if err != nil {
		return err
	}
	field := parent.byName[string(name)]
	if field == nil {
		if parent.byName == nil {
			parent.byName = map[string]*shape{}
		}
		lower := strings.ToLower(string(name))
		if field = parent.byName[lower]; field == nil {
			if err := in.admit(string(name)); err != nil {
				return in.fault(err)
			}
			field = &shape{name: string(name)}
			parent.fields = append(parent.fields, field)
		}
		parent.byName[lower], parent.byName[string(name)] = field, field
	}
	return in.value(field, depth+1)
}

func (in *jsonInference) admit(name string) error {
	const fix = "or give a schema with --schema, in which the object that has it is a JSON column"
	in.fields++
	if in.fields > maxFields {
		return fmt.Errorf("with %s there are more than %d fields: drop some, %s", excerpt(name), maxFields, fix)
	}
	if name == "" || columnName(name) != name {
		return fmt.Errorf("%s cannot be the name of a column: rename it, %s", excerpt(name), fix)
	}
	return nil
}

func (s *shape) schema() schema.Schema {
	var fields schema.Schema
	for _, field := range s.fields {
		fields = append(fields, schema.Field{Name: field.name, Type: field.dataType()})
	}
	return fields
}

func (s *shape) dataType() schema.Type {
	switch {
	case s.elements != nil && !s.scalars && !s.objects:
		return schema.ArrayOf(s.elements.dataType())
	case s.elements != nil || s.objects && (s.scalars || len(s.fields) == 0):
		return schema.JSON.Type()
	case s.objects:
		return schema.StructOf(s.schema()...)
	}
	return s.kinds.best().Type()
}
