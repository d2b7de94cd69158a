package scenario

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/modeltest/suite"
	"tidemark/internal/project/literal"
	"tidemark/internal/project/source"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/rows"
)

// updates collects new expectations.
type updates struct {
	edits []edit            // to the scenario, in its order
	files map[string]string // new texts of other files
}

type edit struct {
	at   diag.Range
	text string
}

// update rewrites the expectations that fail, unless some other step does. It then plays the new text,
// which fails if rows are not the same each time.
func (r Runner) update(ctx context.Context, s *Scenario) suite.Outcome {
	u := &updates{files: map[string]string{}}
	if outcome := r.play(ctx, s, u); !outcome.Passed() || len(u.edits)+len(u.files) == 0 {
		return outcome
	}
	text := s.File.Text
	for _, e := range slices.Backward(u.edits) {
		text = text[:e.at.Start] + e.text + text[e.at.End:]
	}
	updated, problems := Parse(diag.NewFile(s.File.Path, text))
	if len(problems) > 0 || len(updated.steps) != len(s.steps) {
		return suite.Broken(diag.New(s.File.Range(0, 0),
			"--update cannot follow this file's layout, and has left it as it is"))
	}
	if len(u.edits) > 0 {
		u.files[s.File.Path] = text
	}
	var notes []string
	for _, name := range slices.Sorted(maps.Keys(u.files)) {
		if err := source.Replace(filepath.Join(r.Sandboxes.Origin.Dir, name), u.files[name], 0o644); err != nil {
			return suite.Broken(err)
		}
		notes = append(notes, "updated "+name)
	}
	outcome := r.play(ctx, updated, nil)
	outcome.Notes = append(outcome.Notes, notes...)
	return outcome
}

// replace puts text, whose later lines are indented from its first, in the place of a key and its value.
func (u *updates) replace(f literal.Field, text string) error {
	key := f.AtKey()
	file, number := key.File, key.Position().Line
	line := file.Line(number)
	indent := line.Text()[:key.Start-line.Start]
	if strings.Trim(indent, " -") != "" || len(u.edits) > 0 && key.Start < u.edits[len(u.edits)-1].at.End {
		return diag.New(key, "--update cannot rewrite this %s", f.Key).
			Note("fix", "start it on a line of its own, in a step that is used once.")
	}
	end, last := line.End, file.Position(len(file.Text)).Line
	for number++; number <= last; number++ {
		next := file.Line(number)
		content := strings.TrimLeft(next.Text(), " ")
		depth := len(next.Text()) - len(content)
		if content == "" || content[0] == '#' && f.Key != "csv" {
			continue
		}
		if depth < len(indent) || depth == len(indent) && content[0] != '-' && content[0] != ']' {
			break
		}
		end = next.End
	}
	newline := "\n"
	if strings.Contains(file.Text, "\r\n") {
		newline = "\r\n"
	}
	indented := strings.ReplaceAll(text, "\n", newline+strings.Repeat(" ", len(indent)))
	u.edits = append(u.edits, edit{file.Range(key.Start, end), indented})
	return nil
}

// rewriteRows makes an expectation that of the given rows, in the form that it has if that can hold them.
func (p *player) rewriteRows(f literal.Field, got warehouse.Result) error {
	slices.SortFunc(got.Rows, value.CompareRows)
	switch {
	case f.Key == "rows" || !fitsCSV(got) || f.Key == "file" && !strings.EqualFold(path.Ext(f.Text), ".csv"):
		return p.updates.replace(f, rowsKey(got))
	case f.Key == "csv":
		return p.updates.replace(f, strings.ReplaceAll("csv: |\n"+strings.TrimSuffix(csvOf(got), "\n"), "\n", "\n  "))
	}
	name, err := p.file(f)
	if err == nil {
		p.updates.files[name] = csvOf(got)
	}
	return err
}

// fitsCSV reports whether rows come back from CSV as they are. An empty record would be passed over.
func fitsCSV(result warehouse.Result) bool {
	nested := func(f schema.Field) bool { return f.Type.Kind == schema.Array || f.Type.Kind == schema.Struct }
	empty := func(row []value.Value) bool {
		return !slices.ContainsFunc(row, func(v value.Value) bool { return v != nil })
	}
	return !slices.ContainsFunc(result.Columns, nested) && !slices.ContainsFunc(result.Rows, empty)
}

func csvOf(result warehouse.Result) string {
	var text strings.Builder
	out := rows.NewCSV(&text)
	out.Verbatim = true
	_ = out.Begin(result.Columns) // a Builder takes every write
	for _, row := range result.Rows {
		_ = out.Row(row)
	}
	_ = out.End(warehouse.Stats{})
	return text.String()
}
