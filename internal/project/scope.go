package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/sqlx"
)

// scope is what ref, self and their kin mean during one evaluation of an action's SQL.
type scope struct {
	c           *compiler
	action      *draft
	incremental bool

	// underTest is set while a unit test, the action, evaluates its subject's query.
	underTest bool
	inputs    []diag.Text // those handed out so far
	subject   *draft      // set if the test builds the subject's table, so that self has a meaning
	lenient   bool        // a reference with no input keeps its name
}

// Name implements script.Context.
func (s *scope) Name(function string, args []string, at diag.Range) string {
	if function == "ref" || function == "resolve" {
		target, ok := targetOf(args)
		if !ok {
			s.c.report(s.action, badReference(at))
			return ""
		}
		return s.refer(function, reference{Target: target, at: at})
	}
	if !s.has(function, at) || s.underTest && s.subject == nil {
		return ""
	}
	self := cmp.Or(s.subject, s.action)
	switch own := s.c.finalName(self); function {
	case "self":
		return s.c.quoteOutput(s.action, self, at)
	case "name":
		return own.Name
	case "schema":
		return own.Dataset
	default:
		if own.Project == "" {
			s.c.report(s.action, diag.New(at, "database() has no value: the project sets no defaultProject"))
		}
		return own.Project
	}
}

// Incremental implements script.Context.
func (s *scope) Incremental(at diag.Range) bool { return s.has("incremental", at) && s.incremental }

// has reports whether a function of the context may be used here, and complains if not.
func (s *scope) has(function string, at diag.Range) bool {
	switch {
	case s.underTest:
	case s.action.Kind == graph.KindTest:
		s.c.report(s.action, diag.New(at, "%s() cannot be used in a test's inputs or expected rows", function))
		return false
	case function == "incremental" && !s.action.isTable():
		s.c.report(s.action, diag.New(at, "incremental() does not apply to the type %q", s.action.Kind))
		return false
	}
	return true
}

// refer evaluates ref or resolve.
func (s *scope) refer(function string, r reference) string {
	switch {
	case !s.has(function, r.at):
		return ""
	case s.subject != nil && r.matches(s.subject.Canonical):
		return s.c.quote(s.subject)
	case s.underTest:
		return s.input(r)
	}
	found := s.c.find(s.action, r)
	if found == nil {
		return ""
	}
	if function == "ref" {
		s.c.dependOn(s.action, r)
	}
	return s.c.quoteOutput(s.action, found, r.at)
}

// input returns the query that a unit test gives for a reference.
func (s *scope) input(r reference) string {
	test := s.action
	for _, in := range slices.Backward(test.inputs) {
		if in.label == r.Target {
			var b diag.Builder
			b.Plain("(")
			b.Append(first(in.query(&scope{c: s.c, action: test})))
			b.Plain(")")
			s.inputs = append(s.inputs, b.Text())
			return b.Text().String()
		}
	}
	if s.lenient {
		if found := s.c.find(test, r); found != nil {
			return s.c.quote(found)
		}
		return ""
	}
	var label []string
	for _, part := range []string{r.Project, r.Dataset, r.Name} {
		if part != "" {
			label = append(label, fmt.Sprintf("%q", part))
		}
	}
	s.c.report(test, diag.New(test.Range, "the test %s has no input for %s", test.Canonical.Name, r.Target)).
		Also(r.at, "needed here").
		Note("fix", "add input %s { SELECT … }, labelled with the same parts.", strings.Join(label, ", "))
	return ""
}

// trace maps a string from JavaScript back to its source.
func (s *scope) trace(tracer *sqlx.Tracer, value string, at diag.Range) diag.Text {
	for _, in := range s.inputs {
		if in.String() == value {
			return in
		}
	}
	return tracer.Trace(value, at)
}

// quoteOutput returns the quoted name of what an action creates, on behalf of a reader.
func (c *compiler) quoteOutput(reader, d *draft, at diag.Range) string {
	if d.Kind == graph.KindOperations && !d.hasOutput && !d.rejected {
		c.report(reader, diag.New(at, "the operation %s has no output to refer to", d.Canonical.Name)).
			Note("fix", "if it creates a table of its own name, give it hasOutput: true.\nTo run after it, "+
				"list it in dependencies.")
		return ""
	}
	return c.quote(d)
}

// quote returns an action's final name in one pair of backticks. Nothing
// is escaped: Dataform's users rely on the text being pasted as it is.
func (c *compiler) quote(d *draft) string {
	t := c.finalName(d)
	if project := cmp.Or(t.Project, c.settings.DefaultProject); project != "" {
		return "`" + project + "." + t.Dataset + "." + t.Name + "`"
	}
	return "`" + t.Dataset + "." + t.Name + "`"
}
