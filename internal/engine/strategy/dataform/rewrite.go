package dataform

import (
	"fmt"
	"slices"

	"tidemark/internal/diag"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
)

// rewriter improves the script of an incremental run. Its writer holds the query and the filter as rewritten so far.
type rewriter struct {
	writer

	userScript
	sql      diag.Text // the script that was analyzed
	analysis *sqltree.Script
	main     sqltree.Span // where the writer's statements stand in sql
	taken    props.Names

	declarations []diag.Text
	staged       string // the temporary table that has been added, if any
}

// rewrite adds the steps that stand for one with the literal script.
func (w writer) rewrite(step plan.Script, user userScript, ready bool) {
	r := &rewriter{writer: w, userScript: user, sql: step.SQL}
	r.Catalog.Assume(r.Table) // as the steps before leave it
	var err error
	if r.analysis, err = r.Catalog.Script(r.sql.String()); err != nil {
		r.declineAll("the script cannot be parsed: "+err.Error(),
			plan.AddTransaction, plan.HoistSubquery, plan.BoundMerge)
		r.addLeased(step, model.MayDelete(build.Script(user.pre, user.post)))
		return
	}
	r.main = sqltree.Span{Start: r.pre.Len(), End: build.Script(r.pre, build.Script(w.statements()...)).Len()}
	literal := step.Trial
	r.narrowReads(&step, ready)
	r.addGuarded(step)
	if last := len(r.Steps) - 1; r.staged != "" {
		r.Steps[last] = r.Steps[last].(plan.Script).Dropping(r.staged)
	}
	if r.Rewritten() {
		r.Baseline = literal
	}
}

// narrowReads makes the rewrites that let the warehouse skip partitions.
func (r *rewriter) narrowReads(step *plan.Script, ready bool) {
	if props.SeesLastJob(r.text(r.main).String()) {
		r.declineAll("the query reads a system variable that an added statement would change", plan.HoistSubquery,
			plan.BoundMerge)
		return
	}
	r.reserveNames()
	r.hoistSubqueries()
	query, statements := r.block(r.rows), r.statements()
	bound, bounded := r.boundMerge()
	if !r.Rewritten() {
		return
	}
	if bounded {
		statements = bound.statements
	}
	narrowed := r.step(step.Purpose, userScript{r.pre, query, r.post}, ready, r.block(statements...))
	if bounded && ready {
		narrowed.Trial = plan.Trial{SQL: build.Script(r.pre, r.block(bound.trial...), r.post), Estimated: true}
	}
	analysis, err := r.Catalog.Script(narrowed.SQL.String())
	if err != nil || typed(r.analysis) && !typed(analysis) {
		r.Rewrites = nil
		r.declineAll("the rewritten script could not be confirmed to be valid", plan.HoistSubquery, plan.BoundMerge)
		return
	}
	r.main.End += narrowed.SQL.Len() - r.sql.Len()
	*step, r.sql, r.analysis, r.staged = narrowed, narrowed.SQL, analysis, bound.staged
}

func typed(a *sqltree.Script) bool {
	return !slices.ContainsFunc(a.Parts, func(p *sqltree.Part) bool { return p.Fault != nil })
}

// mainParts returns the parts of the writer's statements.
func (r *rewriter) mainParts() []*sqltree.Part {
	return slices.DeleteFunc(slices.Clone(r.analysis.Parts), func(p *sqltree.Part) bool {
		return !r.main.Holds(p.Step.Span())
	})
}

func (r *rewriter) text(at sqltree.Span) diag.Text { return r.sql.Slice(at.Start, at.End) }

// block puts statements in the scope of the new variables.
// DECLARE may only start a block, and the values are needed after the pre-operations.
func (r *rewriter) block(statements ...diag.Text) diag.Text {
	return build.Format("BEGIN\n%s\nEND", build.Script(slices.Concat(r.declarations, statements)...))
}

func (r *rewriter) record(kind plan.RewriteKind, made bool, at sqltree.Span, reason string, args ...any) {
	rewrite := plan.Rewrite{Kind: kind, Made: made, Reason: fmt.Sprintf(reason, args...)}
	if at != (sqltree.Span{}) {
		rewrite.At = r.sql.Locate(at.Start, at.End)
	}
	r.Rewrites = append(r.Rewrites, rewrite)
}

func (r *rewriter) declineAll(reason string, kinds ...plan.RewriteKind) {
	for _, kind := range kinds {
		if kind != plan.BoundMerge || r.Method == plan.Merge {
			r.record(kind, false, sqltree.Span{}, "%s", reason)
		}
	}
}

// reserveNames notes every name that could hide a new variable, or clash with it: a column wins over a variable.
func (r *rewriter) reserveNames() {
	r.taken = props.Names{}
	r.taken.AddWords(r.sql.String())
	r.taken.AddFields(slices.Concat(r.Table.Schema, r.Columns))
	for _, part := range r.mainParts() {
		r.taken.AddColumns(part.Tree)
	}
}

// newName returns a name that nothing in the script has.
func (r *rewriter) newName(stem string) string { return r.taken.New("tidemark_" + stem) }
