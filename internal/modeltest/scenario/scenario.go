// Package scenario reads and plays scenario tests: YAML files in which rows arrive, the clock
// moves, the project runs, and tables are expected to hold certain rows.
package scenario

import (
	"path"
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project"
	"tidemark/internal/project/literal"
	"tidemark/internal/project/source"
)

// version is that of the file format. A file may state it.
const version = 1

// Scenario is one file.
type Scenario struct {
	Name string // its path in the folder of tests, less the extension
	File *diag.File

	steps []step
}

// Load reads the scenarios of a project. Its error may be a diag.List.
func Load(folder string) ([]*Scenario, error) {
	dir, err := source.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.List(project.TestsFolder)
	if err != nil {
		return nil, err
	}
	var scenarios []*Scenario
	var problems diag.List
	for _, name := range names {
		if !slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name))) {
			continue
		}
		file, err := dir.Read(name)
		if err != nil {
			return nil, err
		}
		s, found := Parse(file)
		scenarios, problems = append(scenarios, s), append(problems, found...)
	}
	problems = append(problems, dir.Warnings()...)
	if len(problems) > 0 {
		return nil, problems.Sorted()
	}
	return scenarios, nil
}

// Parse reads a scenario. With any problem, it must not be played.
func Parse(file *diag.File) (*Scenario, diag.List) {
	name := strings.TrimSuffix(strings.TrimPrefix(file.Path, project.TestsFolder+"/"), path.Ext(file.Path))
	s := &Scenario{Name: name, File: file}
	top, err := literal.ParseYAML(file)
	if err != nil {
		return s, diag.List{diag.From(err)}
	}
	var r reader
	for _, f := range r.Object(literal.Field{Key: "a scenario", Value: top}, "version", "description", "steps") {
		switch f.Key {
		case "version":
			if f.Kind != literal.Number || f.Number != version {
				r.Errorf(f.At(), "this Tidemark reads scenarios of version %d", version)
			}
		case "description":
			r.String(f)
		case "steps":
			for _, item := range r.List(f) {
				s.steps = append(s.steps, r.step(item))
			}
		}
	}
	if len(r.Problems) == 0 && !slices.ContainsFunc(s.steps, step.checks) {
		r.Errorf(file.Range(0, 0), "the scenario checks nothing").Note("fix", "under steps, add a run or an expect.")
	}
	return s, r.Problems
}

// Files lists the files that the scenario is made of, its own first.
func (s *Scenario) Files() []string {
	files := []string{s.File.Path}
	for _, step := range s.steps {
		if f := step.Field("file"); f.Kind == literal.String {
			files = append(files, s.beside(f.Text))
		}
	}
	return files
}

// beside returns the path in the project of a file that the scenario names.
func (s *Scenario) beside(name string) string { return path.Join(path.Dir(s.File.Path), name) }
