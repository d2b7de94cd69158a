package plan

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/sql/sqltree"
)

// Analyzer types a script without running it, taking self for the table of that name.
// It fails only if the script cannot be parsed.
type Analyzer func(script string, self *catalog.Table) (*sqltree.Script, error)

// RewriteKind names a way in which an incremental run departs from Dataform's SQL, leaving the same rows.
type RewriteKind string

// The kinds of rewrite.
const (
	AddTransaction RewriteKind = "transaction"
	HoistSubquery  RewriteKind = "variable"
	BoundMerge     RewriteKind = "merge-bound"
	// Guard changes no read and no write: it keeps two runners apart.
	Guard RewriteKind = "guard"
)

// Rewrite is one rewrite that was made or declined.
type Rewrite struct {
	Kind   RewriteKind
	Made   bool
	Reason string
	At     diag.Range // of the SQL that the reason speaks of; may be zero
}

// Rewritten reports whether any rewrite was made, besides the guard.
func (p *Plan) Rewritten() bool {
	return slices.ContainsFunc(p.Rewrites, func(r Rewrite) bool { return r.Made && r.Kind != Guard })
}

// rewriter improves the script of an incremental run. Its writer holds the query and the filter as rewritten so far.
type rewriter struct {
	writer

	pre      diag.Text
	sql      diag.Text // the script that was analyzed
	analysis *sqltree.Script
	main     sqltree.Span // where the writer's statements stand in sql
	taken    map[string]bool

	declarations []diag.Text
}

// rewrite changes a step that holds the literal script.
func (w writer) rewrite(step *Step, ready bool) {
	r := &rewriter{writer: w, pre: preOperations(w.inc.Pre, w.options.Set), sql: step.SQL}
	var err error
	if r.analysis, err = r.analyze(r.sql); err != nil {
		r.declineAll("the script cannot be parsed: "+err.Error(), AddTransaction, HoistSubquery, BoundMerge)
		if r.state.Ledger != nil {
			r.declineGuard(sqltree.Span{}, "the script cannot be parsed")
		}
		return
	}
	r.main = sqltree.Span{Start: r.pre.Len(), End: script(r.pre, script(w.statements()...)).Len()}
	literal := *step
	r.narrowReads(step, ready)
	var wrapped bool
	step.SQL, wrapped = r.addTransaction()
	step.Claims = r.state.Ledger != nil
	if step.Claims && !wrapped {
		step.SQL, step.Claims = r.guard()
	}
	if r.Rewritten() {
		step.Baseline = literal.Trial
	}
}

// narrowReads makes the rewrites that let the warehouse skip partitions.
func (r *rewriter) narrowReads(step *Step, ready bool) {
	if seesLastJob(r.sql.Slice(r.main.Start, r.main.End)) {
		r.declineAll("the query reads a system variable that an added statement would change", HoistSubquery, BoundMerge)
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
	narrowed := r.step(step.Purpose, r.pre, r.inc.Post, query, ready, r.block(statements...))
	if bounded && ready {
		narrowed.Trial, narrowed.Estimated = r.around(r.block(bound.trial...)), true
	}
	analysis, err := r.analyze(narrowed.SQL)
	if err != nil || typed(r.analysis) && !typed(analysis) {
		r.Rewrites = nil
		r.declineAll("the rewritten script could not be confirmed to be valid", HoistSubquery, BoundMerge)
		return
	}
	r.main.End += narrowed.SQL.Len() - r.sql.Len()
	*step, r.sql, r.analysis = narrowed, narrowed.SQL, analysis
}

func typed(a *sqltree.Script) bool {
	return !slices.ContainsFunc(a.Parts, func(p *sqltree.Part) bool { return p.Fault != nil })
}

// analyze types a script against the table as the steps before it leave it.
func (r *rewriter) analyze(sql diag.Text) (*sqltree.Script, error) {
	return r.state.Analyzer(sql.String(), r.state.Table)
}

// mainParts returns the parts of the writer's statements.
func (r *rewriter) mainParts() []*sqltree.Part {
	return slices.DeleteFunc(slices.Clone(r.analysis.Parts), func(p *sqltree.Part) bool { return !r.main.Holds(p.Step.Span()) })
}

func (r *rewriter) text(at sqltree.Span) diag.Text { return r.sql.Slice(at.Start, at.End) }

// around puts the user's operations before and after some SQL.
func (r *rewriter) around(sql diag.Text) diag.Text {
	return script(slices.Concat([]diag.Text{r.pre, sql}, r.inc.Post)...)
}

// block puts statements in the scope of the new variables. DECLARE may only start a block, and the values are needed after the pre-operations.
func (r *rewriter) block(statements ...diag.Text) diag.Text {
	return format("BEGIN\n%s\nEND", script(slices.Concat(r.declarations, statements)...))
}

func (r *rewriter) record(kind RewriteKind, made bool, at sqltree.Span, reason string, args ...any) {
	rewrite := Rewrite{Kind: kind, Made: made, Reason: fmt.Sprintf(reason, args...)}
	if at != (sqltree.Span{}) {
		rewrite.At = r.sql.Locate(at.Start, at.End)
	}
	r.Rewrites = append(r.Rewrites, rewrite)
}

func (r *rewriter) declineAll(reason string, kinds ...RewriteKind) {
	for _, kind := range kinds {
		if kind != BoundMerge || r.Method == Merge {
			r.record(kind, false, sqltree.Span{}, "%s", reason)
		}
	}
}

// seesLastJob reports whether SQL reads what the statement before it did.
func seesLastJob(sql diag.Text) bool {
	code := sqltext.Code(sql.String())
	for i := 1; i < len(code); i++ {
		if code[i-1].Is("@") && containsFold([]string{"row_count", "last_job_id"}, identifier(code[i])) {
			return true
		}
	}
	return false
}

// reserveNames notes every name that could hide a new variable, or clash with it: a column wins over a variable.
func (r *rewriter) reserveNames() {
	r.taken = map[string]bool{}
	for _, t := range sqltext.Code(r.sql.String()) {
		r.taken[strings.ToLower(identifier(t))] = true
	}
	r.reserveFields(slices.Concat(r.state.Table.Schema, r.state.Columns))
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
