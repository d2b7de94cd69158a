package project

import (
	"cmp"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/literal"
)

// targetOf returns the name that is given as [[project,] dataset,] name.
func targetOf(parts []string) (t graph.Target, ok bool) {
	if len(parts) < 1 || len(parts) > 3 {
		return t, false
	}
	var all [3]string
	copy(all[3-len(parts):], parts)
	return graph.Target{Project: all[0], Dataset: all[1], Name: all[2]}, true
}

func badReference(at diag.Range) *diag.Diagnostic {
	return diag.New(at, "this is not the name of an action").
		Note("fix", `give "name", or "dataset", "name", or "project", "dataset", "name", or {schema, name}.`)
}

// readReference reads a name, a list of its parts, or an object of them.
func readReference(r *literal.Reader, f literal.Field) (ref reference, ok bool) {
	ref.at = f.At()
	switch f.Kind {
	case literal.String:
		ref.Name, ok = f.Text, true
	case literal.List:
		parts := r.Strings(f)
		if len(parts) < len(f.Items) {
			return ref, false
		}
		ref.Target, ok = targetOf(parts)
	case literal.Object:
		part := func(key string) string {
			if f.Field(key).Kind == literal.Null {
				return ""
			}
			return r.String(f.Field(key))
		}
		ref.Target = graph.Target{
			Project: cmp.Or(part("project"), part("database")), Dataset: cmp.Or(part("dataset"), part("schema")),
			Name: part("name"),
		}
		if include := f.Field("includeDependentAssertions"); include.Kind != literal.Undefined {
			ref.assertions = new(r.Bool(include))
		}
		ok = ref.Name != ""
	}
	if !ok {
		r.Problems = append(r.Problems, badReference(ref.at))
	}
	return ref, ok
}

// dependencies reads the key of that name, where "dataset.name" is split at its dots.
func (r *configReader) dependencies(f literal.Field) {
	if f.Kind == literal.String || f.Kind == literal.Object && !f.IsEmpty() {
		r.Warnf(f.At(), "Dataform accepts only a list for %s", f.Key).Note("fix", "put it in [ ].")
		f.Value = literal.Value{Kind: literal.List, Items: []literal.Value{f.Value}}
	}
	for _, item := range r.List(f) {
		if item.Kind == literal.Object {
			for _, part := range r.Object(item, "name", "dataset", "project", "includeDependentAssertions", "schema",
				"database") {
				if part.Key == "schema" || part.Key == "database" {
					r.Warnf(part.AtKey(), "Dataform does not accept %s in %s", part.Key, f.Key).
						Note("fix", "write {project, dataset, name}.")
				}
			}
		}
		ref, ok := readReference(&r.Reader, item)
		if t, isSplit := targetOf(strings.Split(item.Text, ".")); item.Kind == literal.String && isSplit {
			ref.Target = t
		}
		if ok {
			r.c.dependOn(r.d, ref)
		}
	}
}

// setSubject names the action that a unit test is about. The test lives in the same dataset.
func (r *configReader) setSubject(f literal.Field) {
	subject, ok := readReference(&r.Reader, f)
	if !ok {
		return
	}
	subject.Target = r.c.withDefaults(subject.Target, graph.KindTest)
	d := r.d
	d.subject, d.Canonical.Project, d.Canonical.Dataset = &subject, subject.Project, subject.Dataset
	d.quirks.firstName = d.Canonical
}
