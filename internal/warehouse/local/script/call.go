package script

import (
	"context"
	"fmt"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
)

// maxCalls is BigQuery's limit on the depth of procedure calls.
const maxCalls = 50

// systemVariables returns those of a handler, which are all that other text can see of its caller's.
func (f frame) systemVariables() Variables {
	if f.handling == nil {
		return Variables{}
	}
	return f.handling.variables()
}

func (f frame) executeImmediate(ctx context.Context, s *sqltree.ExecuteImmediate) error {
	sql, err := f.host.Evaluate(ctx, s.SQL, schema.Field{Type: schema.String.Type()}, f.vars)
	if err != nil {
		return err
	}
	if sql.Value == nil {
		return invalid("EXECUTE IMMEDIATE sql string cannot be NULL")
	}
	inner := frame{host: f.host, vars: f.systemVariables(), calls: f.calls}
	for i, arg := range s.Using {
		v, err := f.host.Evaluate(ctx, arg.Value, schema.Field{}, f.vars)
		if err != nil {
			return err
		}
		if arg.Name == "" {
			inner.vars[fmt.Sprint("?", i+1)] = &v
		} else {
			inner.vars["@"+arg.Name] = &v
		}
	}
	return outside(f.execute(ctx, inner, value.Text(sql.Value), s.Into), s)
}

func (f frame) execute(ctx context.Context, inner frame, sql string, into []string) error {
	steps, err := f.host.Parse(sql)
	if err != nil {
		return err
	}
	if len(steps) != 1 {
		return invalid("EXECUTE IMMEDIATE runs one statement, but was given %d", len(steps))
	}
	switch step := steps[0].(type) {
	case *sqltree.SQL:
		if len(into) > 0 && step.Effect == sqltree.Reads {
			return f.selectInto(ctx, step, inner.vars, into)
		}
	case *sqltree.Transaction, *sqltree.Assert, *sqltree.CallProcedure, *sqltree.Set:
	default:
		return invalid("EXECUTE IMMEDIATE cannot run this statement: it must be a query, DML or DDL")
	}
	if len(into) > 0 {
		return invalid("EXECUTE IMMEDIATE … INTO needs a query")
	}
	return inner.steps(ctx, steps)
}

func (f frame) selectInto(ctx context.Context, query *sqltree.SQL, vars Variables, into []string) error {
	var result warehouse.Result
	switch err := f.host.Execute(ctx, query, vars, &result); {
	case err != nil:
		return err
	case len(result.Rows) > 1:
		return invalid("EXECUTE IMMEDIATE … INTO got more than one row")
	case len(result.Columns) != len(into):
		return invalid("EXECUTE IMMEDIATE … INTO has %d variables for %d columns", len(into), len(result.Columns))
	}
	row := &Variable{Field: schema.Field{Type: schema.StructOf(result.Columns...)}}
	if len(result.Rows) == 1 {
		row.Value = value.Struct(result.Rows[0])
	}
	return f.assignFrom(ctx, into, true, sqltree.Fragment{Text: "@result"}, Variables{"@result": row})
}

func (f frame) call(ctx context.Context, s *sqltree.CallProcedure) error {
	procedure, err := f.host.Procedure(ctx, s.Path)
	switch {
	case err != nil:
		return err
	case f.calls >= maxCalls:
		return invalid("Exceeded the maximum of %d nested procedure calls", maxCalls)
	case len(s.Args) != len(procedure.Params):
		return invalid("Procedure %s takes %d arguments, not %d", strings.Join(s.Path, "."), len(procedure.Params),
			len(s.Args))
	}
	inner := frame{host: f.host, vars: Variables{}, calls: f.calls + 1}
	outputs := map[*Variable]*Variable{}
	for i, param := range procedure.Params {
		v, err := f.argument(ctx, param, s.Args[i])
		if err != nil {
			return err
		}
		inner.vars[strings.ToLower(param.Name)] = v
		if param.Out {
			target := f.vars[strings.ToLower(strings.Trim(s.Args[i].Text, "`"))]
			if target == nil || !target.Type.SameShape(v.Type) {
				return invalid("The argument for the OUT parameter %s must be a variable of type %s",
					param.Name, v.Type)
			}
			outputs[target] = v
		}
	}
	if err := returned(inner.steps(ctx, procedure.Steps)); err != nil {
		return outside(err, s)
	}
	for target, v := range outputs {
		target.Value = v.Value
	}
	return nil
}

func (f frame) argument(ctx context.Context, param sqltree.Param, arg sqltree.Fragment) (*Variable, error) {
	var v Variable
	var err error
	if param.Type.Given() {
		v.Field, err = f.host.Type(param.Type)
	}
	if err == nil && param.In {
		v, err = f.host.Evaluate(ctx, arg, v.Field, f.vars)
	}
	v.Name = param.Name
	return &v, err
}
