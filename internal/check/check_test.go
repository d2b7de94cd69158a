package check

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/golden"
	"tidemark/internal/project"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
	"tidemark/internal/sql/analysis"
)

const sourceTables = `
CREATE TABLE raw.taps (ts TIMESTAMP, gate STRING, fare INT64) PARTITION BY DATE(ts);
CREATE TABLE raw.days (day DATE, gate STRING, n INT64) PARTITION BY day;
CREATE TABLE raw.copies (day DATE, gate STRING, n INT64) PARTITION BY day;
CREATE TABLE raw.guarded (day DATE, gate STRING, n INT64) PARTITION BY day OPTIONS (require_partition_filter = TRUE);
CREATE TABLE raw.shifts (dt DATETIME, n INT64) PARTITION BY DATETIME_TRUNC(dt, DAY);
CREATE TABLE raw.cards (id INT64, n INT64) PARTITION BY RANGE_BUCKET(id, GENERATE_ARRAY(0, 1000, 10));
CREATE TABLE raw.arrivals (n INT64) PARTITION BY _PARTITIONDATE;
CREATE TABLE raw.gates (gate STRING, zone STRING, opened DATE);
CREATE VIEW raw.renamed AS SELECT day AS d, n FROM raw.days;`

func options(t *testing.T, withSchemas bool) Options {
	t.Helper()
	o := Options{Project: "p", Now: time.Date(2024, time.March, 10, 12, 0, 0, 0, time.UTC)}
	if withSchemas {
		tables := analysis.NewCatalog(nil)
		if _, err := (analysis.Env{Catalog: tables, Project: "p"}).Script(sourceTables); err != nil {
			t.Fatal(err)
		}
		wildcard := catalog.Name{Project: "p", Dataset: "raw", Object: "log_*"}
		tables.Put(wildcard, &catalog.Table{
			Name: wildcard, Kind: catalog.Wildcard,
			Schema: tables.Table(catalog.Name{Project: "p", Dataset: "raw", Object: "days"}).Schema,
		})
		o.Lookup = tables.Table
	}
	return o
}

// recheckOf checks a project of the given files, and each .sql file among them on its own.
func recheckOf(t *testing.T, files []txtar.File, o Options) Recheck {
	t.Helper()
	dir := t.TempDir()
	all := &txtar.Archive{Files: append(slices.Clone(files), txtar.File{
		Name: "workflow_settings.yaml", Data: []byte("defaultProject: p\ndefaultDataset: mart\ndefaultLocation: US\n"),
	})}
	if err := txtar.Write(all, dir); err != nil {
		t.Fatal(err)
	}
	return func(texts map[string]string) (*Report, error) {
		p, err := project.Load(t.Context(), dir, project.Options{Overlay: texts})
		if err != nil {
			return nil, err
		}
		if p.Diagnostics.HasErrors() {
			return Uncompiled(p.Diagnostics), nil
		}
		o.Ignores = p.Tidemark.Ignores
		if o.Tables, err = p.TableSettings(); err != nil {
			return nil, err
		}
		o.Tables[graph.Target{Project: "p", Dataset: "mart", Name: "vouched"}] = settings.Table{KeyFixesPartition: true}
		report, err := Project(t.Context(), p.Graph, o)
		for _, f := range files {
			if text, ok := texts[f.Name]; path.Ext(f.Name) == ".sql" && err == nil {
				if !ok {
					text = string(f.Data)
				}
				report.Findings = append(report.Findings,
					Files([]*diag.File{diag.NewFile(f.Name, text)}, o).Findings...)
			}
		}
		return report, err
	}
}

// TestRules runs testdata/RULE.txtar. A file named bad… must trip the rule, with schemas and without; one named
// typed… needs the schemas to; any other must not trip it. The last section holds the findings and their fixes.
func TestRules(t *testing.T) {
	for _, rule := range Rules() {
		t.Run(rule.Name, func(t *testing.T) {
			golden.Archive(t, filepath.Join("testdata", rule.Name+".txtar"), func(files []txtar.File) string {
				findingsOf(t, rule, files, false)
				report, recheck := findingsOf(t, rule, files, true)
				var got strings.Builder
				for _, f := range report.Findings {
					fmt.Fprintf(&got, "%s: %s\n", f.Range, f.Message)
				}
				for _, change := range fixTwice(t, report, recheck) {
					fmt.Fprintf(&got, "\n== %s\n%s", change.Path, change.After)
				}
				return got.String()
			})
		})
	}
}

