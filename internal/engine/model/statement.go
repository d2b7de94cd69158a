package model

import (
	"slices"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/sql/build"
)

// role is the part that a statement plays in the structure of a script.
type role int

const (
	simple   role = iota
	opens         // BEGIN, IF … THEN, WHILE … DO, CREATE PROCEDURE … BEGIN and the like
	branches      // ELSE, ELSEIF … THEN, WHEN … THEN, EXCEPTION WHEN ERROR THEN
	closes        // END …, UNTIL … END REPEAT
)

// statement is a simple statement without its semicolon, or a line of control flow. It has at least one token.
type statement struct {
	role   role
	tokens []sqltext.Token
}

// statements splits a script into a flat list. It accepts any text, and leaves judging it to the warehouse.
func statements(sql diag.Text) []statement {
	var list []statement
	for code := sqltext.Code(sql.String()); len(code) > 0; {
		switch {
		case code[0].Is(";"):
			code = code[1:]
		case len(code) > 2 && code[1].Is(":"): // a label
			code = code[2:]
		default:
			s := firstStatement(code)
			list, code = append(list, s), code[len(s.tokens):]
		}
	}
	return list
}

func firstStatement(code []sqltext.Token) statement {
	all := statement{tokens: code}
	// A header ends with its keyword. It is sought in place, lest many headers in a row take quadratic time.
	through := func(r role, keyword string) statement {
		if i := all.find(keyword); i > 0 {
			return statement{r, code[:i+1]}
		}
		return statement{simple, untilSemicolon(code)}
	}
	switch {
	case all.is("BEGIN") && len(code) > 1 && !code[1].Is(";") && !code[1].Is("TRANSACTION"), all.is("LOOP", "REPEAT"):
		return statement{opens, code[:1]}
	case all.is("IF", "CASE"):
		return through(opens, "THEN")
	case all.is("WHILE", "FOR"):
		return through(opens, "DO")
	case all.creates("PROCEDURE"):
		return through(opens, "BEGIN")
	case all.is("ELSE"):
		return statement{branches, code[:1]}
	case all.is("ELSEIF", "WHEN", "EXCEPTION"):
		return through(branches, "THEN")
	case all.is("END", "UNTIL"):
		return statement{closes, untilSemicolon(code)}
	}
	return statement{simple, untilSemicolon(code)}
}

func untilSemicolon(code []sqltext.Token) []sqltext.Token {
	if i := slices.IndexFunc(code, func(t sqltext.Token) bool { return t.Is(";") }); i >= 0 {
		return code[:i]
	}
	return code
}

// is reports whether the statement starts with one of the keywords.
func (s statement) is(keywords ...string) bool { return slices.ContainsFunc(keywords, s.tokens[0].Is) }

// at returns the ith token, or the zero token if there is none.
func (s statement) at(i int) sqltext.Token {
	if i < len(s.tokens) {
		return s.tokens[i]
	}
	return sqltext.Token{}
}

// find returns the index of a keyword after the first token, outside parentheses and CASE expressions, or -1.
func (s statement) find(keyword string) int {
	depth := 0
	for i := 1; i < len(s.tokens) && !s.tokens[i].Is(";"); i++ {
		switch t := s.tokens[i]; {
		case s.tokens[i-1].Is(".") && t.Kind == sqltext.Word: // a field, whatever it is called
		case depth == 0 && t.Is(keyword):
			return i
		case t.Is("("), t.Is("CASE"):
			depth++
		case t.Is(")"), t.Is("END"):
			depth--
		}
	}
	return -1
}

// afterCreate returns the index of the token that follows CREATE [OR REPLACE].
func (s statement) afterCreate() int {
	if s.at(1).Is("OR") {
		return 3
	}
	return 1
}

// creates reports whether the statement starts with CREATE [OR REPLACE] and one of the keywords.
func (s statement) creates(keywords ...string) bool {
	return s.is("CREATE") && slices.ContainsFunc(keywords, s.at(s.afterCreate()).Is)
}

func (s statement) createsTemporary() bool { return s.creates("TEMP", "TEMPORARY") }

func (s statement) changesRows() bool { return s.is("INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE") }

// isOpaque reports whether the statement runs others, which cannot be seen from here.
func (s statement) isOpaque() bool { return s.is("CALL", "EXECUTE") }

// mayChangeSchemas reports whether the statement could change what a later query's names mean.
func (s statement) mayChangeSchemas() bool {
	return s.isOpaque() || s.is("CREATE", "ALTER", "DROP", "UNDROP", "LOAD") && !s.createsTemporary()
}

// hasEffect reports whether anything that the statement does outlives the script.
func (s statement) hasEffect() bool {
	return s.changesRows() || s.mayChangeSchemas() || s.is("EXPORT", "GRANT", "REVOKE")
}

func (s statement) start() int { return s.tokens[0].Offset }
func (s statement) end() int   { return s.tokens[len(s.tokens)-1].End() }

// Atomic reports whether a failure of a user's script is sure to have changed nothing, which makes
// it safe to try again: it commits at most once, in its last statement.
func Atomic(sql diag.Text) bool {
	inTransaction, committed := false, false
	depth := 0 // of blocks opened since the transaction began
	for _, st := range statements(sql) {
		if st.role == opens {
			depth++
		}
		switch {
		case st.role == closes, st.role == branches:
			inTransaction = inTransaction && depth > 0 // its BEGIN may have been in a branch that was not taken
			if st.role == closes {
				depth--
			}
		case committed, st.isOpaque(), st.is("LOOP", "REPEAT", "WHILE", "FOR"):
			return false
		case st.role == simple && st.is("BEGIN", "ROLLBACK"):
			inTransaction, depth = st.is("BEGIN"), 0
		case st.is("COMMIT"), st.hasEffect() && !inTransaction:
			committed = true
		}
	}
	return true
}

// AtomicAround is Atomic for a script that has one atomic write between two parts.
func AtomicAround(before, after diag.Text) bool {
	return Atomic(build.Script(before, diag.Plain("INSERT"), after))
}

// Closing returns the statements that end what a script leaves open.
func Closing(sql diag.Text) diag.Text {
	var ends []diag.Text
	for _, s := range statements(sql) {
		switch {
		case s.role == opens && s.is("BEGIN", "CREATE"):
			ends = append(ends, diag.Plain("END"))
		case s.role == opens && s.is("REPEAT"):
			ends = append(ends, diag.Plain("UNTIL TRUE END REPEAT"))
		case s.role == opens:
			ends = append(ends, diag.Plain("END "+s.tokens[0].Text))
		case s.role == closes && len(ends) > 0:
			ends = ends[:len(ends)-1]
		}
	}
	slices.Reverse(ends)
	return build.Script(ends...)
}

// CreatesTemporary reports whether a statement creates a temporary table or function.
func CreatesTemporary(sql string) bool {
	return statement{tokens: sqltext.Code(sql)}.createsTemporary()
}

// MayDelete reports whether a script has a statement that can take rows out of a table, or hides one that can.
func MayDelete(sql diag.Text) bool {
	return slices.ContainsFunc(statements(sql), func(s statement) bool {
		return s.isOpaque() || s.changesRows() && !s.is("INSERT")
	})
}
