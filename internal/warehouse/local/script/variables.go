package script

import (
	"context"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/sqltree"
)

// BigQuery's limits on the size of variables, in bytes.
const (
	maxVariableSize  = 1 << 20
	maxVariablesSize = 10 << 20
)

func (f frame) declare(ctx context.Context, s *sqltree.Declare) (err error) {
	var v Variable
	if s.Type.Given() {
		if v.Field, err = f.host.Type(s.Type); err != nil {
			return err
		}
	}
	v.Name = s.Names[0]
	if s.Default.Given() {
		if v, err = f.host.Evaluate(ctx, s.Default, v.Field, f.vars); err != nil {
			return err
		}
	}
	for _, name := range s.Names {
		v.Name = name
		f.vars[name] = &Variable{Field: v.Field}
		if err := f.assign(f.vars[name], v.Value); err != nil {
			return err
		}
	}
	return nil
}

func (f frame) set(ctx context.Context, s *sqltree.Set) error {
	if name := s.Names[0]; strings.HasPrefix(name, "@@") { // all that can be set are strings
		v, err := f.host.Evaluate(ctx, s.Value, schema.Field{Type: schema.String.Type()}, f.vars)
		if err != nil {
			return err
		}
		return f.host.SetSystemVariable(name, v.Value)
	}
	return f.assignFrom(ctx, s.Names, s.Unpack, s.Value, f.vars)
}

// assignFrom sets a variable to an expression, or with unpack several to the fields of a STRUCT.
func (f frame) assignFrom(
	ctx context.Context, names []string, unpack bool, sql sqltree.Fragment, vars Variables,
) error {
	fields := make(schema.Schema, len(names))
	for i, name := range names {
		if f.vars[name] == nil {
			return invalid("Undeclared variable: %s", name)
		}
		fields[i] = f.vars[name].Field
	}
	want := fields[0]
	if unpack {
		want = schema.Field{Type: schema.StructOf(fields...)}
	}
	v, err := f.host.Evaluate(ctx, sql, want, vars)
	values := value.Struct{v.Value}
	if unpack {
		values, _ = v.Value.(value.Struct)
		if values == nil {
			values = make(value.Struct, len(names))
		}
	}
	for i := 0; i < len(names) && err == nil; i++ {
		err = f.assign(f.vars[names[i]], values[i])
	}
	return err
}

func (f frame) assign(to *Variable, v value.Value) error {
	size := value.Size(v, to.Type)
	total := size
	for name, other := range f.vars {
		if other != to && name[0] != '@' && name[0] != '?' {
			total += value.Size(other.Value, other.Type)
		}
	}
	switch {
	case size > maxVariableSize:
		return invalid("Variable quota exceeded: %s would hold %d bytes, and a variable may hold %d",
			to.Name, size, maxVariableSize)
	case total > maxVariablesSize:
		return invalid("Variable quota exceeded: the script's variables would hold %d bytes, and may hold %d",
			total, maxVariablesSize)
	}
	to.Value = v
	return nil
}
