package check

import (
	"slices"

	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

var exposedDelete = Rule{
	Name:     "exposed-delete",
	Severity: diag.Warning,
	Summary:  "Rows deleted and written again outside a transaction",
	Explain: `Dataform adds no transaction. Between a DELETE in pre_operations and the INSERT that follows, readers see
the table without those rows; if the INSERT fails, they stay lost. Make the two one change:

    pre_operations { ${when(incremental(), "BEGIN TRANSACTION; DELETE …")} }
    post_operations { ${when(incremental(), "COMMIT TRANSACTION")} }

A DELETE that only removes old rows is not reported. --fix adds the transaction if the script is
straight-line, has none yet, and changes no permanent object between the two statements.`,
	Fixes: true,
	run:   findExposedDeletes,
}

// deletion is a DELETE or TRUNCATE whose rows are meant to be written again.
type deletion struct {
	part      *sqltree.Part
	condition *sqltree.Syntax
}

func (s *script) deletions() (found []deletion) {
	for _, part := range s.Parts {
		if !isPermanent(part.Target) || !starts(part, "DELETE", "TRUNCATE") {
			continue
		}
		d := deletion{part: part}
		if n := s.syntax(part); n.Is("DeleteStatement") {
			d.condition = n.At(len(n.Children) - 1)
		}
		limits := comparisons(d.condition, part)
		if len(limits) == 0 || slices.ContainsFunc(limits, comparison.isLower) {
			found = append(found, d)
		}
	}
	return found
}

// refills lists the writes after a deletion that go to its table.
func (s *script) refills(d deletion) []write {
	return slices.DeleteFunc(s.writes(), func(w write) bool {
		return w.part.Target != d.part.Target || slices.Contains(s.Parts, d.part) && w.part.SQL.Offset < d.part.SQL.Offset
	})
}

func findExposedDeletes(p *pass) {
	for _, d := range p.deletions() {
		during, refills := p.transactions.before[d.part.Step], p.refills(d)
		acrossJobs := len(refills) == 0 && slices.ContainsFunc(p.later, func(job *script) bool { return len(job.refills(d)) > 0 })
		switch {
		case during.unknown && p.hasTransaction(), during.stopped, p.makes(d.part.Target) && starts(d.part, "DELETE"):
			continue
		case !acrossJobs && (len(refills) == 0 || during.begun != nil && during == p.transactions.before[refills[0].part.Step]):
			continue
		}
		f := p.report(d.part.SQL.Span(), "readers of %s miss these rows until they are written again, and a failure loses them", d.part.Target.Short())
		if acrossJobs {
			f.Note("fix", "put both statements in one piece, between BEGIN TRANSACTION and COMMIT TRANSACTION.")
			continue
		}
		f.Note("fix", "put BEGIN TRANSACTION before this statement, and COMMIT TRANSACTION after the write.")
		if last := refills[len(refills)-1].part; p.mayEnclose(d.part, last) {
			f.Fix = p.enclose(d.part, last)
		}
	}
}

func (s *script) hasTransaction() bool {
	return slices.ContainsFunc(s.Parts, func(part *sqltree.Part) bool { _, ok := part.Step.(*sqltree.Transaction); return ok })
}

// mayEnclose reports whether the statements from first to last can run in a transaction of their own.
func (s *script) mayEnclose(first, last *sqltree.Part) bool {
	if !slices.Contains(s.Steps, first.Step) || !slices.Contains(s.Steps, last.Step) || !s.transactions.before[first.Step].closed() {
		return false
	}
	return !slices.ContainsFunc(s.Parts[slices.Index(s.Parts, first):slices.Index(s.Parts, last)], func(part *sqltree.Part) bool {
		switch step := part.Step.(type) {
		case *sqltree.SQL:
			return step.Effect == sqltree.Defines && (isPermanent(part.Target) || !starts(part, "CREATE", "DROP") || step.OnDataset)
		case *sqltree.Set, *sqltree.Assert:
			return false
		}
		return true
	})
}
