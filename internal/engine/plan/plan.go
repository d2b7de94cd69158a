// Package plan decides what running an action means: from the action and the state of its
// table to a list of steps, each with its SQL and its purpose. It is pure: what it knows
// of the warehouse, and of the types in a script, it is given.
package plan

import (
	"cmp"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/engine/ledger"
	"tidemark/internal/project/graph"
)

// Options are the choices that the command line makes for every action.
type Options struct {
	FullRefresh bool
	// Literal asks for the statements that Dataform means to run, with no safeguard added.
	Literal bool
	Set     []Assignment
	// KeyFixesPartition holds the tables in which, by the user's word, a row never leaves its partition.
	KeyFixesPartition map[graph.Target]bool
	// StateDataset holds ledgers and snapshots, in the project and location of the tables that they serve.
	StateDataset string
}

// StateDatasetOrDefault returns the name of the state dataset.
func (o Options) StateDatasetOrDefault() string { return cmp.Or(o.StateDataset, ledger.DefaultDataset) }

// Guards reports whether a run claims a turn in the action's ledger before it adds to the table.
func (o Options) Guards(action *graph.Action, table *catalog.Table) bool {
	return !o.Literal && !action.Disabled && action.Table != nil && isIncremental(action, table, o)
}

// State is what the warehouse holds for an action, just before it runs.
type State struct {
	Dataset *catalog.Dataset // nil if it does not exist, and then so is Table
	Table   *catalog.Table   // nil if it does not exist
	// Columns are those of the result of the action's Probe; nil if they are not known.
	Columns schema.Schema
	// Analyzer may be nil, and then nothing is rewritten.
	Analyzer Analyzer
	// Ledger may be nil, and then nothing keeps two runners apart.
	Ledger *ledger.Ledger
	// Work is set for a table with strategy: window, and then so are Columns and Ledger.
	Work *Work
	// Settled is set for an assertion that was checked before its table's rows were committed.
	Settled bool
}

// Method is the way in which an action is carried out.
type Method string

// The methods.
const (
	Disabled  Method = "disabled"
	Create    Method = "create"
	Replace   Method = "replace"
	Append    Method = "append"
	Merge     Method = "merge"
	Overwrite Method = "overwrite"
	Recompute Method = "recompute"
	Keep      Method = "keep"
	Operate   Method = "run"
	Check     Method = "check"
)

// Plan says how an action is run, and why in that way.
type Plan struct {
	Method   Method
	Reason   string
	Steps    []Step // in order; the first to fail ends the action
	Rewrites []Rewrite
	Warnings diag.List
	Work     *Work        // set for a table with strategy: window
	Aside    catalog.Name // the table in which its rows are first written, if that is not its own
}

// StepKind says what the runner does with a step.
type StepKind int

// The kinds of step.
const (
	// RunScript runs SQL as one job.
	RunScript StepKind = iota
	// CountRows runs SQL that yields one number, and fails unless it is zero.
	CountRows
	// Document applies the Patch for the table as it then stands. It has no SQL.
	Document
	// PatchFields applies the step's FieldsPatch for the table as it then stands. It has no SQL.
	PatchFields
)

// Step is one request to the warehouse.
type Step struct {
	Kind    StepKind
	Purpose string
	// Notable marks a step that the user did not ask for in so many words, and must hear of.
	Notable bool
	SQL     diag.Text
	// Claims is set if SQL claims the turn, and so needs the ledger's parameters.
	Claims bool
	// Trial is what a dry run sends in place of SQL, which may rely on the effects of
	// earlier steps. If it is blank, a dry run passes over the step.
	Trial diag.Text
	// PartialTrial is set if Trial leaves out something that SQL would be billed for.
	PartialTrial bool
	// Estimated is set if Trial reads the same partitions as SQL by other statements, and so about as many bytes.
	Estimated bool
	// Baseline is what Trial would be with no rewrite. It is blank if none was made.
	Baseline diag.Text
	// Fields are the changes that a PatchFields step makes.
	Fields schema.Changes
}

// For plans an action. An error is a *diag.Diagnostic that says why the action cannot run.
func For(action *graph.Action, state State, options Options) (*Plan, error) {
	p := &planner{action: action, target: Name(action.Target), state: state, options: options}
	var err error
	switch {
	case action.Disabled:
		p.Method, p.Reason = Disabled, "its config says disabled: true"
	case action.Operation != nil:
		p.operation()
	case action.Assertion != nil:
		p.assertion()
	default:
		err = p.table()
	}
	if err != nil {
		return nil, err
	}
	return &p.Plan, nil
}

// Name returns the warehouse's name for a target.
func Name(t graph.Target) catalog.Name {
	return catalog.Name{Project: t.Project, Dataset: t.Dataset, Object: t.Name}
}

// planner is a Plan in the making.
type planner struct {
	Plan

	action  *graph.Action
	target  catalog.Name
	state   State
	options Options
}

func (p *planner) operation() {
	p.Method, p.Reason = Operate, "operations run as written, one job for each part"
	for _, query := range p.action.Operation.Queries {
		if hasCode(query) {
			sql := query.TrimSpace()
			p.Steps = append(p.Steps, Step{Purpose: "run the operation", SQL: sql, Trial: sql})
		}
	}
}

func (p *planner) assertion() {
	p.Method, p.Reason = Check, "the assertion fails if its query returns a row"
	query := p.action.Assertion.Query
	p.Steps = []Step{
		{
			Purpose: "keep the query as a view, for looking into a failure",
			SQL:     format("CREATE OR REPLACE VIEW %s AS\n%s", p.self(), bare(query)),
			Trial:   bare(query),
		},
		{Kind: CountRows, Purpose: "count its rows", SQL: format("SELECT COUNT(*) FROM %s", p.self())},
	}
	if p.state.Settled {
		p.Method, p.Reason = Keep, "its table's rows are checked before they are committed"
		p.Steps = []Step{{Purpose: p.Steps[0].Purpose, SQL: p.Steps[0].SQL}}
	}
}

func (p *planner) table() error {
	old := p.state.Table
	if old != nil && !old.Kind.Writable() && !old.Kind.IsView() {
		return p.errorf("%s exists and is of type %s, which a run never replaces", p.target, old.Kind).
			Note("fix", "drop it, or give the action another name")
	}
	build := p.rebuild
	if isIncremental(p.action, old, p.options) {
		build = p.increment
	} else if p.state.Work != nil {
		build = p.recompute
	}
	if err := build(); err != nil {
		return err
	}
	if isDocumented(p.action) {
		p.Steps = append(p.Steps, Step{Kind: Document, Purpose: "set descriptions, labels and policy tags"})
	}
	return nil
}

// isIncremental reports whether the run adds to the table, and so uses the texts compiled with incremental() true.
func isIncremental(action *graph.Action, old *catalog.Table, options Options) bool {
	inc := action.Table.Incremental
	return inc != nil && old != nil && old.Kind.Writable() && (!options.FullRefresh || inc.Protected)
}

// self is the quoted name of the action's table.
func (p *planner) self() diag.Text { return diag.Plain(p.target.SQL()) }

// configured marks text as coming from the action's config.
func (p *planner) configured(text string) diag.Text { return diag.Generated(text, p.action.Range) }

func (p *planner) errorf(format string, args ...any) *diag.Diagnostic {
	return diag.New(p.action.Range, format, args...)
}

func (p *planner) warn(message, fix string) {
	p.Warnings = append(p.Warnings, diag.Warn(p.action.Range, "%s", message).Note("fix", "%s", fix))
}
