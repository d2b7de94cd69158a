package project

import (
	"cmp"
	"path"
	"strings"

	"tidemark/internal/project/graph"
	"tidemark/internal/project/literal"
	"tidemark/internal/project/source"
)

var yamlKinds = map[string]graph.Kind{
	"table": graph.KindTable, "view": graph.KindView, "incrementalTable": graph.KindIncremental,
	"assertion": graph.KindAssertion, "operation": graph.KindOperations, "declaration": graph.KindDeclaration,
}

// sqlxOnly are the keys of a config block that actions.yaml lacks, and what to do instead.
var sqlxOnly = map[string]string{
	"schema": `call it "dataset"`, "database": `call it "project"`, "fileName": `call it "filename"`,
	"dependencies": `call it "dependencyTargets"`, "bigquery": "move its keys up one level", "type": "remove it",
}

// defineYAML adds the actions of an actions.yaml.
func (c *compiler) defineYAML(content literal.Value) {
	var r literal.Reader
	r.Object(literal.Field{Key: "actions.yaml", Value: content}, "actions")
	for _, entry := range r.List(content.Field("actions")) {
		entry.Key = "an action"
		fields := r.Object(entry, "table", "view", "incrementalTable", "assertion", "operation", "declaration",
			"notebook", "dataPreparation")
		if entry.Kind == literal.Object && len(entry.Fields) != 1 {
			r.Errorf(entry.At(), "an action must have one key, its type, with the rest indented under it")
			continue
		}
		for _, f := range fields {
			switch name := cmp.Or(f.Field("name").Text, f.Field("filename").Text); {
			case f.Key == "notebook":
				r.Errorf(f.AtKey(), "%q is a notebook, and notebooks are not supported", name)
			case f.Key == "dataPreparation":
				r.Errorf(f.AtKey(), "%q is a data preparation, and those are not supported", name)
			case r.Is(f, literal.Object):
				d := c.newDraft(yamlKinds[f.Key], f.KeyRange)
				c.reading(d, func(r *configReader) { r.configureFromYAML(f) })
				c.add(d)
			}
		}
	}
	c.fileProblems(r.Problems...)
}

func (r *configReader) configureFromYAML(f literal.Field) {
	d, config := r.d, f.Value
	config.Fields = nil
	for _, field := range f.Fields {
		if advice, ok := sqlxOnly[field.Key]; ok {
			r.Errorf(field.AtKey(), "actions.yaml has no key %q", field.Key).Note("fix", "%s.", advice)
		} else if field.Key != "filename" {
			config.Fields = append(config.Fields, field)
		}
	}
	filename := f.Field("filename")
	switch name := r.String(filename); {
	case d.Kind == graph.KindDeclaration:
		d.File, d.quirks.noFile = cmp.Or(name, d.File), name == ""
		r.configure(config, "")
	case name == "":
		r.Errorf(f.AtKey(), "this %s has no filename", f.Key).Note("fix", "name the .sql file that holds its SQL.")
	case strings.EqualFold(path.Ext(name), ".sqlx"):
		r.Errorf(filename.At(), "actions.yaml cannot name a SQLX file").
			Note("fix", "remove this entry: SQLX files are compiled by themselves.")
	default:
		d.File = path.Join(path.Dir(d.File), name)
		r.configure(config, baseName(name))
		if file, err := r.c.dir.Read(d.File); err != nil {
			r.Errorf(filename.At(), "%v", err)
		} else {
			d.query = fixed(source.Text(source.Content(file)))
		}
	}
}
