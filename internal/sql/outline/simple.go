package outline

import (
	"strings"

	"tidemark/internal/sql/sqltree"
)

// simple reads a statement that holds no others. It has at least one token, and no semicolon.
func simple(r run) sqltree.Step {
	at, rest := sqltree.Scripted{Fragment: r.fragment()}, r.skip(1)
	var step sqltree.Step
	switch verb := strings.ToUpper(r.at(0).Text); {
	case verb == "DECLARE":
		step = declare(at, rest)
	case verb == "SET":
		step = set(at, rest)
	case verb == "BEGIN", verb == "START" && rest.starts("TRANSACTION"):
		step = &sqltree.Transaction{Scripted: at, Action: sqltree.Begin}
	case verb == "COMMIT":
		step = &sqltree.Transaction{Scripted: at, Action: sqltree.Commit}
	case verb == "ROLLBACK":
		step = &sqltree.Transaction{Scripted: at, Action: sqltree.Rollback}
	case verb == "BREAK", verb == "LEAVE":
		step = &sqltree.Jump{Scripted: at, Kind: sqltree.Break, Label: lowerName(rest.at(0))}
	case verb == "CONTINUE", verb == "ITERATE":
		step = &sqltree.Jump{Scripted: at, Kind: sqltree.Continue, Label: lowerName(rest.at(0))}
	case verb == "RETURN":
		step = &sqltree.Jump{Scripted: at, Kind: sqltree.Return}
	case verb == "RAISE":
		_, message, _ := rest.cut("=")
		step = &sqltree.Raise{Scripted: at, Message: message.expression()}
	case verb == "ASSERT":
		step = assert(at, rest)
	case verb == "EXECUTE":
		step = executeImmediate(at, rest.skip(1))
	case verb == "CALL":
		step = call(at, rest)
	}
	if step == nil {
		return sqlStatement(r)
	}
	return step
}

func declare(at sqltree.Scripted, r run) sqltree.Step {
	heading, value, _ := r.cut("DEFAULT")
	n := 1
	for heading.at(n).Is(",") {
		n += 2
	}
	names := heading.first(n).names()
	if names == nil {
		return nil
	}
	return &sqltree.Declare{Scripted: at, Names: names, Type: heading.skip(n).fragment(), Default: value.expression()}
}

func set(at sqltree.Scripted, r run) sqltree.Step {
	target, value, found := r.cut("=")
	names := target.inside().names()
	if target.at(0).Is("@") && target.at(1).Is("@") {
		path, _ := target.skip(2).path()
		names = []string{"@@" + strings.ToLower(strings.Join(path, "."))}
	}
	if !found || names == nil {
		return nil
	}
	return &sqltree.Set{Scripted: at, Names: names, Unpack: target.parenthesized(), Value: value.expression()}
}

func assert(at sqltree.Scripted, r run) sqltree.Step {
	condition, description, _ := r.cut("AS")
	step := &sqltree.Assert{Scripted: at, Condition: condition.expression()}
	for i := range description.len() {
		step.Description += description.at(i).Unquoted()
	}
	return step
}

func executeImmediate(at sqltree.Scripted, r run) sqltree.Step {
	r, using, _ := r.cut("USING")
	sql, into, _ := r.cut("INTO")
	step := &sqltree.ExecuteImmediate{Scripted: at, SQL: sql.expression(), Into: into.names()}
	for _, argument := range using.list() {
		value, alias, _ := argument.cut("AS")
		step.Using = append(step.Using, sqltree.Argument{Name: lowerName(alias.at(0)), Value: value.expression()})
	}
	return step
}

func call(at sqltree.Scripted, r run) sqltree.Step {
	path, arguments := r.path()
	step := &sqltree.CallProcedure{Scripted: at, Path: path}
	for _, argument := range arguments.inside().list() {
		step.Args = append(step.Args, argument.fragment())
	}
	return step
}

// Statement reads the heading of a query, of DML or of DDL.
func Statement(sql sqltree.Fragment) *sqltree.SQL { return sqlStatement(tokenize(sql)) }

func sqlStatement(r run) *sqltree.SQL {
	s := &sqltree.SQL{Scripted: sqltree.Scripted{Fragment: r.fragment()}, Effect: sqltree.Defines}
	if r.starts("@") && r.len() > 1 { // a hint
		r = r.skip(1 + r.width(1))
	}
	s.Verb, r = strings.ToUpper(r.at(0).Text), r.skip(1)
	switch s.Verb {
	case "SELECT", "WITH", "FROM", "(":
		s.Verb, s.Effect = "SELECT", sqltree.Reads
		return s
	case "INSERT":
		s.Effect = sqltree.Appends
		r.accept("OR")
		r.accept("IGNORE", "REPLACE", "UPDATE")
	case "UPDATE", "DELETE":
		s.Effect = sqltree.Mutates
	case "TRUNCATE":
		s.Effect, r = sqltree.Mutates, r.skip(1)
	case "MERGE":
		s.Effect = mergeEffect(r)
	case "CREATE", "ALTER", "DROP", "EXPORT", "LOAD":
		r = object(s, r)
	case "GRANT", "REVOKE":
		_, r, _ = r.cut("ON")
		r.accept(qualifiers...)
		r = r.skip(1)
	default:
		return s
	}
	r.accept("INTO", "FROM")
	s.Target, _ = r.path()
	return s
}

func mergeEffect(r run) sqltree.Effect {
	for {
		_, action, found := r.cut("THEN")
		switch r = action; {
		case !found:
			return sqltree.Appends
		case !action.starts("INSERT"):
			return sqltree.Mutates
		}
	}
}

// qualifiers are the first words of the kinds of object that have two.
var qualifiers = []string{"MATERIALIZED", "SNAPSHOT", "EXTERNAL", "SEARCH", "VECTOR"}

// object notes what kind of thing a statement defines, and returns the tokens from its name on, if it has one.
func object(s *sqltree.SQL, r run) run {
	if r.accept("OR") {
		s.Mode, r = sqltree.OrReplace, r.skip(1)
	}
	s.Temporary = r.accept("TEMP", "TEMPORARY")
	r.accept("AGGREGATE")
	if r.starts(qualifiers...) || r.starts("TABLE") && r.at(1).Is("FUNCTION") {
		s.Object, r = r.at(0).Text+" ", r.skip(1)
	}
	s.Object, r = strings.ToUpper(s.Object+r.at(0).Text), r.skip(1)
	switch {
	case s.Verb == "LOAD":
		r = r.skip(1) // INTO or OVERWRITE
		if s.Temporary = r.starts("TEMP", "TEMPORARY") && r.at(1).Is("TABLE"); s.Temporary {
			r = r.skip(2)
		}
	case s.Object == "ROW" || s.Object == "ALL": // access policies
		_, r, _ = r.cut("ON")
	case s.Object == "DATA":
		return r.first(0)
	case r.accept("IF"):
		if r.accept("NOT") && s.Mode != sqltree.OrReplace {
			s.Mode = sqltree.IfNotExists
		}
		r.accept("EXISTS")
	}
	if s.Verb == "CREATE" && s.Object == "TABLE" {
		_, query, _ := r.cut("AS")
		s.Query = query.fragment()
	}
	return r
}
