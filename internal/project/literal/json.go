package literal

import (
	"bytes"
	"errors"
	"math"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/diag"
	"tidemark/internal/project/source"
)

// ParseJSON reads a JSON file. Its errors are of type *diag.Diagnostic.
func ParseJSON(f *diag.File) (Value, error) {
	content := source.Content(f)
	if err := json.Unmarshal([]byte(content.Text()), new(json.RawMessage)); err != nil {
		at := content.Start
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			at += int(syntax.Offset) - 1
		}
		return Value{}, diag.New(f.Range(at, at+1), "invalid JSON: %v", err)
	}
	p := jsonParser{json.NewDecoder(strings.NewReader(content.Text())), content}
	return p.value(0)
}

type jsonParser struct {
	*json.Decoder
	content diag.Range
}

func (p jsonParser) offset() int { return p.content.Start + int(p.InputOffset()) }

func (p jsonParser) value(depth int) (Value, error) {
	file := p.content.File
	start := len(file.Text) - len(strings.TrimLeft(file.Text[p.offset():], " \t\r\n,:"))
	token, err := p.Token()
	v := Value{Kind: Null, Range: file.Range(start, p.offset())}
	if err != nil {
		return v, diag.New(v.Range, "invalid JSON: %v", err)
	}
	switch token := token.(type) {
	case bool:
		v.Kind, v.Bool = Bool, token
	case float64:
		v.Kind, v.Number = Number, token
	case string:
		v.Kind, v.Text = String, token
	case json.Delim:
		if depth == MaxDepth {
			return v, tooDeep(v.Range)
		}
		for p.More() {
			item, err := p.value(depth + 1)
			if err != nil {
				return v, err
			}
			v.Items = append(v.Items, item)
		}
		v.Kind = List
		if token == '{' {
			var set FieldSet
			for i := 0; i < len(v.Items); i += 2 {
				set.Set(Field{v.Items[i].Text, v.Items[i].Range, v.Items[i+1]})
			}
			v.Kind, v.Items, v.Fields = Object, nil, set.Fields
		}
		_, err = p.Token()
	}
	return v, err
}

func tooDeep(at diag.Range) *diag.Diagnostic {
	return diag.New(at, "values nest more than %d deep", MaxDepth)
}

// MarshalJSON writes the value as JSON.stringify would, keys in order.
func (v Value) MarshalJSON() ([]byte, error) {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	err := v.encode(&b, e)
	return b.Bytes(), err
}

func (v Value) encode(b *bytes.Buffer, e *json.Encoder) (err error) {
	switch {
	case v.Kind == Bool:
		return e.Encode(v.Bool)
	case v.Kind == Number && !math.IsInf(v.Number, 0) && !math.IsNaN(v.Number):
		return e.Encode(v.Number)
	case v.Kind == String:
		return e.Encode(v.Text)
	case v.Kind == List:
		b.WriteByte('[')
		for i, item := range v.Items {
			if i > 0 {
				b.WriteByte(',')
			}
			err = errors.Join(err, item.encode(b, e))
		}
		b.WriteByte(']')
	case v.Kind == Object:
		b.WriteByte('{')
		for i, f := range v.Fields {
			if i > 0 {
				b.WriteByte(',')
			}
			err = errors.Join(err, e.Encode(f.Key), b.WriteByte(':'), f.encode(b, e))
		}
		b.WriteByte('}')
	default:
		b.WriteString("null")
	}
	return err
}
