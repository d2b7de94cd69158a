package settings

import (
	"path"
	"slices"

	"tidemark/internal/diag"
	"tidemark/internal/project/literal"
	"tidemark/internal/project/source"
)

// The files that settings are kept in.
const (
	WorkflowFile = "workflow_settings.yaml"
	LegacyFile   = "dataform.json"
	TidemarkFile = "tidemark.yaml"
)

// retired are keys of older versions of Dataform, which no longer have any effect.
var retired = []string{
	"concurrentActionsLimit", "concurrentQueryLimit", "gcloudProjectId", "idempotentActionRetries",
	"useRunCache", "useSingleQueryPerAction", "name", "version",
}

// ReadDataform reads workflow_settings.yaml or dataform.json.
func ReadDataform(dir *source.Dir) (Dataform, diag.List) {
	var s Dataform
	var r literal.Reader
	switch modern, legacy := dir.Has(WorkflowFile), dir.Has(LegacyFile); {
	case modern && legacy:
		r.Errorf(diag.Range{}, "the project has both %s and %s", WorkflowFile, LegacyFile).
			Note("fix", "move the settings to %s and delete %s.", WorkflowFile, LegacyFile)
	case modern:
		s.warehouse = "bigquery"
		s.readFile(&r, dir, WorkflowFile)
	case legacy:
		s.readFile(&r, dir, LegacyFile)
	default:
		r.Errorf(diag.Range{}, "%s is not a Dataform project: it has neither %s nor %s",
			dir.Path, WorkflowFile, LegacyFile).
			Note("fix", "name the project's folder, or start one with `tidemark init`.")
	}
	return s, r.Problems
}

func (s *Dataform) readFile(r *literal.Reader, dir *source.Dir, name string) {
	legacy := name == LegacyFile
	keys := s.keys()
	here, elsewhere := make([]string, len(keys)), make([]string, len(keys))
	for i, k := range keys {
		here[i], elsewhere[i] = k.yaml, k.json
		if legacy {
			here[i], elsewhere[i] = k.json, k.yaml
		}
	}
	for _, f := range r.Object(parse(r, dir, name)) {
		i, other := slices.Index(here, f.Key), slices.Index(elsewhere, f.Key)
		switch {
		case i >= 0 && f.Key != "":
			s.read(r, keys[i], f)
			if legacy && f.Key != "vars" {
				s.stated = append(s.stated, f.Key)
			}
			if f.Key == "warehouse" && s.warehouse != "bigquery" {
				r.Errorf(f.At(), "the warehouse %q is not supported, only \"bigquery\"", s.warehouse)
			}
		case f.Key == "dataformCoreVersion":
			s.CoreVersion = f.Text
		case f.Key == "lineage":
			r.Warnf(f.AtKey(), "lineage is not supported, and is ignored")
		case f.Key == "extension":
			r.Errorf(f.AtKey(), "compiler extensions are not supported")
		case slices.Contains(retired, f.Key):
			r.Warnf(f.AtKey(), "the setting %s is retired, and is ignored", f.Key)
		case f.IsEmpty():
		case other >= 0 && here[other] != "":
			r.Errorf(f.AtKey(), "%s has no key %q", name, f.Key).
				Note("fix", "in this file it is called %q.", here[other])
		default:
			r.Unknown(f, name, append(slices.DeleteFunc(slices.Clone(here), func(k string) bool { return k == "" }),
				"dataformCoreVersion"))
		}
	}
}

func (s *Dataform) read(r *literal.Reader, k key, f literal.Field) {
	switch {
	case k.text != nil:
		*k.text = r.String(f)
	case k.flag != nil:
		*k.flag = r.Bool(f)
	case k.object == &s.Iceberg:
		for _, field := range r.Object(f, "bucketName", "tableFolderRoot", "tableFolderSubpath", "connection") {
			r.Is(field, literal.String)
		}
		s.Iceberg = f.Value
	case k.object != nil:
		r.Object(f, "outputBucket", "runtimeTemplateName", "repositorySnapshotDestination")
		*k.object = f.Value
	default:
		s.Vars = nil
		for _, v := range r.Object(f) {
			s.Vars = append(s.Vars, Var{v.Key, r.String(v)})
		}
	}
}

// parse returns the content of a YAML or JSON file as a field named after the file.
func parse(r *literal.Reader, dir *source.Dir, name string) literal.Field {
	f := literal.Field{Key: name}
	file, err := dir.Read(name)
	if err == nil && path.Ext(name) == ".json" {
		f.Value, err = literal.ParseJSON(file)
	} else if err == nil {
		f.Value, err = literal.ParseYAML(file)
	}
	if err != nil {
		r.Problems = append(r.Problems, diag.From(err))
		f.Value = literal.Value{}
	} else if f.Kind == literal.Undefined && name != TidemarkFile {
		r.Errorf(f.Range, "%s is empty", name).Note("fix", "set at least defaultProject and defaultDataset.")
	}
	return f
}
