package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"tidemark/internal/diag"
	"tidemark/internal/golden"
	"tidemark/internal/project/graph"
)

// write lays the files out in a new folder, with settings if they have none.
func write(t *testing.T, files ...txtar.File) string {
	t.Helper()
	if !slices.ContainsFunc(files, func(f txtar.File) bool { return f.Name == "dataform.json" }) {
		files = append([]txtar.File{
			textFile("workflow_settings.yaml", "defaultProject: p\ndefaultDataset: d\n"),
		}, files...)
	}
	dir := filepath.Join(t.TempDir(), "project")
	for _, f := range files {
		path := filepath.Join(dir, f.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, f.Data, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func textFile(name, text string) txtar.File { return txtar.File{Name: name, Data: []byte(text)} }

// show compiles a project to text: its JSON, or else its diagnostics and, if they allow, its actions.
func show(t *testing.T, dir string, asJSON bool) string {
	t.Helper()
	var out bytes.Buffer
	p, err := Load(t.Context(), dir, Options{Now: func() time.Time { return time.Unix(1e9, 0) }})
	list, isList := errors.AsType[diag.List](err)
	switch {
	case err != nil && !isList:
		t.Fatal(err)
	case asJSON:
		err = p.WriteJSON(&out, func(*graph.Action) bool { return true })
	case isList:
		err = diag.Printer{}.Print(&out, list...)
	default:
		err = (diag.Printer{}).Print(&out, p.Diagnostics...)
		if !p.Diagnostics.HasErrors() {
			for _, a := range p.Graph.Actions {
				showAction(&out, a)
			}
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(out.String(), filepath.ToSlash(dir), "PROJECT")
}

func showAction(out *bytes.Buffer, a *graph.Action) {
	fmt.Fprintf(out, "%s %s", a.Kind, a.Target)
	if a.Tags != nil {
		fmt.Fprint(out, " tags=", a.Tags)
	}
	if a.Disabled {
		out.WriteString(" disabled")
	}
	if a.Dependencies != nil {
		fmt.Fprint(out, " after=", a.Dependencies)
	}
	out.WriteByte('\n')
	sql := func(label string, texts ...diag.Text) {
		for _, text := range texts {
			fmt.Fprintf(out, "  %s: %s\n",
				label, strings.ReplaceAll(strings.TrimSpace(text.String()), "\n", "\n    | "))
		}
	}
	script := func(prefix string, s graph.Script) {
		sql(prefix+"pre", s.Pre...)
		sql(prefix+"query", s.Query)
		sql(prefix+"post", s.Post...)
	}
	switch {
	case a.Table != nil:
		if a.Table.PartitionBy != "" {
			fmt.Fprintf(out, "  partitionBy: %s\n", a.Table.PartitionBy)
		}
		script("", a.Table.Full)
		if a.Table.Incremental != nil {
			script("incremental ", a.Table.Incremental.Script)
		}
	case a.Operation != nil:
		sql("query", a.Operation.Queries...)
	case a.Assertion != nil:
		sql("query", a.Assertion.Query)
	case a.Test != nil:
		sql("query", a.Test.Query)
		sql("expected", a.Test.Expected)
	}
}

// TestGolden compiles each project in testdata and compares the result with the archive's last
// file. It must be the same if the files are saved on Windows, and if the engine evaluates every hole.
func TestGolden(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no archives:", err)
	}
	for _, path := range paths {
		t.Run(baseName(path), func(t *testing.T) {
			golden.Archive(t, path, func(files []txtar.File) string { return showEveryWay(t, path, files) })
		})
	}
}

func showEveryWay(t *testing.T, path string, files []txtar.File) string {
	asJSON := strings.Contains(golden.Read(t, path), "-- want.json --")
	asWritten := show(t, write(t, files...), asJSON)
	check := func(variant string, change func(name, text string) string) {
		var changed []txtar.File
		for _, f := range files {
			changed = append(changed, textFile(f.Name, change(f.Name, string(f.Data))))
		}
		if diff := cmp.Diff(asWritten, show(t, write(t, changed...), asJSON)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", variant, diff)
		}
	}
	check("with a BOM and CRLF", func(_, text string) string {
		return diag.BOM + strings.ReplaceAll(text, "\n", "\r\n")
	})
	if !strings.HasPrefix(baseName(path), "errors") {
		check("with a js block", func(name, text string) string {
			if strings.HasSuffix(name, ".sqlx") {
				return text + "js {}"
			}
			return text
		})
	}
	return asWritten
}

func TestSQLMapsBackToItsSource(t *testing.T) {
	dir := write(t, textFile("definitions/a.sqlx", strings.ReplaceAll(`config { type: "incremental" }
js { const filter = "shop_id IN (SELECT id FROM open_shops)" }
SELECT 重さ, ${[1, 2].map(n => n * 21)}
FROM ${ref("b")}
${when(incremental(), `+"`WHERE day > (SELECT MAX(day)\n  FROM ${self()})`"+`)} AND ${filter}`, "\n", "\r\n")),
		textFile("definitions/b.js", "publish('b').query(ctx => `\n  SELECT ${1 + 1} AS two, missing_column`)"))
	p, err := Load(t.Context(), dir, Options{})
	if err != nil || len(p.Diagnostics) > 0 {
		t.Fatal(err, p.Diagnostics)
	}
	a, b := p.Graph.Actions[0].Table.Incremental.Query, p.Graph.Actions[1].Table.Full.Query
	for _, c := range []struct {
		sql                     diag.Text
		compiled, place, source string
	}{
		{a, "重さ", "definitions/a.sqlx:3:8", "重さ"},
		{a, "42", "definitions/a.sqlx:3:12", "${[1, 2].map(n => n * 21)}"},
		{a, "p.d.b", "definitions/a.sqlx:4:6", `${ref("b")}`},
		{a, "(SELECT MAX(day)\n  FROM `p.d.a`)", "definitions/a.sqlx:5:36", "(SELECT MAX(day)\r\n  FROM ${self()})"},
		{a, "open_shops", "definitions/a.sqlx:2:49", "open_shops"},
		{b, "missing_column", "definitions/b.js:2:27", "missing_column"},
	} {
		start := strings.Index(c.sql.String(), c.compiled)
		at := c.sql.Locate(start, start+len(c.compiled))
		if at.String() != c.place || at.Text() != c.source {
			t.Errorf("%q maps to %v %q, want %s %q", c.compiled, at, at.Text(), c.place, c.source)
		}
	}
}

func TestEndlessCodeIsStoppedAndNamed(t *testing.T) {
	for name, code := range map[string]string{
		"includes/loop.js":      "for (;;) { try { while (true) {} } catch (e) {} }",
		"definitions/loop.sqlx": `config { type: "incremental" } SELECT ${(() => { for (;;); })()}`,
	} {
		_, err := Load(t.Context(), write(t, textFile(name, code)), Options{Timeout: 200 * time.Millisecond})
		if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), "longer than 200ms") {
			t.Errorf("%s: got %v", name, err)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Load(ctx, write(t, textFile("includes/loop.js", "for (;;);")), Options{}); !errors.Is(err,
		context.Canceled) {
		t.Errorf("after an interrupt: got %v", err)
	}
}

func TestNothingOutsideTheProjectIsRead(t *testing.T) {
	for _, code := range []string{
		`require("../../secret.json")`, `require("includes/../../secret.json")`,
		`require(__dirname + "/../../secret.json")`,
		`require("./link.json")`, `require("escape")`, `getContents("../../secret.md")`,
		`require("fs").readFileSync("../secret.md")`,
	} {
		dir := write(t, textFile("../secret.json", `"classified"`), textFile("../secret.md", "classified"),
			textFile("node_modules/escape/package.json", `{"main": "../../../secret.json"}`),
			textFile("definitions/a.js", "operate('a', "+code+")"))
		if err := os.Symlink("../../secret.json", filepath.Join(dir, "definitions/link.json")); err != nil {
			t.Fatal(err)
		}
		if got := show(t, dir, false); !strings.HasPrefix(got, "error: ") || strings.Contains(got, "classified") {
			t.Errorf("%s gives\n%s", code, got)
		}
	}
}

func TestOtherEncodingsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\xff\xfeS\x00E\x00":    "error: cannot read definitions/a.sqlx: it is in UTF-16",
		"SELECT 1 -- caf\xe9\n": "warning: this file is not in UTF-8",
	} {
		if got := show(t, write(t, textFile("definitions/a.sqlx", text)), false); !strings.HasPrefix(got, want) {
			t.Errorf("%q gives\n%s", text, got)
		}
	}
}

func TestAFloodOfErrorsIsCutShort(t *testing.T) {
	got := show(t, write(t, textFile("definitions/a.sqlx", strings.Repeat(`${ref("b")}`, 500))), false)
	n := strings.Count(got, "error: ")
	if n != maxProblems || !strings.Contains(got, "further errors of definitions/a.sqlx") {
		t.Errorf("%d errors are shown, ending in\n%s", n, got[len(got)-200:])
	}
}