// findingsOf checks which files trip a rule, and returns a report of that rule alone.
func findingsOf(t *testing.T, rule *Rule, files []txtar.File, withSchemas bool) (*Report, Recheck) {
	t.Helper()
	all := recheckOf(t, files, options(t, withSchemas))
	recheck := func(texts map[string]string) (*Report, error) {
		report, err := all(texts)
		if err == nil {
			report.Findings = slices.DeleteFunc(report.Findings, func(f *Finding) bool {
				return f.Rule != rule.Name && f.Rule != compileError &&
					(f.Rule != invalidSQL.Name || rule == &unclosedTransaction || rule == &unusedIgnore)
			})
		}
		return report, err
	}
	report, err := recheck(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range report.Findings {
		if base := path.Base(f.Range.Path()); f.Rule != rule.Name || !strings.HasPrefix(base, "bad") &&
			!strings.HasPrefix(base, "typed") && base != "tidemark.yaml" {
			t.Errorf("schemas %t: false alarm of %s: %v", withSchemas, f.Rule, f.Diagnostic)
		}
	}
	for _, file := range files {
		base := path.Base(file.Name)
		if (strings.HasPrefix(base, "bad") || withSchemas && strings.HasPrefix(base, "typed")) &&
			!slices.ContainsFunc(report.Findings, func(f *Finding) bool { return f.Range.Path() == file.Name }) {
			t.Errorf("schemas %t: no finding in %s", withSchemas, file.Name)
		}
	}
	return report, recheck
}

// fixTwice returns the changes of a fix, and checks that another fix makes none.
func fixTwice(t *testing.T, report *Report, recheck Recheck) []Change {
	t.Helper()
	changes, _, err := Fix(report, recheck)
	if err != nil {
		t.Fatal(err)
	}
	fixed := map[string]string{}
	for _, change := range changes {
		fixed[change.Path] = change.After
	}
	again := func(texts map[string]string) (*Report, error) {
		both := maps.Clone(fixed)
		maps.Copy(both, texts)
		return recheck(both)
	}
	if report, err = again(nil); err != nil {
		t.Fatal(err)
	}
	if more, _, err := Fix(report, again); err != nil || len(more) > 0 {
		t.Errorf("a second fix gave %v, %v", more, err)
	}
	return changes
}

func TestFixKeepsLineEnds(t *testing.T) {
	clean := "config { type: \"incremental\" }\n-- é\nSELECT * FROM raw.days\n${when(incremental(), `WHERE day > (\n" +
		"  SELECT MAX(day) FROM ${self()})`)}\n"
	fix := func(text string) string {
		recheck := recheckOf(t, []txtar.File{{Name: "definitions/a.sqlx", Data: []byte(text)}}, options(t, true))
		report, err := recheck(nil)
		if err != nil {
			t.Fatal(err)
		}
		changes := fixTwice(t, report, recheck)
		if len(changes) != 1 || len(changes[0].Rules) != 2 {
			t.Fatalf("got %v, want the watermark guarded and hoisted", changes)
		}
		return changes[0].After
	}
	windows := func(text string) string { return diag.BOM + strings.ReplaceAll(text, "\n", "\r\n") }
	if got, want := fix(windows(clean)), windows(fix(clean)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// TestVerdicts runs testdata/verdicts, where each statement is followed by the verdicts on its reads.
func TestVerdicts(t *testing.T) {
	cases, err := os.ReadFile("testdata/verdicts")
	if err != nil {
		t.Fatal(err)
	}
	o := options(t, true)
	o.Parameters = map[string]schema.Type{"@chosen": schema.Date.Type()}
	for block := range strings.SplitSeq(strings.TrimSpace(string(cases)), "\n\n") {
		sql, want, _ := strings.Cut(block, "\n=> ")
		report := Files([]*diag.File{diag.NewFile("a.sql", sql)}, o)
		got := strings.Join(mapped(report.Reads, verdictOf), "; ")
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}

func TestManual(t *testing.T) {
	golden.Check(t, "../../docs/rules.md", Manual())
}
