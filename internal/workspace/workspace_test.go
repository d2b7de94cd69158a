package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/project"
	"tidemark/internal/project/credentials"
	"tidemark/internal/project/settings"
)

// Each step adds something that outranks all before it.
func TestWhatChoosesTheWarehouse(t *testing.T) {
	p := newProject(&project.Project{Dir: t.TempDir()}, Options{})
	o := &p.options.Warehouse
	create := func(path string) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		add       func()
		kind, why string
	}{
		{func() {}, "", ""},
		{func() { create(p.database()) }, Local, "its file"},
		{func() { create(filepath.Join(p.Dir, credentials.FileName)) }, BigQuery, "The file .df-credentials.json"},
		{func() { o.Credentials = "other.json" }, BigQuery, "--credentials"},
		{func() { p.Tidemark.Warehouse = Local }, Local, settings.TidemarkFile},
		{func() { o.Environment = "BigQuery" }, BigQuery, WarehouseVariable},
		{func() { o.DB = "other.duckdb" }, Local, "--db"},
		{func() { o.Kind = Local }, Local, "--warehouse"},
	} {
		step.add()
		if kind, why, err := p.choose(); kind != step.kind || why != step.why || err != nil {
			t.Errorf("got %q by %q, %v; want %q by %q", kind, why, err, step.kind, step.why)
		}
	}
}

func TestContradictoryOptionsAreMisuse(t *testing.T) {
	for _, o := range []WarehouseOptions{
		{Kind: BigQuery, DB: "a.duckdb"},
		{Kind: Local, Endpoint: "unused"},
		{NoAuth: true},
		{DB: "a.duckdb", Impersonate: []string{"robot"}},
		{Environment: "postgres"},
	} {
		_, _, err := newProject(&project.Project{}, Options{Warehouse: o}).choose()
		if _, misused := errors.AsType[MisuseError](err); !misused {
			t.Errorf("%+v: got %v, want a misuse", o, err)
		}
	}
}

func TestChooseSnapshot(t *testing.T) {
	snapshot := func(name, of string) *catalog.Table {
		return &catalog.Table{
			Name:   catalog.Name{Dataset: "tidemark", Object: name},
			Origin: &catalog.Origin{Table: catalog.Name{Dataset: "d", Object: of}},
		}
	}
	newer, older, other := snapshot("a_2", "a"), snapshot("a_1", "a"), snapshot("b_1", "b")
	for _, c := range []struct {
		list   []*catalog.Table
		wanted string
		want   *catalog.Table // nil for an error
	}{
		{[]*catalog.Table{newer, older}, Latest, newer},
		{[]*catalog.Table{newer, older, other}, "tidemark.a_1", older},
		{[]*catalog.Table{newer, older, other}, Latest, nil},
		{[]*catalog.Table{newer, older}, "_1", nil},
		{nil, Latest, nil},
	} {
		if got, err := (Snapshots{List: c.list}).Choose(c.wanted); got != c.want || (err == nil) != (c.want != nil) {
			t.Errorf("%q among %d: got %v, %v; want %v", c.wanted, len(c.list), got, err, c.want)
		}
	}
}

func TestOnlyReads(t *testing.T) {
	for sql, want := range map[string]bool{
		"-- why\nwith a AS (SELECT ';') SELECT * FROM a; -- done": true,
		"(SELECT 1)":                         true,
		"SELECT 1; CREATE SCHEMA d":          false,
		"/* SELECT */ DELETE d.t WHERE TRUE": false,
	} {
		if got := OnlyReads(sql); got != want {
			t.Errorf("OnlyReads(%q) = %v", sql, got)
		}
	}
}
