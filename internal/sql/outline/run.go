package outline

import (
	"slices"
	"strings"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/sqltree"
)

// code is the tokens of a script.
type code struct {
	script sqltree.Fragment
	tokens []sqltext.Token
	// closers holds, for a token that opens a bracket or a CASE expression, the index of the one that closes it.
	// For any other it holds the token's own.
	closers []int
}

// run is some tokens in a row.
type run struct {
	*code
	start, end int
}

func tokenize(script sqltree.Fragment) run {
	c := &code{script: script, tokens: sqltext.Code(script.Text)}
	all := run{c, 0, len(c.tokens)}
	c.closers = make([]int, len(c.tokens))
	var open []int
	for i, t := range c.tokens {
		c.closers[i] = i
		switch top := len(open) - 1; {
		case t.Is(";"):
			open = open[:0]
		case all.isName(i):
		case all.closerOf(i) != "":
			open = append(open, i)
		case top >= 0 && t.Is(all.closerOf(open[top])):
			c.closers[open[top]], open = i, open[:top]
		}
	}
	return all
}

// closerOf returns what closes the ith token, or "" if that opens nothing.
func (r run) closerOf(i int) string {
	switch t := r.at(i); {
	case t.Is("("):
		return ")"
	case t.Is("["):
		return "]"
	case t.Is("{"):
		return "}"
	case t.Is("CASE"):
		return "END"
	case t.Is("<") && i > 0 && r.skip(i-1).starts("ARRAY", "STRUCT", "RANGE") && !r.isName(i-1):
		return ">"
	}
	return ""
}

// isName reports whether the ith token is a field or a parameter, which may be spelled like a keyword.
func (r run) isName(i int) bool {
	return r.at(i).Kind == sqltext.Word && i > 0 && r.skip(i-1).starts(".", "@")
}

func (r run) len() int    { return r.end - r.start }
func (r run) empty() bool { return r.len() == 0 }

// at returns the ith token, or the zero token if there is none.
func (r run) at(i int) sqltext.Token {
	if i >= r.len() {
		return sqltext.Token{}
	}
	return r.tokens[r.start+i]
}

func (r run) starts(words ...string) bool { return slices.ContainsFunc(words, r.at(0).Is) }
func (r run) skip(n int) run              { return run{r.code, min(r.start+n, r.end), r.end} }
func (r run) first(n int) run             { return run{r.code, r.start, min(r.start+n, r.end)} }
func (r run) before(rest run) run         { return run{r.code, r.start, rest.start} }

// accept drops the first token if it is one of some words.
func (r *run) accept(words ...string) bool {
	found := r.starts(words...)
	if found {
		r.start++
	}
	return found
}

// width counts the ith token with all that it encloses.
func (r run) width(i int) int { return r.closers[r.start+i] - (r.start + i) + 1 }

// statement returns what stands before the first semicolon.
func (r run) statement() run {
	n := 0
	for n < r.len() && !r.at(n).Is(";") {
		n++
	}
	return r.first(n)
}

// cut splits at the first of some words that stands outside brackets, in the first statement. If there is none,
// before is that statement.
func (r run) cut(words ...string) (before, after run, found bool) {
	i := 0
	for ; i < r.len() && !r.at(i).Is(";"); i += r.width(i) {
		// DO is not reserved, so where an operand is due it is a name.
		if r.skip(i).starts(words...) && !r.isName(i) && (!r.at(i).Is("DO") || i > 0 && r.endsOperand(i-1)) {
			return r.first(i), r.skip(i + 1), true
		}
	}
	return r.first(i), r.skip(i), false
}

func (r run) endsOperand(i int) bool {
	t := r.at(i)
	needsMore := t.Kind == sqltext.Symbol || t.Kind == sqltext.Word && sqltext.IsReserved(t.Text) && !r.isName(i)
	return !needsMore || r.skip(i).starts(")", "]", "}", "?", "NULL", "TRUE", "FALSE", "END")
}

// list splits at the commas.
func (r run) list() (items []run) {
	for more := !r.empty(); more; {
		var item run
		item, r, more = r.cut(",")
		items = append(items, item)
	}
	return items
}

func (r run) parenthesized() bool { return r.starts("(") && r.len() > 1 && r.width(0) == r.len() }

// inside drops one pair of parentheses that holds all else.
func (r run) inside() run {
	if !r.parenthesized() {
		return r
	}
	return run{r.code, r.start + 1, r.end - 1}
}

func (r run) fragment() sqltree.Fragment {
	if r.empty() {
		return sqltree.Fragment{}
	}
	start, end := r.at(0).Offset, r.at(r.len()-1).End()
	return sqltree.Fragment{Text: r.script.Text[start:end], Offset: r.script.Offset + start}
}

// expression returns the text as Google's parser places an expression: without parentheses that only group it.
func (r run) expression() sqltree.Fragment {
	wrapped, core := r, r
	for core.parenthesized() {
		wrapped, core = core, core.inside()
	}
	_, _, isStruct := core.cut(",")
	switch {
	case core.isQuery():
		return r.fragment()
	case isStruct:
		return wrapped.fragment()
	}
	return core.fragment()
}

func (r run) isQuery() bool {
	if r.starts("(") {
		after := r.skip(r.width(0))
		return after.starts("UNION", "INTERSECT", "EXCEPT", "FULL", "LEFT", "INNER", "OUTER", "ORDER", "LIMIT") ||
			after.starts("|") && after.at(1).Is(">")
	}
	return r.starts("SELECT", "FROM") || r.starts("WITH") && !r.at(1).Is("(")
}

// path reads names that are joined by dots, and returns what follows. A project's name may hold dashes, and a
// table's start with a digit.
func (r run) path() (names []string, rest run) {
	if r.at(0).Name() == "" {
		return nil, r
	}
	names = []string{r.at(0).Name()}
	i := 1
	for ; i < r.len(); i++ {
		t, previous := r.at(i), r.at(i-1)
		afterJoint := previous.Is("-") || strings.HasSuffix(previous.Text, ".") && previous.Kind != sqltext.Quoted
		switch {
		case t.Kind == sqltext.Quoted && afterJoint:
			names[len(names)-1] += t.Name()
		case r.skip(i).starts(".", "-", "*"), afterJoint && (t.Kind == sqltext.Word || t.Kind == sqltext.Number):
			parts := strings.Split(t.Text, ".") // the 1. of project-1.dataset is one token
			names[len(names)-1] += parts[0]
			names = append(names, parts[1:]...)
		default:
			return names, r.skip(i)
		}
	}
	return names, r.skip(i)
}

func lowerName(t sqltext.Token) string { return strings.ToLower(t.Name()) }

// names reads a list of variables. It returns nil if the tokens are anything else.
func (r run) names() (names []string) {
	for _, item := range r.list() {
		if item.len() != 1 || item.at(0).Name() == "" {
			return nil
		}
		names = append(names, lowerName(item.at(0)))
	}
	return names
}
