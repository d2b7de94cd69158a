package project

import (
	"slices"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
)

func (c *compiler) renderTest(d *draft) {
	d.Test = &graph.Test{}
	if d.subject == nil {
		c.report(d, diag.New(d.Range, "the test %s does not say what it tests", d.Canonical.Name)).
			Note("fix", "set dataset to the name of a table or view.")
		return
	}
	subject := c.find(d, *d.subject)
	switch {
	case subject == nil || subject.rejected:
		return
	case !subject.isTable():
		c.report(d, diag.New(d.subject.at, "only a table or view can be tested, and %s has the type %q",
			subject.Canonical.Name, subject.Kind))
		return
	}
	before := len(c.problems)
	d.Test.Subject = c.finalName(subject)
	if subject.Kind == graph.KindIncremental {
		c.renderIncrementalTest(d, subject)
	} else {
		d.Test.Query = first((&scope{c: c, action: d, underTest: true}).all(subject.query))
		if c.options.Testing && len(subject.pre) > 0 {
			d.Test.Model = c.modelOf(subject, graph.Script{
				Pre: c.around(d, subject, false, subject.pre), Query: d.Test.Query,
			})
		}
	}
	d.Test.Expected = first((&scope{c: c, action: d}).all(d.query))
	if len(c.problems) == before && d.Test.Query.IsBlank() {
		c.report(d, diag.New(d.subject.at, "%s has no query to test", subject.Canonical.Name))
	} else if len(c.problems) == before && d.Test.Expected.IsBlank() {
		c.report(d, diag.New(d.Range, "the test %s has no query for the expected rows", d.Canonical.Name))
	}
	if c.settings.IncludeTests {
		c.dependOn(subject, reference{Target: d.Canonical, at: d.Range})
	}
}

// renderIncrementalTest evaluates the subject's first pass, and its second if an input bears the subject's own name.
func (c *compiler) renderIncrementalTest(d, subject *draft) {
	if !inTestsFolder(d.Range.Path()) {
		c.report(d, diag.Warn(d.subject.at, "Dataform does not compile a project that tests an incremental table")).
			Note("fix", "move the test to a SQLX file in %s, which only Tidemark reads.", TestsFolder)
	}
	query := func(incremental bool, sql snippet) diag.Text {
		return first((&scope{c: c, action: d, underTest: true, subject: subject, incremental: incremental}).all(sql))
	}
	pass := func(incremental bool) graph.Script {
		return graph.Script{
			Pre: c.around(d, subject, incremental, subject.pre), Query: query(incremental, subject.query),
			Post: c.around(d, subject, incremental, subject.post),
		}
	}
	model, later := c.modelOf(subject, pass(false)), subject.incremental
	d.Test.Model, d.Test.Query, model.Table.Incremental = model, model.Table.Full.Query, &later
	for _, in := range slices.Backward(d.inputs) {
		if (reference{Target: in.label}).matches(subject.Canonical) {
			d.Test.Existing = first(in.query(&scope{c: c, action: d}))
			later.Script, later.Where = pass(true), query(false, subject.where)
			return
		}
	}
}

// around evaluates the pre- or post-operations of a test's subject.
func (c *compiler) around(test, subject *draft, incremental bool, operations []snippet) []diag.Text {
	return (&scope{c: c, action: test, underTest: true, subject: subject, incremental: incremental,
		lenient: true}).all(operations...)
}

// modelOf returns a copy of the subject that stands alone, and whose rows never expire.
func (c *compiler) modelOf(subject *draft, full graph.Script) *graph.Action {
	table := subject.table
	table.Full, table.PartitionExpirationDays = full, 0
	return &graph.Action{
		Kind: subject.Kind, Target: c.finalName(subject), Canonical: subject.Canonical, File: subject.File,
		Range: subject.Range, Table: &table,
	}
}
