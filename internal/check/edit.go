package check

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/sqlx"
	"tidemark/internal/sql/sqltree"
)

// Edit replaces a range of a file.
type Edit struct {
	Range diag.Range
	Text  string
}

func before(at diag.Range, text string) Edit { return Edit{at.File.Range(at.Start, at.Start), text} }
func after(at diag.Range, text string) Edit  { return Edit{at.File.Range(at.End, at.End), text} }

// editable returns the text that compiles to a span, if it stands in the script's own SQL or SQLX
// file. Anything else may be shared with other actions.
func (s *script) editable(at sqltree.Span) (diag.Range, bool) {
	r, ok := s.text.Verbatim(at.Start, at.End)
	return r, ok && r.File == s.home.File && (s.action == nil || layoutOf(s.action) != nil)
}

// layoutOf scans the SQLX file of an action. It returns nil if the action comes from another kind of file.
func layoutOf(action *graph.Action) *sqlx.File {
	if path.Ext(action.Range.Path()) != ".sqlx" {
		return nil
	}
	file, _ := sqlx.Parse(action.Range.File) // it has compiled
	return file
}

func configOf(action *graph.Action) diag.Range {
	if file := layoutOf(action); file != nil && file.Last(sqlx.Config) != nil {
		return file.Last(sqlx.Config).Body
	}
	return diag.Range{}
}

// findKey finds the outermost property of a name in the JavaScript of a config.
func findKey(config diag.Range, key string) (found diag.Range) {
	opaque, _ := sqlx.Opaque(config)
	text, depth, least := config.File.Text, 0, len(config.File.Text)
	for i := config.Start; i < config.End; i++ {
		switch {
		case len(opaque) > 0 && i >= opaque[0].Start:
			i, opaque = opaque[0].End-1, opaque[1:]
		case text[i] == '{':
			depth++
		case text[i] == '}':
			depth--
		case depth < least && strings.HasPrefix(text[i:], key) && strings.HasPrefix(strings.TrimSpace(text[i+len(key):config.End]), ":"):
			found, least = config.File.Range(i, i+len(key)), depth
		}
	}
	return found
}

// configure adds a property to the action's config, before another.
func (s *script) configure(beside, key, value string) []Edit {
	if at := keyOf(s.action, beside); at != s.action.Range {
		return []Edit{before(at, key+": "+strconv.Quote(value)+","+separator(at))}
	}
	return nil
}

// separator returns what goes between new text and the text at a place, so that the layout is kept.
func separator(at diag.Range) string {
	if indent := at.File.Text[at.File.Line(at.Position().Line).Start:at.Start]; strings.TrimSpace(indent) == "" {
		return "\n" + indent
	}
	return " "
}

// inSQL reports whether a place lies in plain SQL, not in JavaScript.
func (s *script) inSQL(at diag.Range) bool {
	if s.action == nil {
		return true
	}
	file := layoutOf(s.action)
	holds := func(r diag.Range) bool { return r.Start <= at.Start && at.Start < r.End }
	templates := file.Main
	for _, block := range file.Blocks {
		if holds(block.Body) {
			templates = block.Statements
		}
	}
	return slices.ContainsFunc(templates, func(t sqlx.Template) bool {
		return holds(t.Range) && !slices.ContainsFunc(t.Holes, func(h sqlx.Hole) bool { return holds(h.Range) })
	})
}

// quoted adapts SQL with strings in single quotes to a place that may be inside such a string of JavaScript.
func (s *script) quoted(at diag.Range, sql string) string {
	if s.inSQL(at) {
		return sql
	}
	line := at.File.Text[at.File.Line(at.Position().Line).Start:at.Start]
	if i := strings.LastIndexAny(line, "'\"`"); i >= 0 && line[i] == '\'' && strings.Count(line, "'")%2 == 1 {
		return strings.ReplaceAll(sql, "'", `"`)
	}
	return sql
}

// inFullBuild reports whether the text at a place is part of the action's full build too.
func (s *script) inFullBuild(at diag.Range) bool {
	if s.full == nil {
		return true
	}
	text := s.full.text
	for i := range text.Len() {
		if r, ok := text.Verbatim(i, i+1); ok && r.File == at.File && r.Start == at.Start {
			return true
		}
	}
	return false
}

func whenIncremental(sql string) string { return "${when(incremental(), `" + sql + "`)}" }

