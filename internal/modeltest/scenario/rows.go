package scenario

import (
	"errors"
	"path/filepath"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/project/literal"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/tableio"
)

// load appends the rows of a rows, csv or file key to a table. All are read by the rules of `load`.
func (p *player) load(name catalog.Name, columns schema.Schema, f literal.Field) error {
	if f.Key == "file" {
		path, err := p.file(f)
		if err == nil {
			_, err = p.box.Load(p.ctx, warehouse.Load{Table: name, Path: filepath.Join(p.project.Dir, path)})
		}
		return err
	}
	text := f.Text
	if f.Key == "rows" {
		var lines jsonLines
		for _, row := range f.Items {
			lines.value(row, schema.StructOf(columns...))
			lines.WriteByte('\n')
		}
		if text = lines.String(); text == "" || lines.problem != nil {
			return lines.problem
		}
	}
	err := tableio.LoadText(p.ctx, p.box, name, text)
	fault, ok := errors.AsType[*tableio.TextError](err)
	switch at := f.AtKey(); {
	case !ok:
		return err
	case fault.Line == 0:
		return diag.New(at, "%v", fault)
	case f.Key == "rows":
		return diag.New(f.Items[fault.Line-1].Range, "%v", fault)
	default: // a block of text starts on the line after its key
		return diag.New(at.File.Line(at.Position().Line+fault.Line), "%v", fault)
	}
}

// file returns the path in the project that a file key names.
func (p *player) file(f literal.Field) (string, error) {
	path := p.scenario.beside(f.Text)
	if filepath.IsAbs(f.Text) || !filepath.IsLocal(path) {
		return "", diag.New(f.At(), "%s is outside the project", f.Text).
			Note("fix", "give a path from the scenario's folder.")
	}
	return path, nil
}

// jsonLines turns YAML into JSON to load. Scalars become strings, so that their column's type decides what they mean.
type jsonLines struct {
	strings.Builder

	problem error
}

func (j *jsonLines) value(v literal.Value, t schema.Type) {
	switch {
	case v.Kind == literal.List:
		if t.Kind == schema.Array {
			t = *t.Elem
		}
		j.WriteByte('[')
		for i, item := range v.Items {
			j.separate(i)
			j.value(item, t)
		}
		j.WriteByte(']')
	case v.Kind == literal.Object:
		j.WriteByte('{')
		for i, f := range v.Fields {
			j.separate(i)
			j.WriteString(quoted(f.Key) + ":")
			j.value(f.Value, j.typeOf(f, t))
		}
		j.WriteByte('}')
	case v.Kind == literal.Null && v.Spelling == "":
		j.WriteString("null")
	case t.Kind == schema.JSON && v.Kind != literal.String && json.Valid([]byte(v.Spelling)):
		j.WriteString(v.Spelling)
	default:
		j.WriteString(quoted(v.Spelling))
	}
}

func (j *jsonLines) typeOf(f literal.Field, parent schema.Type) schema.Type {
	if i := parent.Fields.Index(f.Key); i >= 0 {
		return parent.Fields[i].Type
	}
	if parent.Kind == schema.Struct && j.problem == nil {
		j.problem = diag.New(f.AtKey(), "%q is none of %s", f.Key, strings.Join(parent.Fields.Names(), ", ")).
			Suggest(f.Key, parent.Fields.Names())
	}
	return parent
}

func (j *jsonLines) separate(index int) {
	if index > 0 {
		j.WriteByte(',')
	}
}

// quoted writes a string as both JSON and YAML read it.
func quoted(text string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(b.String(), "\n")
}
