package schema

import (
	"fmt"
	"strings"

	"tidemark/internal/bq/sqltext"
)

// Convert rewrites a SQL expression of one type as one of another, matching fields by name at every depth: BigQuery
// goes by position, so two fields of one type would swap unnoticed. A field that the value lacks is NULL, and one that
// has no place is left out. Arrays keep their order, and a NULL record stays NULL. If nothing needs doing, the
// expression comes back as it is. Diff must find nothing Incompatible or Widened from to to from.
func Convert(value string, from, to Type) string { return convert(value, from, to, 1) }

func convert(value string, from, to Type, depth int) string {
	switch {
	case from.Kind != to.Kind:
		return "CAST(" + value + " AS " + to.String() + ")"
	case to.Kind == Array:
		item, position := fmt.Sprint("tidemark_item_", depth), fmt.Sprint("tidemark_position_", depth)
		if inner := convert(item, *from.Elem, *to.Elem, depth+1); inner != item {
			return fmt.Sprintf("ARRAY(SELECT %s FROM UNNEST(%s) AS %s WITH OFFSET AS %[4]s ORDER BY %[4]s)",
				inner, value, item, position)
		}
	case to.Kind == Struct:
		sources, _ := matchFields(to.Fields, from.Fields)
		fields, changed := make([]string, len(sources)), len(from.Fields) != len(to.Fields)
		for i, at := range sources {
			if at < 0 {
				fields[i], changed = Null(to.Fields[i].Type), true
				continue
			}
			source := member(value, from.Fields, at)
			fields[i] = convert(source, from.Fields[at].Type, to.Fields[i].Type, depth)
			changed = changed || at != i || fields[i] != source
		}
		if changed {
			return record(value, fields, to)
		}
	}
	return value
}

// Overlay is Convert for a value that replaces stored, an expression of type to: a field that the value lacks keeps
// what is stored. The elements of two arrays cannot be paired, so a stored array is kept only if it agrees in all else.
func Overlay(value, stored string, from, to Type) string {
	switch {
	case !Lacks(from, to):
		return Convert(value, from, to)
	case to.Kind == Array:
		shared := Schema{{Type: to}}.Apply(Diff(Schema{{Type: to}}, Schema{{Type: from}}).Of(Removed))[0].Type
		return fmt.Sprintf("IF(TO_JSON_STRING(%s) = TO_JSON_STRING(%s), %s, %s)",
			Convert(value, from, shared), Convert(stored, to, shared), stored, Convert(value, from, to))
	}
	sources, _ := matchFields(to.Fields, from.Fields)
	fields := make([]string, len(sources))
	for i, at := range sources {
		fields[i] = member(stored, to.Fields, i)
		if at >= 0 {
			fields[i] = Overlay(member(value, from.Fields, at), fields[i], from.Fields[at].Type, to.Fields[i].Type)
		}
	}
	return record(value, fields, to)
}

// Lacks reports whether a value of one type has nothing for some field of another.
func Lacks(from, to Type) bool {
	return len(Diff(Schema{{Type: to}}, Schema{{Type: from}}).Of(Removed)) > 0
}

// Null is the SQL of a NULL of some type.
func Null(t Type) string { return "CAST(NULL AS " + t.String() + ")" }

func member(value string, fields Schema, i int) string {
	if unnamed(fields, i) {
		return fmt.Sprintf("%s[OFFSET(%d)]", value, i)
	}
	return value + "." + sqltext.QuoteIdent(fields[i].Name)
}

// record builds a STRUCT that is NULL if value is.
func record(value string, fields []string, t Type) string {
	for i, field := range t.Fields {
		fields[i] += " AS " + sqltext.QuoteIdent(field.Name)
	}
	return fmt.Sprintf("IF(%s IS NULL, NULL, STRUCT(%s))", value, strings.Join(fields, ", "))
}
