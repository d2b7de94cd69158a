package literal

import (
	"slices"
	"strings"

	"tidemark/internal/diag"
)

// Reader turns fields into Go values. A field of the wrong type is noted in Problems and
// gives the zero value, so that one pass finds every mistake. So does Undefined, silently.
type Reader struct {
	Problems diag.List
}

// Errorf notes an error.
func (r *Reader) Errorf(at diag.Range, format string, args ...any) *diag.Diagnostic {
	d := diag.New(at, format, args...)
	r.Problems = append(r.Problems, d)
	return d
}

// Warnf notes a warning.
func (r *Reader) Warnf(at diag.Range, format string, args ...any) *diag.Diagnostic {
	d := r.Errorf(at, format, args...)
	d.Severity = diag.Warning
	return d
}

// Is reports whether the field has the given kind, and notes an error if it has another.
func (r *Reader) Is(f Field, kind Kind) bool {
	if f.Kind != kind && f.Kind != Undefined {
		d := r.Errorf(f.At(), "%s must be %v, not %v", f.Key, kind, f.Kind)
		switch {
		case kind == String && (f.Kind == Number || f.Kind == Bool):
			d.Note("fix", "put it in quotes.")
		case kind == List && f.Kind == String:
			d.Note("fix", "write [%q].", f.Text)
		}
	}
	return f.Kind == kind
}

// String reads a string.
func (r *Reader) String(f Field) string {
	if !r.Is(f, String) {
		return ""
	}
	return f.Text
}

// Bool reads a boolean.
func (r *Reader) Bool(f Field) bool { return r.Is(f, Bool) && f.Bool }

// OneOf reads a string that must be one of choices, in any letter case, and returns that choice.
func (r *Reader) OneOf(f Field, choices ...string) string {
	if !r.Is(f, String) {
		return ""
	}
	for _, choice := range choices {
		if strings.EqualFold(choice, f.Text) {
			return choice
		}
	}
	r.Errorf(f.At(), "%s must be one of %s, not %q", f.Key, strings.Join(choices, ", "), f.Text).
		Suggest(f.Text, choices)
	return ""
}

// List reads a list. Each item bears the name of the field.
func (r *Reader) List(f Field) []Field {
	if !r.Is(f, List) {
		return nil
	}
	items := make([]Field, len(f.Items))
	for i, v := range f.Items {
		items[i] = f.Item(v)
	}
	return items
}

// Strings reads a list of strings.
func (r *Reader) Strings(f Field) []string {
	var texts []string
	for _, item := range r.List(f) {
		if item.Kind != String {
			r.Errorf(item.At(), "each item of %s must be a string, not %v", f.Key, item.Kind)
			continue
		}
		texts = append(texts, item.Text)
	}
	return texts
}

// OneOrMore reads a string or a list of strings.
func (r *Reader) OneOrMore(f Field) []string {
	if f.Kind == String {
		return []string{f.Text}
	}
	return r.Strings(f)
}

// Object reads the fields of an object, less those that are Undefined.
// If keys are given, any other key is an error.
func (r *Reader) Object(f Field, keys ...string) []Field {
	if !r.Is(f, Object) {
		return nil
	}
	fields := make([]Field, 0, len(f.Fields))
	for _, field := range f.Fields {
		switch {
		case field.Kind == Undefined:
		case keys != nil && !slices.Contains(keys, field.Key):
			r.Unknown(field, f.Key, keys)
		default:
			fields = append(fields, field)
		}
	}
	return fields
}

// Unknown notes that f is none of the keys that its parent takes.
func (r *Reader) Unknown(f Field, parent string, keys []string) {
	d := r.Errorf(f.AtKey(), "%s has no key %q", parent, f.Key).Suggest(f.Key, keys)
	if len(d.Notes) == 0 && len(keys) <= 10 {
		d.Note("fix", "remove it, or use one of %s.", strings.Join(keys, ", "))
	}
}
