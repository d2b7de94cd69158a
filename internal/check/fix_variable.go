package check

import (
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/sqlx"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/prune"
	"tidemark/internal/sql/sqltree"
)

// hoist moves into a variable a subquery that bounds a read, if a run would.
func (s *script) hoist(r read) []Edit {
	for _, l := range slices.Backward(prune.Limits(r.part, []prune.Read{r.reaching}, s.checker.viewQueries)) {
		if l.Obstacle != "" {
			continue
		}
		at, ok := s.editable(l.Subquery.At)
		if !ok || !s.sameString(at) {
			continue
		}
		if offset, shared := s.inTwin(at); !shared || s.twin.wouldHoist(offset, l.Subquery) {
			return s.declare(r.part, s.takenNames().New(stemOf(r)+"_bound"), l.Subquery, at)
		}
	}
	return nil
}

// wouldHoist reports whether the subquery at an offset may be hoisted too, into a variable of the same type.
func (s *script) wouldHoist(offset int, like *sqltree.Subquery) bool {
	return slices.ContainsFunc(s.reads, func(r read) bool {
		limits := prune.Limits(r.part, []prune.Read{r.reaching}, s.checker.viewQueries)
		return slices.Contains(s.Steps, r.part.Step) && slices.ContainsFunc(limits, func(l prune.Limit) bool {
			return l.Subquery.At.Start == offset && l.Obstacle == "" && l.Subquery.Result.SameShape(like.Result)
		})
	})
}

// stemOf returns the start of a name for a variable that bounds a read.
func stemOf(r read) string { return strings.TrimLeft(strings.ToLower(boundedBy(r.scan.Table)), "_") }

// takenNames returns those of both texts of an incremental model.
func (s *script) takenNames() props.Names {
	taken := props.Names{}
	for _, text := range []*script{s, s.twin} {
		if text != nil {
			taken.AddWords(text.text.String())
			for _, part := range text.Parts {
				taken.AddColumns(part.Tree)
			}
		}
	}
	return taken
}

// declare replaces a subquery by a variable that is given its value just before the part runs.
func (s *script) declare(part *sqltree.Part, name string, sub *sqltree.Subquery, at diag.Range) []Edit {
	position := slices.Index(s.Steps, part.Step)
	if position < 0 {
		return nil
	}
	// A variable can be declared only at the start, so after any other statement it takes two steps.
	// The two texts of an incremental model may differ there.
	_, shared := s.inTwin(at)
	inBody := func(step sqltree.Step) bool { return !sqltree.IsPreamble(step) }
	twoSteps := slices.ContainsFunc(s.Steps[:position], inBody) ||
		shared && layoutOf(s.action).Last(sqlx.PreOperations) != nil
	declaration, assignment := "", "DECLARE "+name+" DEFAULT "+at.Text()+";"
	if twoSteps {
		declaration, assignment = "DECLARE "+name+" "+sub.Result.String()+";", "SET "+name+" = "+at.Text()+";"
	}
	var edits []Edit
	if s.generated(part) {
		edits = s.addPreOperations(at, declaration, assignment)
	} else {
		edits = s.addPrelude(part, at, declaration, assignment)
	}
	if edits == nil {
		return nil
	}
	return append(edits, replaceByName(at, name))
}

// replaceByName minds that a name, unlike a parenthesis, needs a space between it and a keyword.
func replaceByName(at diag.Range, name string) Edit {
	if text := at.File.Text; !strings.ContainsAny(text[at.Start-1:at.Start], " \t\n(=<>") {
		name = " " + name
	}
	if rest := at.File.Text[at.End:]; rest != "" && !strings.ContainsAny(rest[:1], " \t\r\n),.;`'\"") {
		name += " "
	}
	return Edit{at, name}
}

// addPrelude puts statements, which may quote the text at a place, before a part that the user wrote. It puts a
// declaration, unless that is empty, at the start of the script.
func (s *script) addPrelude(part *sqltree.Part, quoted diag.Range, declaration string, statements ...string) []Edit {
	start, ok := s.editable(s.token(part.Step.Span().Start))
	_, inOnePiece := s.editable(part.Step.Span())
	if !ok || !slices.Contains(s.Steps, part.Step) || s.action != nil && s.action.Assertion != nil ||
		s.inSQL(start) != s.inSQL(quoted) || !s.inSQL(start) && !inOnePiece {
		return nil
	}
	edits := []Edit{before(start, strings.Join(statements, separator(start))+separator(start))}
	if declaration == "" {
		return edits
	}
	head := s.Steps[slices.IndexFunc(s.Steps, func(step sqltree.Step) bool { return !sqltree.SetsLocation(step) })]
	first, ok := s.editable(s.token(head.Span().Start))
	if !ok || !s.inSQL(first) && head != part.Step {
		return nil
	}
	return append([]Edit{before(first, declaration+separator(first))}, edits...)
}

// addPreOperations puts an assignment, which quotes the text at a place, before the statement that the planner
// writes. It puts a declaration, unless that is empty, before all else.
func (s *script) addPreOperations(quoted diag.Range, declaration, assignment string) []Edit {
	_, shared := s.inTwin(quoted)
	switch onlyIncremental := s.incremental && !shared; {
	case s.action.Table == nil, declaration != "" && sqltree.SetsLocation(s.Steps[0]):
		return nil
	case !onlyIncremental && s.checker.tested[s.action.Target]: // Dataform tests a query without its pre-operations
		return nil
	case onlyIncremental && s.inEveryIncrement(quoted):
		assignment = whenIncremental(assignment)
	case onlyIncremental || !s.inSQL(quoted):
		return nil
	}
	last := s.operation(sqlx.PreOperations, assignment, false)
	if declaration == "" {
		return []Edit{last}
	}
	first := s.operation(sqlx.PreOperations, declaration, true)
	if first.Range == last.Range { // both lay out the whole block
		last.Text = "\n  " + declaration + "\n  ---" + last.Text
		return []Edit{last}
	}
	return []Edit{first, last}
}
