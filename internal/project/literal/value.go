// Package literal holds configuration as a tree of values that know where they were written,
// whether that was in YAML, JSON or JavaScript, and reads typed settings out of it.
package literal

import (
	"strings"

	"tidemark/internal/diag"
)

// MaxDepth is how deeply lists and objects may nest.
const MaxDepth = 64

// Kind is the type of a Value.
type Kind uint8

// The kinds of value.
const (
	Undefined Kind = iota
	Null
	Bool
	Number
	String
	List
	Object
	Function
)

// String names the kind as a message would.
func (k Kind) String() string {
	return [...]string{"undefined", "null", "a boolean", "a number", "a string", "a list", "an object", "a function"}[k]
}

// Value is one node of the tree.
type Value struct {
	Kind   Kind
	Bool   bool
	Number float64
	Text   string
	Items  []Value
	Fields []Field
	// Spelling is a YAML scalar as it was written, less any quotes: every digit of a number, and a date as a date.
	Spelling string

	Range diag.Range
	// Computed is set within an object that JavaScript produced. Range is then the code that did so.
	Computed *Trail
}

// Trail is the keys that lead to an object in a computed value, last first. The zero Trail is the top.
type Trail struct {
	Key    string
	Parent *Trail
}

// Field is a named value.
type Field struct {
	Key      string
	KeyRange diag.Range
	Value
}

// Field returns the field with the given key; its Kind is Undefined if there is none.
func (v Value) Field(key string) Field {
	for _, f := range v.Fields {
		if f.Key == key {
			return f
		}
	}
	return Field{Key: key, KeyRange: v.Range, Value: Value{Range: v.Range}}
}

// IsEmpty reports whether the value is an empty list or object.
func (v Value) IsEmpty() bool {
	return v.Kind == List && len(v.Items) == 0 || v.Kind == Object && len(v.Fields) == 0
}

// Item returns a member of the field's list under the field's name.
func (f Field) Item(v Value) Field { return Field{f.Key, f.KeyRange, v} }

// AtKey returns where the key is written. Of a computed object only the code
// that made it is known, so the key is looked for there.
func (f Field) AtKey() diag.Range {
	if f.Computed == nil || f.Range.IsZero() {
		return f.KeyRange
	}
	if at, ok := f.Computed.find(f.Key, f.Range); ok {
		return at
	}
	return f.Range
}

// find returns the first key of that name after the keys of the trail.
func (t *Trail) find(key string, code diag.Range) (diag.Range, bool) {
	const reach = 8000 // past the start of a call, whose end is not known
	start := code.Start
	if t.Parent != nil {
		parent, ok := t.Parent.find(t.Key, code)
		if !ok {
			return parent, false
		}
		start = parent.End
	}
	text := code.File.Range(start, max(code.End, start+reach)).Text()
	for from := 0; key != ""; {
		i := strings.Index(text[from:], key)
		if i < 0 {
			break
		}
		i += from
		from = i + len(key)
		if i > 0 && strings.ContainsRune("{, \t\n\"'", rune(text[i-1])) &&
			strings.HasPrefix(strings.TrimLeft(text[from:], `"' `), ":") {
			return code.File.Range(start+i, start+from), true
		}
	}
	return code, false
}

// At returns where the value is written, or failing that its key.
func (f Field) At() diag.Range {
	if f.Computed != nil || f.Range.IsZero() {
		return f.AtKey()
	}
	return f.Range
}

// FieldSet collects an object's fields. As in JavaScript, a repeated key keeps
// its first place and takes the last value.
type FieldSet struct {
	Fields []Field
	index  map[string]int
}

// Set adds or replaces a field.
func (s *FieldSet) Set(f Field) {
	if i, ok := s.index[f.Key]; ok {
		s.Fields[i] = f
		return
	}
	if s.index == nil {
		s.index = map[string]int{}
	}
	s.index[f.Key] = len(s.Fields)
	s.Fields = append(s.Fields, f)
}
