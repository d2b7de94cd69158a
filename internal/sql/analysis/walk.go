package analysis

import (
	"maps"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/googlesql"
	"tidemark/internal/sql/sqltree"
)

// walker visits a script's steps in the order of the text.
type walker struct {
	names       *names
	scope       googlesql.Scope
	given       map[string]schema.Type             // parameters and system variables
	variables   map[string]*sqltree.ScriptVariable // shared with the parts, so replaced rather than changed
	conditional bool
	parts       []*sqltree.Part
}

func (w *walker) steps(steps []sqltree.Step) {
	for _, step := range steps {
		w.step(step)
	}
}

func (w *walker) step(step sqltree.Step) {
	boolean, text := schema.Bool.Type(), schema.String.Type()
	switch s := step.(type) {
	case *sqltree.SQL:
		w.statement(s)
	case *sqltree.Declare:
		w.declare(s)
	case *sqltree.Set:
		w.set(s)
	case *sqltree.Block:
		outer := w.variables
		w.steps(s.Body)
		w.leave(outer)
		w.branch(s.Handler, s.Body)
	case *sqltree.If:
		if s.Subject.Given() {
			w.expression(s, s.Subject, schema.Type{})
			boolean = schema.Type{}
		}
		for _, arm := range s.Arms {
			w.expression(s, arm.Condition, boolean)
			w.branch(arm.Body)
		}
		w.branch(s.Else)
	case *sqltree.Loop:
		w.forget(s.Body)
		w.optional(s, s.While, boolean)
		w.branch(s.Body)
		w.optional(s, s.Until, boolean)
	case *sqltree.For:
		w.forEach(s)
	case *sqltree.Assert:
		w.expression(s, s.Condition, boolean)
	case *sqltree.Raise:
		w.expression(s, s.Message, text)
	case *sqltree.ExecuteImmediate:
		w.expression(s, s.SQL, text)
		for _, arg := range s.Using {
			w.expression(s, arg.Value, schema.Type{})
		}
		w.names.dynamic = true
		w.forget([]sqltree.Step{s})
	case *sqltree.CallProcedure:
		w.part(s, sqltree.Fragment{}, nil)
		w.names.dynamic = true
		w.forget([]sqltree.Step{s})
	default:
		w.part(s, sqltree.Fragment{}, nil)
	}
}

// branch visits steps that may not run, after others that may have run in part.
func (w *walker) branch(steps []sqltree.Step, after ...[]sqltree.Step) {
	if len(steps) == 0 {
		return
	}
	for _, earlier := range after {
		w.forget(earlier)
	}
	outer := w.conditional
	w.conditional = true
	w.steps(steps)
	w.conditional = outer
	w.forget(steps)
}

func (w *walker) statement(s *sqltree.SQL) {
	p := w.query(s, s.Fragment)
	if s.Target != nil && !s.OnDataset() {
		p.Target, _ = p.TableName(s.Target) // a bad name is the part's fault
	}
	if create, ok := p.Tree.(*sqltree.CreateTable); ok {
		p.Target = create.Name
	}
	w.names.apply(p.Tree)
	if p.Fault == nil || s.Effect != sqltree.Defines || s.Target == nil || s.OnDataset() {
		return
	}
	// The object is there, but what it looks like may no longer be known.
	if s.Temporary {
		p.Target = catalog.Name{Object: s.Target[len(s.Target)-1]}
	}
	holdsRows := strings.HasSuffix(s.Object, "TABLE") || strings.HasSuffix(s.Object, "VIEW")
	switch c := w.names.holding(p.Target); {
	case strings.HasSuffix(s.Object, "FUNCTION"):
		c.routines[p.Target] = nil
	case s.Verb == "LOAD", s.Verb == "CREATE" && holdsRows, s.Verb == "ALTER" && changesColumns(sqltext.Code(s.Text)):
		c.Put(p.Target, nil)
	}
}

// changesColumns reports whether an ALTER does more than set options, keys and defaults.
func changesColumns(tokens []sqltext.Token) bool {
	for i := 1; i < len(tokens); i++ {
		if tokens[i].Is("COLUMN") && !tokens[i-1].Is("ALTER") || tokens[i].Is("TYPE") && tokens[i-1].Is("DATA") {
			return true
		}
	}
	return false
}

func (w *walker) query(step sqltree.Step, sql sqltree.Fragment) *sqltree.Part {
	return w.part(step, sql, func(scope googlesql.Scope) (sqltree.Node, error) { return scope.Statement(sql) })
}