// operation adds a statement at the start or the end of the pre- or post-operations.
func (s *script) operation(kind sqlx.BlockKind, sql string, first bool) Edit {
	file, layout := s.home.File, layoutOf(s.action)
	block := layout.Last(kind)
	if block == nil {
		text := string(kind) + " {\n  " + sql + "\n}"
		if config := layout.Last(sqlx.Config); config != nil && kind == sqlx.PreOperations {
			return after(file.Range(config.Body.End, config.Body.End+len("}")), "\n\n"+text)
		}
		end := len(strings.TrimRight(file.Text, "\r\n"))
		return after(file.Range(end, end), "\n\n"+text)
	}
	body := block.Body.Text()
	code := strings.TrimSpace(body)
	if code == "" {
		return Edit{block.Body, "\n  " + sql + "\n"}
	}
	start := block.Body.Start + strings.Index(body, code)
	indent := separator(file.Range(start, start))
	if indent == " " { // a separator needs a line of its own
		indent = "\n  "
		if first {
			return Edit{block.Body, indent + sql + indent + "---" + indent + code + "\n"}
		}
		return Edit{block.Body, indent + code + indent + "---" + indent + sql + "\n"}
	}
	if first {
		return before(file.Range(start, start), sql+indent+"---"+indent)
	}
	if !strings.Contains(body[start-block.Body.Start+len(code):], "\n") {
		sql += "\n"
	}
	return after(file.Range(start, start+len(code)), indent+"---"+indent+sql)
}

// declare replaces a subquery by a variable that is given its value just before the part runs.
func (s *script) declare(part *sqltree.Part, name string, sub *sqltree.Subquery) []Edit {
	at, ok := s.editable(sub.At)
	position := slices.Index(s.Steps, part.Step)
	if !ok || position < 0 || s.action != nil && s.action.Assertion != nil {
		return nil
	}
	// A variable can be declared only at the start, so after any other statement it takes two steps.
	declaration, assignment := "", "DECLARE "+name+" DEFAULT "+at.Text()+";"
	if slices.ContainsFunc(s.Steps[:position], func(step sqltree.Step) bool { _, ok := step.(*sqltree.Declare); return !ok }) {
		declaration, assignment = "DECLARE "+name+" "+sub.Result.String()+";", "SET "+name+" = "+at.Text()+";"
	}
	if !s.generated(part) {
		first, okFirst := s.editable(s.token(s.Steps[0].Span().Start))
		start, okStart := s.editable(s.token(part.Step.Span().Start))
		if !okFirst || !okStart || !s.inSQL(first) && declaration != "" || s.inSQL(start) != s.inSQL(at) {
			return nil
		}
		edits := []Edit{before(start, assignment+separator(start)), {at, name}}
		if declaration != "" {
			edits = append(edits, before(first, declaration+separator(first)))
		}
		return edits
	}
	switch {
	case s.incremental && !s.inFullBuild(at):
		if s.inSQL(at) && strings.ContainsAny(at.Text(), "`\\") { // these mean something else in a template
			return nil
		}
		assignment = whenIncremental(assignment)
	case !s.inSQL(at):
		return nil
	case s.action.Kind == graph.KindIncremental && layoutOf(s.action).Last(sqlx.PreOperations) != nil: // the two texts may differ there
		declaration, assignment = "DECLARE "+name+" "+sub.Result.String()+";", "SET "+name+" = "+at.Text()+";"
	}
	last := s.operation(sqlx.PreOperations, assignment, false)
	if declaration == "" {
		return []Edit{last, {at, name}}
	}
	first := s.operation(sqlx.PreOperations, declaration, true)
	if first.Range == last.Range { // both lay out the whole block
		last.Text = "\n  " + declaration + "\n  ---" + last.Text
		return []Edit{last, {at, name}}
	}
	return []Edit{first, last, {at, name}}
}

// enclose puts the statements from first to last in a transaction.
func (s *script) enclose(first, last *sqltree.Part) []Edit {
	const begin, commit = "BEGIN TRANSACTION;", "COMMIT TRANSACTION"
	start, ok := s.editable(s.token(first.SQL.Offset))
	if !ok {
		return nil
	}
	if !s.generated(last) {
		end, ok := s.editable(last.SQL.Span())
		if _, together := s.editable(sqltree.Span{Start: first.SQL.Offset, End: last.SQL.Span().End}); !ok || !together {
			return nil
		}
		return []Edit{before(start, begin+separator(start)), after(end, ";"+separator(start)+commit)}
	}
	opening := begin
	if s.inSQL(start) { // a full build creates the table, which no transaction may
		opening = whenIncremental(begin)
	} else if s.inFullBuild(start) {
		return nil
	}
	return []Edit{before(start, opening+separator(start)), s.operation(sqlx.PostOperations, whenIncremental(commit+";"), true)}
}
