// Package impact says which partitions of a table a change in its sources reaches, and bounds the table's query
// to a range. It works on plain trees, and accepts only the scripts that it understands.
package impact

import (
	"cmp"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
)

// Model is what analysis shows of a partitioned table's script.
type Model struct {
	Action       *graph.Action
	Settings     settings.Window
	Partitioning partition.Spec
	Columns      schema.Schema
	Sources      []*Source
	// SQL is the query, with its views written out.
	SQL diag.Text
	// Unfolded is set if it has such a view. An authorized one shows rows of tables that its reader may not query.
	Unfolded bool
	// Reads names each field of a source that the script reads, with its type.
	Reads []string
	// Unstable is set if the result can change while the sources do not.
	Unstable *plan.Cause
	// SideEffects is set if a post-operation does more than restate the table's own options and grants.
	SideEffects bool

	references []reference // in SQL, in order
	shape      shape
}

// UnfitError says that a script cannot be followed, so that the table can only be rebuilt as Dataform would.
type UnfitError struct {
	*diag.Diagnostic
	// Invalid is set if the warehouse will refuse the script, or does not have what it reads.
	Invalid bool
}

func (e *UnfitError) Unwrap() error { return e.Diagnostic }

func unfit(at diag.Range, reason string, invalid bool) *UnfitError {
	return &UnfitError{diag.New(at, "%s", reason), invalid}
}

// Env is what a script is analyzed with.
type Env struct {
	Analyzer sqltree.Analyzer
	Params   []warehouse.Param
	Set      []plan.Assignment
}

// Analyze works out how a table depends on what it reads. It may fail with an *UnfitError.
func Analyze(action *graph.Action, given settings.Window, env Env) (*Model, error) {
	sql, query := model.Outline(action, env.Set)
	script, err := typeScript(env.Analyzer, sql, query)
	if err != nil {
		return nil, err
	}
	create := script.create
	if create.Partitioning == nil || create.Schema.Index(create.Partitioning.Column) < 0 {
		return nil, diag.New(action.Range, "%s is not partitioned by one of its columns", create.Name)
	}
	m := &Model{
		Action: action, Settings: given, Partitioning: *create.Partitioning, Columns: create.Schema,
		Reads: script.reads(), SideEffects: script.sideEffects, shape: shapeOf(create.Query),
	}
	through := script.derive(env.Params) // the names of views are lost once they are written out
	unfolded := script.withViews(env.Analyzer)
	script, m.Unfolded = unfolded, unfolded != script
	m.SQL = script.sql.Slice(script.query.Start, script.query.End)
	scans := script.derive(env.Params)
	if err := m.gather(script, scans); err != nil {
		return nil, err
	}
	if m.references, err = m.findReferences(env.Analyzer, script, scans); err != nil {
		return nil, err
	}
	if err := cmp.Or(m.applySettings(through), m.checkAuditColumns()); err != nil {
		return nil, err
	}
	m.Unstable = m.unstable(script)
	return m, nil
}
