// Package format lays out SQLX and JavaScript files. Like gofmt it keeps the author's line
// breaks and sets the indentation and spacing. It changes only white space, and none within a
// string, a comment, a template literal or a ${…}.
package format

import (
	"path"
	"slices"
	"strings"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/project/source"
	"tidemark/internal/project/sqlx"
)

// File returns the formatted text of a .sqlx or .js file, with the byte
// order mark and line endings that it had. Its error is a diag.List.
func File(file *diag.File) (string, error) {
	content := source.Content(file)
	f := formatter{newline: "\n"}
	if strings.HasPrefix(file.Text[file.Line(1).End:], "\r\n") {
		f.newline = "\r\n"
	}
	var body string
	if path.Ext(file.Path) == ".js" {
		body = f.javaScript(content, 0)
	} else {
		body = f.sqlx(content)
	}
	if f.problems.HasErrors() {
		return "", f.problems.Errors()
	}
	if body != "" {
		body += f.newline
	}
	formatted := file.Text[:content.Start] + body
	if path.Ext(file.Path) != ".js" && !slices.Equal(meaning(file), meaning(diag.NewFile(file.Path, formatted))) {
		return "", diag.List{diag.New(file.Range(0, 0), "this file cannot be formatted without changing its SQL").
			Note("why", "SQLX and SQL disagree about where a string or a comment ends in it.")}
	}
	return formatted, nil
}

type formatter struct {
	newline  string
	problems diag.List
}

// meaning returns what formatting must not change: the blocks, statements, holes and SQL tokens of a file.
func meaning(file *diag.File) []string {
	var parts []string
	add := func(statements []sqlx.Template) {
		for _, t := range statements {
			text := t.Fill(func(i int) diag.Text {
				parts = append(parts, t.Holes[i].Range.Text())
				return diag.Plain("hole")
			})
			for _, token := range sqltext.Code(text.String()) {
				parts = append(parts, token.Text)
			}
			parts = append(parts, "---")
		}
	}
	parsed, problems := sqlx.Parse(file)
	if problems.HasErrors() {
		return nil
	}
	add(parsed.Main)
	for _, b := range parsed.Blocks {
		parts = append(parts, b.Head.Text())
		add(b.Statements)
	}
	return parts
}

func (f *formatter) sqlx(content diag.Range) string {
	parsed, problems := sqlx.Parse(content.File)
	f.problems = problems
	if problems.HasErrors() {
		return ""
	}
	return f.sql(content, parsed.Main, parsed.Blocks, 0)
}

// block returns a block on one line if it was on one, else with its body indented.
func (f *formatter) block(b sqlx.Block) string {
	var body string
	if b.Statements == nil {
		body = f.javaScript(b.Body, 1)
	} else {
		body = f.sql(b.Body, b.Statements, nil, 1)
	}
	switch {
	case body == "":
		return b.Head.Text() + "}"
	case !strings.ContainsAny(b.Body.Text(), "\r\n"):
		return b.Head.Text() + " " + strings.TrimLeft(body, " ") + " }"
	}
	return b.Head.Text() + f.newline + body + f.newline + "}"
}