func (w *walker) expression(step sqltree.Step, sql sqltree.Fragment, want schema.Type) *sqltree.Part {
	if !sql.Given() {
		return w.part(step, sql, nil)
	}
	return w.part(step, sql, func(scope googlesql.Scope) (sqltree.Node, error) { return scope.Expression(sql, want) })
}

func (w *walker) optional(step sqltree.Step, sql sqltree.Fragment, want schema.Type) {
	if sql.Given() {
		w.expression(step, sql, want)
	}
}

func (w *walker) declare(s *sqltree.Declare) {
	v := &sqltree.ScriptVariable{Declared: s}
	if s.Type.Given() {
		field, err := googlesql.Type(s.Type)
		v.Type = field.Type
		if err != nil {
			w.part(s, s.Type, nil).Fault = faultOf(err, s.Type.Offset)
		}
	}
	if p := w.expression(s, s.Default, v.Type); s.Default.Given() {
		v.Value = p
		if e, ok := p.Tree.(sqltree.Expr); ok && !s.Type.Given() {
			v.Type = e.Type()
		}
	}
	for _, name := range s.Names {
		w.put(name, v)
	}
}

func (w *walker) set(s *sqltree.Set) {
	if strings.HasPrefix(s.Names[0], "@@") {
		w.setSystem(s.Names[0], w.expression(s, s.Value, schema.String.Type()))
		return
	}
	var fields schema.Schema
	for _, name := range s.Names {
		v := w.variables[name]
		if v == nil {
			w.part(s, s.Value, nil).Fault = &sqltree.Fault{
				Message: "Undeclared variable: " + name, Offset: s.Offset, Certain: true,
			}
			return
		}
		if v.Type.Kind != "" {
			fields = append(fields, schema.Field{Type: v.Type})
		}
	}
	var want schema.Type
	if len(fields) == len(s.Names) {
		want = fields[0].Type
		if s.Unpack {
			want = schema.StructOf(fields...)
		}
	}
	p := w.expression(s, s.Value, want)
	w.forget([]sqltree.Step{s})
	if !s.Unpack {
		w.put(s.Names[0], &sqltree.ScriptVariable{
			Type: w.variables[s.Names[0]].Type, Declared: w.variables[s.Names[0]].Declared, Value: p,
		})
	}
}

func (w *walker) setSystem(name string, p *sqltree.Part) {
	var text value.String
	if literal, ok := p.Tree.(*sqltree.Literal); ok {
		text, _ = literal.Value.(value.String)
	}
	switch {
	case name == "@@time_zone":
		w.scope.LocalZone = true
	case name == "@@dataset_id" && text != "":
		w.scope.Dataset = string(text)
	case name == "@@dataset_project_id" && text != "":
		w.scope.Project = string(text)
	case name == "@@dataset_id":
		w.names.dynamic = true
	}
}

func (w *walker) forEach(s *sqltree.For) {
	row, outer := &sqltree.ScriptVariable{Declared: s}, w.variables
	if query, ok := w.query(s, s.Query).Tree.(*sqltree.Query); ok {
		row.Type = schema.StructOf(query.Fields...)
	}
	w.put(s.Variable, row)
	w.branch(s.Body, s.Body)
	w.leave(outer)
}

func (w *walker) put(name string, v *sqltree.ScriptVariable) {
	variables := map[string]*sqltree.ScriptVariable{}
	maps.Copy(variables, w.variables)
	variables[name], w.variables = v, variables
}

// leave ends the variables that were declared since outer.
func (w *walker) leave(outer map[string]*sqltree.ScriptVariable) {
	w.variables = maps.Clone(w.variables)
	maps.DeleteFunc(w.variables, func(name string, _ *sqltree.ScriptVariable) bool { return outer[name] == nil })
}

// forget drops the values of the variables that steps may assign to.
func (w *walker) forget(steps []sqltree.Step) {
	for step := range sqltree.Steps(steps) {
		var names []string
		switch s := step.(type) {
		case *sqltree.Set:
			names = s.Names
		case *sqltree.ExecuteImmediate:
			names = s.Into
		case *sqltree.CallProcedure:
			for _, arg := range s.Args {
				names = append(names, strings.ToLower(strings.Trim(arg.Text, "`")))
			}
		}
		for _, name := range names {
			if v := w.variables[name]; v != nil && v.Value != nil {
				w.put(name, &sqltree.ScriptVariable{Type: v.Type, Declared: v.Declared})
			}
		}
	}
}
