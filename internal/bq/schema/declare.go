package schema

import (
	"fmt"
	"strings"

	"tidemark/internal/bq/sqltext"
)

// DeclaredType spells the field's type as DDL does, with its parameters and the constraints of its parts.
func (f Field) DeclaredType() string { return f.typeText(false) }

func (f Field) typeText(described bool) string {
	switch limits := f.Limits; {
	case f.Type.Kind == Array:
		return "ARRAY<" + Field{Type: *f.Type.Elem, Limits: limits}.typeText(described) + ">"
	case f.Type.Kind == Struct:
		return "STRUCT<" + strings.Join(f.Type.Fields.Definitions(described), ", ") + ">"
	case limits.MaxLength > 0:
		return fmt.Sprintf("%s(%d)", f.Type, limits.MaxLength)
	case limits.Scale > 0:
		return fmt.Sprintf("%s(%d, %d)", f.Type, limits.Precision, limits.Scale)
	case limits.Precision > 0:
		return fmt.Sprintf("%s(%d)", f.Type, limits.Precision)
	}
	return f.Type.String()
}

// Definitions writes each field as CREATE TABLE lists it, with or without descriptions. DDL cannot set policy tags.
func (s Schema) Definitions(described bool) []string {
	list := make([]string, len(s))
	for i, f := range s {
		list[i] = sqltext.Ident(f.Name) + " " + f.typeText(described)
		if f.Default != "" {
			list[i] += " DEFAULT " + f.Default
		}
		if f.Required {
			list[i] += " NOT NULL"
		}
		if f.Description != "" && described {
			list[i] += " OPTIONS(description=" + sqltext.QuoteString(f.Description) + ")"
		}
	}
	return list
}

// ColumnList writes the columns on one line as CREATE TABLE lists them, without their descriptions.
func (s Schema) ColumnList() string { return strings.Join(s.Definitions(false), ", ") }
