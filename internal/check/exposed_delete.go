package check

import (
	"slices"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/sqlx"
	"tidemark/internal/sql/props"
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

No transaction spans two actions, so a DELETE is also reported if an action that depends on its own
writes the table again. One that only removes old rows is not reported.

--fix adds the transaction where a run would: if the script is straight-line and has none yet, and no
loop, permanent DDL, time travel or read of metadata would fall inside.`,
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
		return w.part.Target != d.part.Target || slices.Contains(s.Parts, d.part) &&
			w.part.SQL.Offset < d.part.SQL.Offset
	})
}

func findExposedDeletes(p *pass) {
	later := p.jobs[slices.Index(p.jobs, p.script)+1:]
	for _, d := range p.deletions() {
		during, refills := p.transactions.before[d.part.Step], p.refills(d)
		refilledLater := slices.ContainsFunc(later, func(job *script) bool { return len(job.refills(d)) > 0 })
		switch gaps := &p.checker.gaps; {
		case during.stopped, p.makes(d.part.Target) && starts(d.part, "DELETE"):
		case len(refills) == 0 && !refilledLater:
			gaps.opened = append(gaps.opened, gap{p.action, d.part.Target, p.locate(d.part.SQL.Span())})
		case during.unknown && p.hasTransaction():
		case len(refills) == 0:
			p.report(d.part.SQL.Span(), exposed, d.part.Target.Short()).
				Note("fix", "put both statements in one piece, between BEGIN TRANSACTION and COMMIT TRANSACTION.")
		case during.begun == nil || during != p.transactions.before[refills[0].part.Step]:
			f := p.report(d.part.SQL.Span(), exposed, d.part.Target.Short())
			f.Note("fix", "put BEGIN TRANSACTION before this statement, and COMMIT TRANSACTION after the write.")
			f.Fix = p.enclose(d)
		}
	}
}

const exposed = "readers of %s miss these rows until they are written again, and a failure loses them"

func (s *script) hasTransaction() bool {
	return slices.ContainsFunc(s.Parts, func(part *sqltree.Part) bool {
		_, ok := part.Step.(*sqltree.Transaction)
		return ok
	})
}

// gap is a deletion that its own action does not make up for.
type gap struct {
	action *graph.Action
	table  catalog.Name
	at     diag.Range
}

// gaps collects what it takes to find a deletion in one action whose rows another writes again.
type gaps struct {
	opened []gap
	fills  []fill
}

// fill is an action that adds rows to a table.
type fill struct {
	action *graph.Action
	table  catalog.Name
}

func (g *gaps) noteWrites(action *graph.Action, own catalog.Name, full []*script) {
	if action.Kind == graph.KindIncremental {
		g.fills = append(g.fills, fill{action, own})
	}
	for _, s := range full {
		for _, w := range s.writes() {
			g.fills = append(g.fills, fill{action, w.part.Target})
		}
	}
}

func (c *checker) findGaps(g *graph.Graph) {
	for _, gap := range c.gaps.opened {
		i := slices.IndexFunc(c.gaps.fills, func(f fill) bool {
			return f.table == gap.table && follows(g, f.action, gap.action)
		})
		if i < 0 {
			continue
		}
		writer := c.gaps.fills[i].action
		f := c.add(&exposedDelete, diag.New(gap.at, exposed, gap.table.Short()))
		f.action = gap.action
		f.Note("why", "they are written by another action, %s, and no transaction spans two.", writer.Target.Short()).
			Note("fix", "move this statement into that action, and put both in a transaction.")
	}
}

// follows reports whether an action depends on another, directly or not.
func follows(g *graph.Graph, action, earlier *graph.Action) bool {
	seen := map[graph.Target]bool{}
	for pending := slices.Clone(action.Dependencies); len(pending) > 0; pending = pending[1:] {
		if target := pending[0]; !seen[target] {
			seen[target], pending = true, append(pending, g.Lookup(target).Dependencies...)
		}
	}
	return seen[earlier.Target]
}

// enclosure returns the steps that a transaction around a deletion and its refills would hold, if a run would add one.
func (s *script) enclosure(d deletion) []sqltree.Step {
	refills := s.refills(d)
	if _, found := props.ScriptObstacle(&s.Script); found || len(refills) == 0 {
		return nil
	}
	inside := props.Enclosure(&s.Script, sqltree.SpanOf([]sqltree.Step{d.part.Step, refills[len(refills)-1].part.Step}))
	if _, found := props.EnclosureObstacle(&s.Script, inside); found {
		return nil
	}
	return inside
}

// enclose puts a deletion and its refills in a transaction.
func (s *script) enclose(d deletion) []Edit {
	const begin, commit = "BEGIN TRANSACTION;", "COMMIT TRANSACTION"
	inside := s.enclosure(d)
	if inside == nil {
		return nil
	}
	whole, isWritten := s.editable(sqltree.SpanOf(inside))
	if isWritten && s.sameString(whole) {
		if _, shared := s.inTwin(whole); shared && !s.twin.wouldEnclose(whole) {
			return nil
		}
		return []Edit{before(whole, begin+separator(whole)), after(whole, ";"+separator(whole)+commit)}
	}
	start, ok := s.editable(s.token(inside[0].Span().Start))
	if !ok || !s.incremental || !s.endsMain(inside[len(inside)-1]) {
		return nil
	}
	opening := begin
	if s.inSQL(start) { // a full build creates the table, which no transaction may
		opening = whenIncremental(begin)
	} else if !s.inEveryIncrement(start) {
		return nil
	}
	closing := s.operation(sqlx.PostOperations, whenIncremental(commit+";"), true)
	return []Edit{before(start, opening+separator(start)), closing}
}

func (s *script) wouldEnclose(whole diag.Range) bool {
	return slices.ContainsFunc(s.deletions(), func(d deletion) bool {
		inside := s.enclosure(d)
		return inside != nil && s.locate(sqltree.SpanOf(inside)) == whole
	})
}

// endsMain reports whether a step is the last that the planner wrote, so that the post-operations come next.
func (s *script) endsMain(step sqltree.Step) bool {
	i := slices.Index(s.Steps, step)
	return i >= 0 && s.planned(step) && !slices.ContainsFunc(s.Steps[i+1:], s.planned)
}
