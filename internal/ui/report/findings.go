package report

import (
	"context"
	"path"
	"slices"
	"unicode/utf8"

	"tidemark/internal/check"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/ui/report/page"
)

// check adds the findings, and the columns of each model as the check types them.
func (r *Report) check(ctx context.Context) error {
	tables, err := r.workspace.TableSettings()
	if err != nil {
		return err
	}
	options := r.checking
	options.Tables, options.Typed = tables, r.addColumns
	checked, err := check.Project(ctx, r.workspace.Graph, options)
	if err != nil {
		return err
	}
	r.addSourceColumns()
	for _, f := range checked.Findings {
		r.addFinding(f.Diagnostic, f.Severity.String(), r.blame(f))
	}
	for _, hint := range checked.Hints {
		d := &diag.Diagnostic{Rule: string(hint.Kind), Message: hint.Message, Range: hint.Range}
		r.addFinding(d, "hint", r.model(hint.Table))
	}
	if n := len(checked.Unchecked); n > 0 {
		r.lack(page.OfTypes, english.LargeCount(n, "statement")+
			" could not be typed, and had only the checks of syntax. Their columns and lineage are unknown.",
			"`tidemark check --reads` says why. "+
				"If the schemas of sources are missing, `tidemark schema pull` saves them.")
	}
	return nil
}

// blame returns the model that a finding is about, or -1.
func (r *Report) blame(f *check.Finding) int {
	if action := f.Action(); action != nil {
		return r.modelOf(action)
	}
	return slices.IndexFunc(r.Models, func(m page.Model) bool { return m.Path != "" && m.Path == f.Range.Path() })
}

func (r *Report) addFinding(d *diag.Diagnostic, severity string, model int) {
	f := page.Finding{Severity: severity, Rule: d.Rule, Message: d.Message, Model: model, File: -1}
	for _, mark := range d.Related {
		f.Notes = append(f.Notes, page.Note{Label: "see", Text: mark.Range.String() + ": " + mark.Label})
	}
	for _, note := range d.Notes {
		f.Notes = append(f.Notes, page.Note{Label: note.Kind, Text: note.Text})
	}
	if at := d.Range; !at.IsZero() {
		start := at.Position()
		onLine := at.File.Range(at.Start, min(at.End, at.File.Line(start.Line).End))
		f.File, f.Line, f.From = r.file(at.File), start.Line, start.Column-1
		f.To = f.From + utf8.RuneCountInString(onLine.Text())
	}
	if model >= 0 {
		m := &r.Models[model]
		m.Findings = append(m.Findings, len(r.Findings))
		shows := func(l page.Lines) bool { return l.File == f.File && l.First <= f.Line && f.Line <= l.Last }
		if f.File >= 0 && !slices.ContainsFunc(m.Listings, shows) {
			m.Listings = append(m.Listings, r.around(d.Range, 3))
		}
	}
	r.Findings = append(r.Findings, f)
}

// definition returns the lines to show for an action.
// A SQLX file is all one action's; other files may define thousands.
func (r *Report) definition(at diag.Range) page.Lines {
	const short = 200
	if file := r.file(at.File); path.Ext(at.Path()) == ".sqlx" || len(r.Files[file].Lines) <= short {
		return page.Lines{File: file, First: 1, Last: len(r.Files[file].Lines)}
	}
	return r.around(at, 20)
}

func (r *Report) around(at diag.Range, context int) page.Lines {
	file, line := r.file(at.File), at.Position().Line
	return page.Lines{File: file, First: max(line-context, 1), Last: min(line+context, len(r.Files[file].Lines))}
}

func (r *Report) file(f *diag.File) int {
	if i, known := r.files[f.Path]; known {
		return i
	}
	file := page.File{Path: f.Path}
	for n := range f.Position(len(f.Text)).Line {
		file.Lines = append(file.Lines, f.Line(n+1).Text())
	}
	r.files[f.Path], r.Files = len(r.Files), append(r.Files, file)
	return len(r.Files) - 1
}
