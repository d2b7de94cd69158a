// Package pricing prices a script one statement at a time. BigQuery's own dry run of a script stops at the
// first DDL, and takes a filter on a variable for no filter.
package pricing

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"tidemark/internal/bq/value"
	"tidemark/internal/sql/googlesql"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
)

// ByStatement returns a warehouse whose dry run of a script adds up those of its statements, each with literals
// for its variables. It bills nothing, so a variable that is read from a table stays unknown. A statement that
// needs one, or needs what the script would have made, has no price, and the sum is then partial.
func ByStatement(w warehouse.Warehouse) warehouse.Warehouse { return byStatement{w} }

type byStatement struct{ warehouse.Warehouse }

func (w byStatement) Run(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
	whole, err := w.Warehouse.Run(ctx, job) // a dry run's errors and columns come from here
	positional := slices.ContainsFunc(job.Params, func(p warehouse.Param) bool { return p.Name == "" })
	if err != nil || !whole.Partial || positional {
		return whole, err
	}
	steps, stepsErr := googlesql.Parse(job.SQL)
	syntax, syntaxErr := googlesql.ParseSyntax(job.SQL)
	if stepsErr != nil || syntaxErr != nil { // BigQuery has syntax that the parser lacks
		return whole, nil
	}
	job.Output = nil
	e := &estimate{warehouse: w.Warehouse, job: job, syntax: syntax, variables: map[string]variable{}}
	if err := e.steps(ctx, steps); err != nil && !errors.Is(err, errLost) {
		return warehouse.Stats{}, err
	}
	return e.total, nil
}

// errLost ends an estimate where it can no longer tell what the script does.
var errLost = errors.New("the rest of the script has no price")

// estimate is a walk through a script.
type estimate struct {
	warehouse warehouse.Warehouse
	job       warehouse.Job
	syntax    *sqltree.Syntax

	variables map[string]variable
	functions string // the definitions of the temporary ones so far
	total     warehouse.Stats
}

type variable struct {
	declared string // its type, if that was written
	literal  string // empty if its value is unknown
}

func (e *estimate) steps(ctx context.Context, steps []sqltree.Step) error {
	for _, step := range steps {
		if err := e.step(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

func (e *estimate) step(ctx context.Context, step sqltree.Step) (err error) {
	switch step := step.(type) {
	case *sqltree.Transaction:
	case *sqltree.SQL:
		err = e.statement(ctx, e.node(step.Fragment))
	case *sqltree.Assert:
		_, _, err = e.price(ctx, "SELECT ", e.node(step.Condition), "")
	case *sqltree.Declare:
		v := variable{declared: step.Type.Text, literal: "CAST(NULL AS " + step.Type.Text + ")"}
		if step.Default.Given() {
			v.literal, err = e.evaluate(ctx, step.Default, v.declared)
		}
		for _, name := range step.Names {
			e.variables[name] = v
		}
	case *sqltree.Set:
		err = e.set(ctx, step)
	case *sqltree.Block:
		outer := maps.Clone(e.variables)
		err = e.steps(ctx, step.Body)
		maps.DeleteFunc(e.variables, func(name string, _ variable) bool { _, visible := outer[name]; return !visible })
	default: // what it runs, and which variables it sets, cannot be told
		e.total.Partial = true
		if e.node(step.Source()).Has("ReturnStatement", "RaiseStatement", "SystemVariableAssignment") {
			return errLost
		}
		for name, v := range e.variables {
			e.variables[name] = variable{declared: v.declared}
		}
	}
	return err
}

func (e *estimate) set(ctx context.Context, step *sqltree.Set) error {
	switch name := step.Names[0]; {
	case name == "@@query_label" || name == "@@reservation":
		return nil
	case strings.HasPrefix(name, "@@"): // it changes what names and times mean
		e.total.Partial = true
		return errLost
	case !step.Unpack:
		literal, err := e.evaluate(ctx, step.Value, e.variables[name].declared)
		e.variables[name] = variable{e.variables[name].declared, literal}
		return err
	}
	_, _, err := e.price(ctx, "SELECT ", e.node(step.Value), "")
	for _, name := range step.Names {
		e.variables[name] = variable{declared: e.variables[name].declared}
	}
	return err
}

func (e *estimate) statement(ctx context.Context, node *sqltree.Syntax) (err error) {
	switch {
	case node.Is("CreateFunctionStatement"):
		if name := node.Child("FunctionDeclaration").Child("PathExpression"); name != nil && len(name.Path) == 1 {
			e.functions += node.Text + ";\n"
		}
	case node.Is("CreateTableStatement") && node.Child("Query") != nil: // a temporary table cannot be dry-run
		_, _, err = e.price(ctx, "", node.Child("Query"), "")
	case node.Is("CreateTableStatement", "CreateViewStatement", "CreateSchemaStatement", "DropStatement",
		"AlterTableStatement"):
		// Free.
	default:
		_, _, err = e.price(ctx, "", node, "")
	}
	return err
}

// evaluate prices an expression, and returns its value as a literal if that can be had for nothing.
func (e *estimate) evaluate(ctx context.Context, expression sqltree.Fragment, declared string) (string, error) {
	before, after := "SELECT (", "\n)"
	if declared != "" {
		before, after = "SELECT CAST((", "\n) AS "+declared+")"
	}
	job, free, err := e.price(ctx, before, e.node(expression), after)
	if !free {
		return "", err
	}
	var result warehouse.Result
	job.DryRun, job.MaxBytesBilled, job.Output = false, 1, &result
	if _, err := e.warehouse.Run(ctx, job); err != nil || len(result.Rows) != 1 {
		return "", unlessRefusal(err)
	}
	return "(" + value.Literal(result.Rows[0][0], result.Columns[0].Type) + ")", nil
}

// price adds the dry run of a node, with text around it, to the total.
// It returns that job, and whether it reads no bytes.
func (e *estimate) price(
	ctx context.Context, before string, node *sqltree.Syntax, after string,
) (job warehouse.Job, free bool, err error) {
	sql, known := e.withLiterals(node)
	if !known {
		e.total.Partial = true
		return job, false, nil
	}
	job = e.job
	job.SQL = e.functions + before + sql + after
	stats, err := e.warehouse.Run(ctx, job)
	e.total.BytesProcessed += stats.BytesProcessed
	e.total.BytesBilled += stats.BytesBilled
	e.total.PartitionsProcessed += stats.PartitionsProcessed
	e.total.Partial = e.total.Partial || stats.Partial || err != nil
	return job, err == nil && !stats.Partial && stats.BytesProcessed == 0, unlessRefusal(err)
}

// unlessRefusal drops the warehouse's refusal of a statement, which may be sound in its script.
func unlessRefusal(err error) error {
	if _, refused := errors.AsType[*warehouse.Error](err); refused {
		return nil
	}
	return err
}
