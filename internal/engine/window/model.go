// Package window keeps a table equal to its full query by recomputing only the partitions that a change can
// reach. It compares the metadata of the sources with a record in the ledger, maps what differs to ranges of
// the table, and bounds the query to those. Package plan writes the statements, and package run sends them.
package window

import (
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/settings"
	"tidemark/internal/sql/analysis"
	"tidemark/internal/warehouse"
)

// Config is a table with strategy: window.
type Config struct {
	Action     *graph.Action
	Settings   settings.Window
	Assertions []*graph.Action // its inline ones
}

// Configs finds the tables of a graph that have the strategy.
func Configs(g *graph.Graph, tables map[graph.Target]settings.Table) map[graph.Target]Config {
	configs := map[graph.Target]Config{}
	for _, action := range g.OfKind(graph.KindTable) {
		if window := tables[action.Target].Window; window != nil && !action.Disabled {
			configs[action.Target] = Config{Action: action, Settings: *window}
		}
	}
	for _, action := range g.OfKind(graph.KindAssertion) {
		if parent := action.Assertion.Parent; parent != nil && !action.Disabled && configs[*parent].Action != nil {
			config := configs[*parent]
			config.Assertions = append(config.Assertions, action)
			configs[*parent] = config
		}
	}
	return configs
}

// Model is what analysis shows of a table's script.
type Model struct {
	Config
	Partitioning partition.Spec
	Columns      schema.Schema
	Sources      []*Source
	// Unstable is set if the result can change while the sources do not.
	Unstable *plan.Cause

	query      diag.Text   // with its views written out
	references []reference // in query, in order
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

// Analyze works out how a table depends on what it reads. It may fail with an *UnfitError.
func Analyze(config Config, env analysis.Env, params []warehouse.Param, options plan.Options) (*Model, error) {
	sql, query := plan.Outline(config.Action, options)
	script, err := typeScript(env, sql, query)
	if err != nil {
		return nil, err
	}
	if spec := script.create.Partitioning; spec == nil || script.create.Schema.Index(spec.Column) < 0 {
		return nil, diag.New(config.Action.Range, "%s is not partitioned by one of its columns", script.create.Name)
	}
	m := &Model{Config: config, Partitioning: *script.create.Partitioning, Columns: script.create.Schema}
	through := script.derive(params) // the names of views are lost once they are written out
	script = script.withViews(env)
	m.query = script.sql.Slice(script.query.Start, script.query.End)
	inputs := script.derive(params)
	if err := m.gather(script, inputs, through); err != nil {
		return nil, err
	}
	if err := m.checkAuditColumns(); err != nil {
		return nil, err
	}
	m.Unstable = m.unstable(script)
	m.references, err = m.findReferences(script, inputs)
	return m, err
}
