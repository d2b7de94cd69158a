// Package settings reads a project's settings: Dataform's workflow_settings.yaml or
// dataform.json, and Tidemark's own tidemark.yaml.
package settings

import (
	"cmp"
	"slices"
	"strings"

	"tidemark/internal/project/literal"
)

// Dataform holds the settings that Dataform knows, after flags have been applied.
type Dataform struct {
	DefaultProject     string
	DefaultDataset     string
	AssertionDataset   string
	DefaultLocation    string
	DefaultReservation string
	Vars               []Var

	ProjectSuffix              string
	DatasetSuffix              string
	NamePrefix                 string
	BuiltinAssertionNamePrefix string

	DisableAssertions          bool
	IncludeTests               bool // includeTestsInCompiledGraph
	PreserveGovernanceControls bool

	CoreVersion string // the pin in workflow_settings.yaml; any is accepted

	warehouse       string
	Iceberg         literal.Value // defaultIcebergConfig: an object of strings, or Undefined
	notebookOptions literal.Value
	stated          []string // keys that dataform.json gives, if only an empty value
}

// Var is one compilation variable.
type Var struct {
	Name, Value string
}

// key is one setting. Exactly one of text, flag and object is set, except for vars.
type key struct {
	json, yaml string
	text       *string
	flag       *bool
	object     *literal.Value
}

// keys lists the settings in the order that Dataform prints them.
func (s *Dataform) keys() []key {
	return []key{
		{json: "warehouse", text: &s.warehouse},
		{json: "defaultSchema", yaml: "defaultDataset", text: &s.DefaultDataset},
		{json: "assertionSchema", yaml: "defaultAssertionDataset", text: &s.AssertionDataset},
		{json: "schemaSuffix", yaml: "datasetSuffix", text: &s.DatasetSuffix},
		{json: "defaultDatabase", yaml: "defaultProject", text: &s.DefaultProject},
		{json: "tablePrefix", yaml: "namePrefix", text: &s.NamePrefix},
		{json: "vars", yaml: "vars"},
		{json: "databaseSuffix", yaml: "projectSuffix", text: &s.ProjectSuffix},
		{json: "defaultLocation", yaml: "defaultLocation", text: &s.DefaultLocation},
		{json: "defaultNotebookRuntimeOptions", yaml: "defaultNotebookRuntimeOptions", object: &s.notebookOptions},
		{json: "builtinAssertionNamePrefix", yaml: "builtinAssertionNamePrefix", text: &s.BuiltinAssertionNamePrefix},
		{json: "defaultIcebergConfig", yaml: "defaultIcebergConfig", object: &s.Iceberg},
		{json: "disableAssertions", yaml: "disableAssertions", flag: &s.DisableAssertions},
		{json: "defaultReservation", yaml: "defaultReservation", text: &s.DefaultReservation},
		{json: "includeTestsInCompiledGraph", yaml: "includeTestsInCompiledGraph", flag: &s.IncludeTests},
		{json: "preserveGovernanceControls", yaml: "preserveGovernanceControls", flag: &s.PreserveGovernanceControls},
	}
}

// ProjectConfig returns the settings under the names of dataform.json, as JavaScript and
// `compile --json` show them: those that are set, and the defaults of the others.
func (s *Dataform) ProjectConfig() (set, defaults []literal.Field) {
	for _, k := range s.keys() {
		f, isSet := literal.Field{Key: k.json}, slices.Contains(s.stated, k.json)
		switch {
		case k.text != nil:
			f.Kind, f.Text, isSet = literal.String, *k.text, isSet || *k.text != ""
		case k.flag != nil:
			f.Kind, f.Bool, isSet = literal.Bool, *k.flag, isSet || *k.flag
		case k.object != nil:
			f.Value, isSet = *k.object, k.object.Kind == literal.Object
		default:
			f.Kind, isSet = literal.Object, len(s.Vars) > 0
			for _, v := range s.Vars {
				f.Fields = append(f.Fields, literal.Field{
					Key: v.Name, Value: literal.Value{Kind: literal.String, Text: v.Value},
				})
			}
		}
		if isSet {
			set = append(set, f)
		} else {
			defaults = append(defaults, f)
		}
	}
	return set, defaults
}

// Set changes one setting, named as in dataform.json, for JavaScript that assigns to it.
func (s *Dataform) Set(r *literal.Reader, f literal.Field) {
	for _, k := range s.keys() {
		if k.json == f.Key {
			s.read(r, k, f)
		}
	}
}

// Overrides are the settings given on the command line. An empty field overrides nothing.
type Overrides struct {
	DefaultProject     string
	DefaultDataset     string
	AssertionDataset   string
	DefaultLocation    string
	DefaultReservation string
	ProjectSuffix      string
	DatasetSuffix      string
	NamePrefix         string
	Vars               []Var
	DisableAssertions  bool
}

// Apply lets the command line override the settings.
func (s *Dataform) Apply(o Overrides) {
	s.DefaultProject = cmp.Or(o.DefaultProject, s.DefaultProject)
	s.DefaultDataset = cmp.Or(o.DefaultDataset, s.DefaultDataset)
	s.AssertionDataset = cmp.Or(o.AssertionDataset, s.AssertionDataset)
	s.DefaultLocation = cmp.Or(o.DefaultLocation, s.DefaultLocation)
	s.DefaultReservation = cmp.Or(o.DefaultReservation, s.DefaultReservation)
	s.ProjectSuffix = cmp.Or(o.ProjectSuffix, s.ProjectSuffix)
	s.DatasetSuffix = cmp.Or(o.DatasetSuffix, s.DatasetSuffix)
	s.NamePrefix = cmp.Or(o.NamePrefix, s.NamePrefix)
	s.DisableAssertions = s.DisableAssertions || o.DisableAssertions
	for _, v := range o.Vars {
		if i := slices.IndexFunc(s.Vars, func(old Var) bool { return old.Name == v.Name }); i >= 0 {
			s.Vars[i] = v
		} else {
			s.Vars = append(s.Vars, v)
		}
	}
}

// IsDatasetSuffix reports whether text has only the characters that a dataset's name may have.
func IsDatasetSuffix(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}
