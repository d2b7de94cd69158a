package check

import (
	"slices"
	"strings"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/sqltree"
)

var nullKey = Rule{
	Name:     "null-key",
	Severity: diag.Warning,
	Summary:  "A uniqueKey column that the query can make NULL",
	Explain: `NULL equals nothing, so a row with a NULL in its key never matches, and each run that sees it inserts it
again. Replace the NULL with COALESCE, or filter such rows out.

Almost every column of BigQuery is nullable, so this is reported only where the query itself makes
NULLs: NULLIF, SAFE_CAST and SAFE. functions, a CASE without ELSE, a NULL branch, ROLLUP, and the padded
side of an outer join. A nonNull assertion on the column turns the finding off, as it reports such rows.`,
	run: findNullKeys,
}

func findNullKeys(p *pass) {
	config := p.config()
	if config == nil || !merges(config) {
		return
	}
	for _, w := range p.writes() {
		if !p.generated(w.part) {
			continue
		}
		for _, key := range config.UniqueKey {
			key = strings.Trim(key, "` ")
			if p.checker.nonNull[p.action.Target][strings.ToLower(key)] {
				continue
			}
			stages, _ := lineage(w.source, key, p.temporaries(w.part))
			if at, why := firstNull(stages); at != nil {
				p.report(at.Span(), "the key column %s can be NULL, and such a row is inserted again on each run", key).
					Note("why", "%s.", why).Note("fix", "replace the NULL with COALESCE, or filter such rows out.")
			}
		}
	}
}

// firstNull finds what makes a column NULL, unless a condition on the way may remove those rows.
func firstNull(stages []stage) (at *sqltree.Syntax, why string) {
	for _, s := range stages {
		for _, n := range slices.Concat(conjuncts(s.selection.Child("WhereClause")),
			s.selection.Child("Having").List()) {
			if s.input.name != "" && mentions(n, s.input.name) ||
				s.expr != nil && strings.Contains(spelling(n), spelling(s.expr)) {
				return nil, ""
			}
		}
		switch {
		case s.expr == nil:
		case makesNull(s.expr):
			return s.expr, "this expression yields NULL for some rows"
		case s.input.name != "" && s.selection.Child("GroupBy").Has("Rollup", "Cube"):
			return s.expr, "the rows of totals have NULL here"
		case s.item != nil && isPadded(s.selection.Child("FromClause"), s.item):
			return s.expr, "the outer join yields NULL where it finds no match"
		}
		if len(items(s.selection)) > 1 { // a join may drop the NULLs from below
			break
		}
	}
	return nil, ""
}

func makesNull(e *sqltree.Syntax) bool {
	switch name := function(e); {
	case e.Is("NullLiteral"), name == "nullif", strings.HasPrefix(name, "safe."), name == "safe_divide":
		return true
	case e.Is("CastExpression"):
		return strings.HasPrefix(strings.ToUpper(e.Text), "SAFE_") || makesNull(e.At(0))
	case name == "if" && len(e.Children) == 3:
		return e.At(1).Is("NullLiteral") || e.At(2).Is("NullLiteral")
	case e.Is("CaseNoValueExpression", "CaseValueExpression"):
		hasElse := (len(e.Children)%2 == 1) == e.Is("CaseNoValueExpression")
		return !hasElse || e.At(len(e.Children)-1).Is("NullLiteral")
	}
	return false
}

// isPadded reports whether the last join of a FROM, or an outer join below it, can stand in NULLs for an item.
func isPadded(from, item *sqltree.Syntax) bool {
	for join := from.Child("Join"); join != nil; join = join.Child("Join") {
		onLeft := slices.Contains(items(join.At(0)), item)
		switch {
		case join.Detail == "FULL", join.Detail == "LEFT" && !onLeft, join.Detail == "RIGHT" && onLeft:
			return true
		case !onLeft || join.Detail != "LEFT":
			return false
		}
	}
	return false
}

// noteAssertions records the columns that the configs assert not to be NULL.
func (c *checker) noteAssertions(g *graph.Graph) {
	for _, action := range g.OfKind(graph.KindAssertion) {
		parent := action.Assertion.Parent
		if parent == nil || action.Disabled {
			continue
		}
		if c.nonNull[*parent] == nil {
			c.nonNull[*parent] = map[string]bool{}
		}
		code := sqltext.Code(action.Assertion.Query.String())
		for i := 3; i < len(code); i++ {
			if code[i-2].Is("IS") && code[i-1].Is("NOT") && code[i].Is("NULL") {
				c.nonNull[*parent][strings.ToLower(strings.Trim(code[i-3].Text, "`"))] = true
			}
		}
	}
}
