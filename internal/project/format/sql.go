package format

import (
	"strings"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/project/sqlx"
)

// The codes of what SQLX adds to SQL.
const (
	blockCode     = "{block}"
	separatorCode = "---"
)

// sql returns SQL laid out, margin levels in, along with the blocks that stand in it.
func (f *formatter) sql(r diag.Range, statements []sqlx.Template, blocks []sqlx.Block, margin int) string {
	// To the tokenizer, holes and blocks are words.
	masked := []byte(r.Text())
	mask := func(start, end int) { copy(masked[start-r.Start:], strings.Repeat("x", end-start)) }
	for _, t := range statements {
		for _, hole := range t.Holes {
			mask(hole.Range.Start, hole.Range.End)
		}
	}
	blockAt := map[[2]int]sqlx.Block{}
	for _, b := range blocks {
		mask(b.Head.Start, b.Body.End+1)
		blockAt[[2]int{b.Head.Start, b.Body.End + 1}] = b
	}

	var l lines
	for t := range sqltext.Tokens(string(masked)) {
		at := r.File.Range(r.Start+t.Offset, r.Start+t.End())
		b, isBlock := blockAt[[2]int{at.Start, at.End}]
		switch text := at.Text(); {
		case t.Unclosed:
			f.problems = append(f.problems,
				diag.New(r.File.Range(at.Start, at.Start+1), "this string, name or comment is never closed"))
			return ""
		case t.Kind == sqltext.Space:
			l.space(text)
		case isBlock:
			l.add(token{text: f.block(b), code: blockCode})
		case t.Kind == sqltext.Comment && strings.TrimSpace(text) == separatorCode:
			l.add(token{text: separatorCode, code: separatorCode})
		case t.Kind == sqltext.Comment:
			l.add(token{text: text, comment: true})
		case strings.HasPrefix(text, "${"):
			l.add(token{text: text, code: leadingClause(text)})
		case t.Kind == sqltext.Word || t.Kind == sqltext.Symbol:
			l.add(token{text: text, code: strings.ToUpper(text)})
		default:
			l.add(token{text: text})
		}
	}
	for _, line := range l.all {
		spaceOperators(line.tokens)
	}
	s := sqlIndenter{frames: newFrames(), atStart: true}
	return f.layout(l.all, margin, s.line)
}

// leadingClause returns the clause that a hole such as ${when(incremental(), `WHERE …`)} begins.
func leadingClause(hole string) string {
	if i := strings.IndexAny(hole, "`'\""); i >= 0 && strings.Contains(hole[:i], "when(") {
		for word := range strings.FieldsSeq(hole[i+1:]) {
			word = strings.ToUpper(word)
			if clauses[word] {
				return word
			}
			break
		}
	}
	return ""
}

// spaceOperators puts spaces around the operators that cannot be part of a type or a name.
func spaceOperators(tokens []token) {
	for start := 0; start < len(tokens); start++ {
		operator, end := "", start
		for ; end < len(tokens) && isAny(tokens[end].code, "=", "<", ">", "!", "|") &&
			(end == start || !tokens[end].spaced); end++ {
			operator += tokens[end].code
			if len(operator) > 2 {
				operator = "..."
			}
		}
		if isAny(operator, "=", "<=", ">=", "!=", "=>", "||") {
			tokens[start].spaced = true
			if end < len(tokens) {
				tokens[end].spaced = true
			}
		}
		start = max(start, end-1)
	}
}

// clauses are the words that line up with the start of their statement.
var clauses = map[string]bool{
	"WITH": true, "SELECT": true, "FROM": true, "WHERE": true, "GROUP": true, "HAVING": true, "QUALIFY": true,
	"WINDOW": true, "ORDER": true, "LIMIT": true, "UNION": true, "INTERSECT": true, "JOIN": true, "INNER": true,
	"CROSS": true, "FULL": true, "INSERT": true, "UPDATE": true, "DELETE": true, "MERGE": true, "SET": true,
	"VALUES": true, "WHEN": true, "CREATE": true, "DECLARE": true, "PARTITION": true, "CLUSTER": true, "OPTIONS": true,
}

type sqlIndenter struct {
	frames
	atStart bool // of a statement
}

func codeAt(code []token, i int) string {
	if i < 0 || i >= len(code) {
		return ""
	}
	return code[i].code
}

// inScript reports whether the innermost frame holds statements.
func (s *sqlIndenter) inScript() bool { return s.top().opener == "" || s.top().opener == "BEGIN" }

func (s *sqlIndenter) startsClause(code []token) bool {
	word, next := codeAt(code, 0), codeAt(code, 1)
	switch {
	case s.top().opener == "CASE":
		return word == "WHEN" || word == "ELSE"
	case isAny(word, "LEFT", "RIGHT", "EXCEPT", "USING"):
		return next != "(" || word == "USING" && len(code) == 2
	case isAny(word, "AS", "BEGIN"):
		return s.inScript()
	}
	return clauses[word] || word == "|" && next == ">"
}

func (s *sqlIndenter) closes(word string) bool {
	return isAny(word, ")", "]") || word == "END" && isAny(s.top().opener, "CASE", "BEGIN")
}

func (s *sqlIndenter) line(code []token) (level, above int) {
	switch first := code[0].code; {
	case first == separatorCode || first == blockCode:
	case s.closes(first), s.top().opener == "BEGIN" && isAny(first, "ELSE", "ELSEIF", "EXCEPTION"):
		level, above = max(s.top().level, 0), s.inside()
	case s.startsClause(code), first == "(" && s.top().opener != "CASE" && len(code) == 1 && s.inScript():
		level, above = s.top().level+1, s.top().level+1
	default:
		level, above = s.inside(), s.inside()
	}
	current := level
	for i := range code {
		if codeAt(code, i-1) != "." {
			current = s.token(code, i, current)
		}
	}
	return level, above
}

// token takes note of code[i], and returns the level that the rest of its line counts as being on.
func (s *sqlIndenter) token(code []token, i, level int) int {
	word, before, next := code[i].code, codeAt(code, i-1), codeAt(code, i+1)
	atStart := s.atStart
	s.atStart = false
	switch {
	case word == blockCode:
		s.atStart = atStart
	case word == separatorCode:
		s.frames, s.atStart = newFrames(), true
	case isAny(word, "(", "["), word == "CASE" && before != "END":
		s.frames = append(s.frames, frame{opener: word, level: level})
	case s.closes(word):
		return s.pop(level)
	case word == "BEGIN" && s.inScript() && (atStart || i == 0) && !isAny(next, "TRANSACTION", "TRAN", ";"), atStart &&
		isAny(word, "LOOP", "REPEAT"):
		s.frames, s.atStart = append(s.frames, frame{opener: "BEGIN", level: level}), true
	case atStart && isAny(word, "IF", "WHILE", "FOR"):
		s.frames = append(s.frames, frame{opener: "BEGIN", level: level})
	case word == ";", s.top().opener == "BEGIN" && isAny(word, "THEN", "DO", "ELSE"):
		s.top().hanging, s.atStart = false, s.inScript()
	case word == "WITH" && (i == 0 || before == "("):
		// After "WITH a AS (" the other names line up with WITH.
		s.top().hanging = i == len(code)-1
	case (i == 0 || isAny(before, "(", "CASE")) && s.startsClause(code[i:]), atStart && word != "":
		s.top().hanging = true
	default:
		s.atStart = atStart && word == "" && i == len(code)-1 // a hole on its own line may be a whole statement
	}
	return level
}
