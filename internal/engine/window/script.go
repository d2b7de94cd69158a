package window

import (
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/civil"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/sql/analysis"
	"tidemark/internal/sql/prune/mapping"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
)

// typed is a table's script, analyzed.
type typed struct {
	sql    diag.Text
	query  sqltree.Span
	before []*sqltree.Part // the pre-operations
	part   *sqltree.Part
	create *sqltree.CreateTable
}

func (t *typed) locate(at sqltree.Span) diag.Range { return t.sql.Locate(at.Start, at.End) }

func typeScript(env analysis.Env, sql diag.Text, query sqltree.Span) (*typed, error) {
	env.Catalog = env.Catalog.Branch()
	script, err := env.Script(sql.String())
	if err != nil {
		return nil, unfit(diag.Range{}, err.Error(), true)
	}
	t := &typed{sql: sql, query: query}
	for _, part := range script.Parts {
		at, own := part.Step.Span(), t.part == nil && part.SQL.Span().Holds(query)
		switch what := effect(part, t.create); {
		case part.Fault != nil && t.part == nil:
			return nil, unfit(sql.Locate(part.Fault.Offset, part.Fault.Offset+1), part.Fault.Message, part.Fault.Certain)
		case own && slices.Contains(script.Steps, part.Step):
			t.part, t.create = part, part.Tree.(*sqltree.CreateTable)
		case own:
			return nil, unfit(t.locate(query), "its operations put the query inside a block", false)
		case what != "":
			return nil, unfit(t.locate(at), what, false)
		case t.part == nil && part.Tree != nil:
			t.before = append(t.before, part)
		}
	}
	if t.part == nil {
		return nil, unfit(diag.Range{}, "the query is not one statement", true)
	}
	return t, nil
}

// effect says why an operation rules the strategy out, if it does. For a pre-operation, create is nil.
func effect(part *sqltree.Part, create *sqltree.CreateTable) string {
	switch step := part.Step.(type) {
	case *sqltree.Transaction:
		return "its operations have a transaction of their own"
	case *sqltree.CallProcedure, *sqltree.ExecuteImmediate, *sqltree.Jump:
		return "its operations run statements that cannot be seen, or may pass over some"
	case *sqltree.SQL:
		switch {
		case leavesRows(part, step):
		case create == nil:
			return "a pre-operation changes a table, which the query may then read"
		case part.Target == create.Name:
			return "a post-operation changes the table after its query"
		}
	}
	return ""
}

// leavesRows reports whether a statement is sure to change neither the rows nor the columns of a permanent table.
func leavesRows(part *sqltree.Part, step *sqltree.SQL) bool {
	_, routine := part.Tree.(*sqltree.CreateRoutine)
	temporary := part.Target.Dataset == ""
	if routine || temporary || step.Effect == sqltree.Reads || step.OnDataset {
		return true
	}
	code := sqltext.Code(step.Text)
	if code[0].Is("ALTER") {
		return !slices.ContainsFunc(code, func(t sqltext.Token) bool { return t.Is("ADD") || t.Is("DROP") || t.Is("RENAME") })
	}
	return code[0].Is("GRANT") || code[0].Is("REVOKE")
}

// derive maps the partition column to the tables that the query reads.
func (t *typed) derive(params []warehouse.Param) []mapping.Input {
	env := mapping.Env{Zone: time.UTC, Variables: map[string]value.Value{}}
	for _, p := range params {
		env.Variables["@"+strings.ToLower(p.Name)] = p.Value
	}
	for name, v := range t.part.Variables {
		env.Variables[name] = literalOf(v.Value)
	}
	for _, part := range t.before {
		if set, ok := part.Step.(*sqltree.Set); ok && set.Names[0] == "@@time_zone" {
			env.Zone, _ = civil.ParseZone(value.Text(literalOf(part)))
			if part.Conditional {
				env.Zone = nil
			}
		}
	}
	return mapping.Derive(t.create.Query.Scan, t.create.Query.Columns[t.create.Schema.Index(t.create.Partitioning.Column)], env)
}

func literalOf(part *sqltree.Part) value.Value {
	if part != nil {
		if literal, ok := part.Tree.(*sqltree.Literal); ok {
			return literal.Value
		}
	}
	return nil
}
