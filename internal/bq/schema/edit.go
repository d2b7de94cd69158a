package schema

import "slices"

// Clone returns a schema that can be changed, at any depth, without changing the original.
func (s Schema) Clone() Schema {
	s = slices.Clone(s)
	for i := range s {
		item := s[i].Item()
		item.Fields = item.Fields.Clone()
		s[i].SetItem(item)
	}
	return s
}

// Find returns the field at a path, or nil.
func (s Schema) Find(path Path) (field *Field) {
	for _, name := range path {
		i := s.Index(name)
		if i < 0 {
			return nil
		}
		field = &s[i]
		s = field.Item().Fields
	}
	return field
}

// SetItem changes the type that Item returns.
func (f *Field) SetItem(item Type) {
	if f.Type.Kind == Array {
		item = ArrayOf(item)
	}
	f.Type = item
}

// Bare returns the field as a query yields it: a name and a type, with no constraint or annotation at any depth.
func (f Field) Bare() Field {
	bare, item := Field{Name: f.Name, Type: f.Type}, f.Item()
	item.Fields = slices.Clone(item.Fields)
	for i, inner := range item.Fields {
		item.Fields[i] = inner.Bare()
	}
	bare.SetItem(item)
	return bare
}

// Apply returns the schema with fields added, removed, widened and relaxed, as BigQuery does it: a new field
// goes last in its record, and the others keep their descriptions and tags.
// A change that is there already is passed over.
func (s Schema) Apply(changes Changes) Schema {
	s = s.Clone()
	for _, c := range changes {
		s = c.apply(s, c.Path)
	}
	return s
}

func (c Change) apply(fields Schema, path Path) Schema {
	switch i := fields.Index(path[0]); {
	case i < 0 && !path.Nested() && c.Kind == Added:
		return append(fields, c.New.Bare())
	case i < 0:
	case path.Nested():
		if item := fields[i].Item(); item.Kind == Struct {
			fields[i].SetItem(StructOf(c.apply(item.Fields, path[1:])...))
		}
	case c.Kind == Removed:
		return slices.Delete(fields, i, i+1)
	case c.Kind == Widened:
		fields[i].Type, fields[i].Limits = c.New.Type, Limits{}
	case c.Kind == Relaxed:
		fields[i].Required = false
	}
	return fields
}

// InOrderOf returns the schema with its fields, at every depth, in the order of another's.
// Those that the other lacks go last.
func (s Schema) InOrderOf(model Schema) Schema {
	var ordered, rest Schema
	for at, i := range byName(model, s) {
		if i < 0 {
			continue
		}
		field := s[i]
		if item := field.Item(); item.Kind == Struct {
			field.SetItem(StructOf(item.Fields.InOrderOf(model[at].Item().Fields)...))
		}
		ordered = append(ordered, field)
	}
	for i, at := range byName(s, model) {
		if at < 0 {
			rest = append(rest, s[i])
		}
	}
	return append(ordered, rest...)
}
