package server

import (
	"errors"
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/googlesql"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
)

var routineTypes = map[catalog.RoutineKind]string{
	catalog.Function: "SCALAR_FUNCTION", catalog.TableFunction: "TABLE_VALUED_FUNCTION", catalog.Procedure: "PROCEDURE",
}

func (s *Server) listRoutines(r request) (*bq.ListRoutinesResponse, error) {
	_, all, err := s.warehouse.Objects(r.Context(), r.name())
	if err != nil {
		return nil, err
	}
	if filter := r.URL.Query().Get("filter"); filter != "" {
		all = slices.DeleteFunc(all, func(routine *catalog.Routine) bool {
			return filter != "routineType:"+routineTypes[routine.Kind]
		})
	}
	routines, next, err := page(r, all)
	if err != nil {
		return nil, err
	}
	list := &bq.ListRoutinesResponse{NextPageToken: next}
	for _, routine := range routines {
		wire, err := wireRoutine(routine)
		if err != nil {
			return nil, err
		}
		list.Routines = append(list.Routines, wire)
	}
	return list, nil
}

func (s *Server) routine(r request, name catalog.Name) (*catalog.Routine, error) {
	_, all, err := s.warehouse.Objects(r.Context(), name.Parent())
	if i := slices.IndexFunc(all, func(routine *catalog.Routine) bool { return routine.Name == name }); i >= 0 {
		return all[i], nil
	}
	if err == nil {
		err = warehouse.Errorf(warehouse.NotFound, "Not found: Routine %s", name.Legacy())
	}
	return nil, err
}

func (s *Server) getRoutine(r request) (*bq.Routine, error) {
	routine, err := s.routine(r, r.name())
	if err != nil {
		return nil, err
	}
	return wireRoutine(routine)
}

func (s *Server) deleteRoutine(r request) (*nothing, error) {
	routine, err := s.routine(r, r.name())
	if err != nil {
		return nil, err
	}
	return nil, s.exec(r, "DROP "+string(routine.Kind)+" "+routine.Name.SQL(), nil)
}

// putRoutine is routines.insert, or routines.update if the path names the routine.
func (s *Server) putRoutine(r request) (*bq.Routine, error) {
	wire, err := decode[bq.Routine](r.Body)
	if err != nil {
		return nil, err
	}
	name, verb := r.name(), "CREATE"
	switch {
	case name.Object != "":
		old, err := s.getRoutine(r)
		if err == nil {
			err = r.precondition(old.Etag)
		}
		verb = "CREATE OR REPLACE"
		if err != nil {
			return nil, err
		}
	case wire.RoutineReference == nil:
		return nil, invalid("Required parameter is missing: routineReference")
	default:
		name.Object = wire.RoutineReference.RoutineId
	}
	sql, err := routineDDL(verb, name, wire)
	if err == nil {
		err = s.exec(r, sql, nil)
	}
	if err != nil {
		return nil, err
	}
	routine, err := s.routine(r, name)
	if err != nil {
		return nil, err
	}
	return wireRoutine(routine)
}

// wireRoutine describes a routine by the statement that created it.
func wireRoutine(routine *catalog.Routine) (*bq.Routine, error) {
	parsed, err := googlesql.ParseRoutine(routine)
	syntax, syntaxErr := googlesql.ParseSyntax(routine.SQL)
	if err := errors.Join(err, syntaxErr); err != nil {
		return nil, err
	}
	name, created := routine.Name, routine.Created.UnixMilli()
	wire := &bq.Routine{
		RoutineReference: &bq.RoutineReference{
			ProjectId: name.Project, DatasetId: name.Dataset, RoutineId: name.Object,
		},
		RoutineType: routineTypes[routine.Kind], CreationTime: created, LastModifiedTime: created,
		Etag:     digest(routine),
		Language: "SQL", DefinitionBody: parsed.Body.Text, ReturnType: declaredType(parsed.Returns),
		ReturnTableType: declaredTable(parsed.Columns),
	}
	if parsed.Language != "" {
		wire.Language, wire.DefinitionBody = "JAVASCRIPT", parsed.Code
	}
	if steps := parsed.Steps; len(steps) > 0 {
		wire.DefinitionBody = routine.SQL[steps[0].Span().Start:steps[len(steps)-1].Span().End]
	}
	for _, option := range syntax.At(0).Child("OptionsList").List() {
		if text := option.Child("StringLiteral"); text != nil && strings.EqualFold(option.At(0).Text, "description") {
			wire.Description = text.Detail
		}
	}
	for _, p := range parsed.Params {
		wire.Arguments = append(wire.Arguments, wireArgument(p, routine.Kind))
	}
	return wire, nil
}

func wireArgument(p sqltree.Param, of catalog.RoutineKind) *bq.Argument {
	argument := &bq.Argument{Name: p.Name, DataType: declaredType(p.Type), TableType: declaredTable(p.Columns)}
	switch {
	case argument.TableType != nil:
		argument.ArgumentKind = "FIXED_TABLE"
	case p.Table:
		argument.ArgumentKind = "ANY_TABLE"
	case argument.DataType == nil:
		argument.ArgumentKind = "ANY_TYPE"
	}
	if of == catalog.Procedure && p.In {
		argument.Mode = "IN"
	}
	if p.Out {
		argument.Mode += "OUT"
	}
	return argument
}

func declaredTable(columns []sqltree.Param) *bq.StandardSqlTableType {
	if len(columns) == 0 {
		return nil
	}
	table := &bq.StandardSqlTableType{}
	for _, c := range columns {
		table.Columns = append(table.Columns, &bq.StandardSqlField{Name: c.Name, Type: declaredType(c.Type)})
	}
	return table
}

func declaredType(text sqltree.Fragment) *bq.StandardSqlDataType {
	if !text.Given() {
		return nil
	}
	field, _ := googlesql.Type(text) // it was resolved when the routine was created
	return wireType(field.Type)
}

func wireType(t schema.Type) *bq.StandardSqlDataType {
	wire := &bq.StandardSqlDataType{TypeKind: string(t.Kind)}
	switch t.Kind {
	case schema.Array:
		wire.ArrayElementType = wireType(*t.Elem)
	case schema.Range:
		wire.RangeElementType = wireType(*t.Elem)
	case schema.Struct:
		wire.StructType = &bq.StandardSqlStructType{}
		for _, f := range t.Fields {
			wire.StructType.Fields = append(wire.StructType.Fields,
				&bq.StandardSqlField{Name: f.Name, Type: wireType(f.Type)})
		}
	}
	return wire
}
