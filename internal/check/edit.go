package check

import (
	"path"
	"regexp"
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

// editable returns the text that compiles to a span and to nothing else, if it stands in the script's own SQL or
// SQLX file. Anything else may be shared with other actions.
func (s *script) editable(at sqltree.Span) (diag.Range, bool) {
	r, ok := s.text.Verbatim(at.Start, at.End)
	if !ok || r.File != s.home.File || s.action != nil && layoutOf(s.action) == nil {
		return r, false
	}
	uses := 0
	for _, job := range s.jobs {
		uses += len(job.text.Copies(r))
	}
	return r, uses <= 1
}

// inTwin returns the offset of a place in the other text of an incremental model, if it is part of that too.
func (s *script) inTwin(at diag.Range) (offset int, shared bool) {
	if s.twin != nil {
		for _, offset := range s.twin.text.Copies(at) {
			return offset, true
		}
	}
	return 0, false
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
		case depth < least && strings.HasPrefix(text[i:], key) &&
			strings.HasPrefix(strings.TrimSpace(text[i+len(key):config.End]), ":"):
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

// holeAt returns the ${…} that holds a place. ok is false in a config or js block.
func (s *script) holeAt(at diag.Range) (hole *sqlx.Hole, ok bool) {
	if s.action == nil {
		return nil, true
	}
	file := layoutOf(s.action)
	holds := func(r diag.Range) bool { return r.Start <= at.Start && at.Start < r.End }
	templates := file.Main
	for _, block := range file.Blocks {
		if holds(block.Body) {
			templates = block.Statements
		}
	}
	for _, t := range templates {
		if i := slices.IndexFunc(t.Holes, func(h sqlx.Hole) bool { return holds(h.Range) }); i >= 0 {
			return &t.Holes[i], true
		}
		ok = ok || holds(t.Range)
	}
	return nil, ok
}

// inSQL reports whether a place lies in plain SQL, not in JavaScript.
func (s *script) inSQL(at diag.Range) bool {
	hole, ok := s.holeAt(at)
	return ok && hole == nil
}

// sameString reports whether the two ends of a range are always compiled together: both are in plain SQL, or in
// one string of JavaScript.
func (s *script) sameString(r diag.Range) bool {
	last := r.File.Range(r.End-1, r.End)
	if s.inSQL(r) || s.inSQL(last) {
		return s.inSQL(r) && (s.inSQL(last) || last.Text() == "}")
	}
	hole, _ := s.holeAt(r)
	return hole != nil && r.End < hole.Range.End
}

// incrementalString matches the JavaScript, without its spaces, before a string that only incremental() chooses.
var incrementalString = regexp.MustCompile("^(when\\((ctx\\.)?incremental\\(\\),|(ctx\\.)?incremental\\(\\)\\?)[`'\"]")

// inEveryIncrement reports whether a place lies in JavaScript that yields it in each incremental run, whatever the
// project's variables are, and whose names mean the same anywhere in the file.
func (s *script) inEveryIncrement(at diag.Range) bool {
	hole, _ := s.holeAt(at)
	if hole == nil {
		return false
	}
	code := strings.Join(strings.Fields(at.File.Text[hole.Code().Start:at.Start]), "")
	opening := incrementalString.FindString(code)
	return opening != "" && !strings.Contains(code[len(opening):], opening[len(opening)-1:])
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
