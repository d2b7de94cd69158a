package check

import (
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

var invalidSQL = Rule{
	Name:     "invalid-sql",
	Severity: diag.Error,
	Summary:  "SQL that BigQuery will refuse",
	Explain: `The statement has a syntax error, names a column that is not there, mixes types, or changes a permanent
object inside a transaction. Both texts of an incremental model are checked, so a mistake inside
when(incremental(), …) shows before the second run does.

Nothing is reported where the fault may lie with a table, routine or parameter that is not known.
Such statements are counted as not typed.`,
	run: findInvalidSQL,
}

func findInvalidSQL(p *pass) {
	refuse := func(fault *sqltree.Fault) {
		if fault != nil && fault.Certain {
			p.explainRun(p.reportAt(p.blame(fault), "%s", fault.Message))
		}
	}
	refuse(p.unparsed)
	for _, part := range p.Parts {
		refuse(part.Fault)
		begun := p.transactions.before[part.Step].begun
		if begun == nil || effect(part) != sqltree.Defines || !isPermanent(part.Target) {
			continue
		}
		at, main := part.Step.Span(), p.generated(part)
		if main {
			at = begun.Span()
		}
		f := p.report(at, "BigQuery cannot create or change %s inside a transaction", part.Target.Short())
		if main {
			f.Note("why", "a full build creates the table between the pre- and the post-operations.").
				Note("fix", "begin and commit the transaction only under when(incremental(), …).")
		}
	}
}

// blame places a fault. A syntax error in the planner's text means that the user's text before it ends too soon.
func (s *script) blame(fault *sqltree.Fault) diag.Range {
	at := s.token(fault.Offset)
	code := sqltext.Code(s.text.String()[:at.Start])
	if fault == s.unparsed && len(code) > 0 && s.text.Locate(at.Start, at.End).IsZero() {
		at = s.token(code[len(code)-1].Offset)
	}
	return s.locate(at)
}

// explainRun says so if a fault shows only on an incremental run.
// One that the full build shares is listed as the full build's.
func (p *pass) explainRun(f *Finding) {
	if p.incremental {
		f.Note("note", "this is in the text of an incremental run.")
	}
}
