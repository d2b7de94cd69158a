package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tidemark/internal/diag"
	"tidemark/internal/project/source"
)

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestReadDataform(t *testing.T) {
	for _, c := range []struct {
		files map[string]string
		want  string
	}{
		{
			map[string]string{WorkflowFile: "defaultProject: p\ndefaultDataset: d\nvars: {a: x, b: y}"},
			"p flag [{a x} {b 2} {c 3}]",
		},
		{
			map[string]string{
				LegacyFile: `{"defaultDatabase": "p", "defaultSchema": "d", "vars": {"a": "x", "b": "y"}}`,
			}, "p flag [{a x} {b 2} {c 3}]",
		},
		{
			map[string]string{LegacyFile: `{"warehouse": "snowflake"}`},
			`dataform.json:1:15: the warehouse "snowflake" is not supported`,
		},
		{map[string]string{LegacyFile: `[]`}, "dataform.json must be an object, not a list"},
		{
			map[string]string{WorkflowFile: "vars:\n\ta: x"},
			"workflow_settings.yaml:2:1: invalid YAML: this line is indented with a tab",
		},
		{map[string]string{WorkflowFile: ""}, "workflow_settings.yaml is empty"},
		{map[string]string{WorkflowFile: "", LegacyFile: ""}, "the project has both"},
		{nil, "is not a Dataform project"},
	} {
		dir, err := source.Open(folder(t, c.files))
		if err != nil {
			t.Fatal(err)
		}
		s, problems := ReadDataform(dir)
		dir.Close()
		s.Apply(Overrides{DefaultDataset: "flag", Vars: []Var{{"b", "2"}, {"c", "3"}}})
		got := problems.Error()
		if len(problems) == 0 {
			got = fmt.Sprint(s.DefaultProject, " ", s.DefaultDataset, " ", s.Vars)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%v gives %s, want %s", c.files, got, c.want)
		}
	}
}

func TestLoadTidemark(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "# nothing yet\n": "", diag.BOM + "warehouse: BigQuery\r\n": "bigquery",
	} {
		got, err := LoadTidemark(folder(t, map[string]string{TidemarkFile: text}))
		if err != nil || got.Warehouse != want {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}
