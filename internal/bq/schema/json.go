package schema

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

// wireField is a field as BigQuery's API and the schema files of `bq` write it.
type wireField struct {
	Name        string      `json:"name"`
	Type        string      `json:"type"`
	Mode        string      `json:"mode,omitempty"`
	Description string      `json:"description,omitempty"`
	Fields      Schema      `json:"fields,omitempty"`
	RangeOf     *wireType   `json:"rangeElementType,omitempty"`
	PolicyTags  *wireTags   `json:"policyTags,omitempty"`
	Default     string      `json:"defaultValueExpression,omitempty"`
	MaxLength   json.Number `json:"maxLength,omitempty"`
	Precision   json.Number `json:"precision,omitempty"`
	Scale       json.Number `json:"scale,omitempty"`
}

type wireType struct {
	Type string `json:"type"`
}

type wireTags struct {
	Names []string `json:"names"`
}

// ParseKind reads the name of a type as SQL or a schema file spells it, in any letter case.
func ParseKind(name string) (Kind, bool) {
	switch kind := Kind(strings.ToUpper(name)); kind {
	case "INTEGER", "INT", "SMALLINT", "BIGINT", "TINYINT", "BYTEINT":
		return Int64, true
	case "FLOAT":
		return Float64, true
	case "BOOLEAN":
		return Bool, true
	case "DECIMAL":
		return Numeric, true
	case "BIGDECIMAL":
		return BigNumeric, true
	case "RECORD":
		return Struct, true
	case Bool, Int64, Float64, Numeric, BigNumeric, String, Bytes, Date, Time, Datetime, Timestamp, Interval, JSON,
		Geography, Range, Struct:
		return kind, true
	}
	return "", false
}

// Mode is NULLABLE, REQUIRED or REPEATED.
func (f Field) Mode() string {
	switch {
	case f.Type.Kind == Array:
		return "REPEATED"
	case f.Required:
		return "REQUIRED"
	}
	return "NULLABLE"
}

// Item is the type of a repeated field's elements, or else of the field.
func (f Field) Item() Type {
	if f.Type.Kind == Array {
		return *f.Type.Elem
	}
	return f.Type
}

// MarshalJSON writes the field in the form of BigQuery's schema files.
func (f Field) MarshalJSON() ([]byte, error) {
	item := f.Item()
	w := wireField{
		Name: f.Name, Type: string(item.Kind), Mode: f.Mode(), Description: f.Description, Fields: item.Fields,
		Default:   f.Default,
		MaxLength: number(f.Limits.MaxLength), Precision: number(f.Limits.Precision), Scale: number(f.Limits.Scale),
	}
	if item.Kind == Range {
		w.RangeOf = &wireType{string(item.Elem.Kind)}
	}
	if len(f.PolicyTags) > 0 {
		w.PolicyTags = &wireTags{f.PolicyTags}
	}
	return json.Marshal(w)
}

// UnmarshalJSON reads a field in the form of BigQuery's schema files.
func (f *Field) UnmarshalJSON(data []byte) error {
	var w wireField
	if err := json.Unmarshal(data, &w); err != nil {
		return err
	}
	field, err := w.field()
	if err != nil {
		return fmt.Errorf("field %q: %w", w.Name, err)
	}
	*f = field
	return nil
}

func (w wireField) field() (Field, error) {
	kind, ok := ParseKind(w.Type)
	if !ok {
		return Field{}, fmt.Errorf("unknown type %q: use one such as STRING, INT64, TIMESTAMP or RECORD", w.Type)
	}
	f := Field{Name: w.Name, Type: kind.Type(), Description: w.Description, Default: w.Default}
	switch kind {
	case Struct:
		f.Type.Fields = w.Fields
	case Range:
		var elem Kind
		if w.RangeOf != nil {
			elem, _ = ParseKind(w.RangeOf.Type)
		}
		if elem != Date && elem != Datetime && elem != Timestamp {
			return Field{}, errors.New("a RANGE needs a rangeElementType of DATE, DATETIME or TIMESTAMP")
		}
		f.Type = RangeOf(elem.Type())
	}
	switch strings.ToUpper(w.Mode) {
	case "", "NULLABLE":
	case "REQUIRED":
		f.Required = true
	case "REPEATED":
		f.Type = ArrayOf(f.Type)
	default:
		return Field{}, fmt.Errorf("unknown mode %q: use NULLABLE, REQUIRED or REPEATED", w.Mode)
	}
	if w.PolicyTags != nil {
		f.PolicyTags = w.PolicyTags.Names
	}
	return f, errors.Join(
		readNumber(w.MaxLength, &f.Limits.MaxLength), readNumber(w.Precision, &f.Limits.Precision),
		readNumber(w.Scale, &f.Limits.Scale))
}

func number(n int64) json.Number {
	if n == 0 {
		return ""
	}
	return json.Number(strconv.FormatInt(n, 10))
}

func readNumber(text json.Number, into *int64) (err error) {
	if text != "" {
		*into, err = text.Int64()
	}
	return err
}
