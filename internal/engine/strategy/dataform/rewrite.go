package dataform

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/sqltree"
)

// rewriter improves the script of an incremental run. Its writer holds the query and the filter as rewritten so far.
type rewriter struct {
	writer

	userScript
	sql      diag.Text // the script that was analyzed
	analysis *sqltree.Script
	main     sqltree.Span // where the writer's statements stand in sql
	taken    map[string]bool

	declarations []diag.Text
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
	if r.Rewritten() {
		r.Baseline = literal
	}
}

// narrowReads makes the rewrites that let the warehouse skip partitions.
func (r *rewriter) narrowReads(step *plan.Script, ready bool) {
	if seesLastJob(r.sql.Slice(r.main.Start, r.main.End)) {
		r.declineAll("the query reads a system variable that an added statement would change", plan.HoistSubquery, plan.BoundMerge)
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
	*step, r.sql, r.analysis = narrowed, narrowed.SQL, analysis
}

func typed(a *sqltree.Script) bool {
	return !slices.ContainsFunc(a.Parts, func(p *sqltree.Part) bool { return p.Fault != nil })
}

// mainParts returns the parts of the writer's statements.
func (r *rewriter) mainParts() []*sqltree.Part {
	return slices.DeleteFunc(slices.Clone(r.analysis.Parts), func(p *sqltree.Part) bool { return !r.main.Holds(p.Step.Span()) })
}

func (r *rewriter) text(at sqltree.Span) diag.Text { return r.sql.Slice(at.Start, at.End) }

// block puts statements in the scope of the new variables. DECLARE may only start a block, and the values are needed after the pre-operations.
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

// seesLastJob reports whether SQL reads what the statement before it did.
func seesLastJob(sql diag.Text) bool {
	code := sqltext.Code(sql.String())
	for i := 1; i < len(code); i++ {
		if code[i-1].Is("@") && build.HasName([]string{"row_count", "last_job_id"}, build.Identifier(code[i])) {
			return true
		}
	}
	return false
}

// reserveNames notes every name that could hide a new variable, or clash with it: a column wins over a variable.
func (r *rewriter) reserveNames() {
	r.taken = map[string]bool{}
	for _, t := range sqltext.Code(r.sql.String()) {
		r.taken[strings.ToLower(build.Identifier(t))] = true
	}
	r.reserveFields(slices.Concat(r.Table.Schema, r.Columns))
	for _, part := range r.mainParts() {
		if part.Tree == nil {
			continue
		}
		for n := range sqltree.All(part.Tree) {
			if scan, ok := n.(sqltree.Scan); ok {
				for _, column := range scan.Columns() {
					r.reserveFields(schema.Schema{{Name: column.Name, Type: column.Type}})
				}
			}
			if scan, ok := n.(*sqltree.TableScan); ok {
				r.reserveFields(scan.Table.Schema)
			} else if project, ok := n.(*sqltree.Project); ok && project.View != nil {
				r.reserveFields(project.View.Schema)
			}
		}
	}
}

// reserveFields includes nested fields, which UNNEST brings into scope.
func (r *rewriter) reserveFields(fields schema.Schema) {
	for _, field := range fields {
		r.taken[strings.ToLower(field.Name)] = true
		if field.Type.Elem != nil {
			field.Type = *field.Type.Elem
		}
		r.reserveFields(field.Type.Fields)
	}
}

// newName returns a name that nothing in the script has.
func (r *rewriter) newName(stem string) string {
	name := "tidemark_" + stem
	for n := 2; r.taken[name]; n++ {
		name = fmt.Sprintf("tidemark_%s_%d", stem, n)
	}
	r.taken[name] = true
	return name
}
