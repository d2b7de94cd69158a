package googlesql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/sqltree"
)

const (
	informationSchema = "INFORMATION_SCHEMA."
	sessionDataset    = "_SESSION"
)

// Catalog finds what SQL refers to. Its methods must not call back into this package.
type Catalog interface {
	// Table describes a table, view or wildcard. The object of a system view is such as "INFORMATION_SCHEMA.TABLES".
	Table(name catalog.Name) (*catalog.Table, error)
	Routine(name catalog.Name) (*catalog.Routine, error)
	HasTemporaryTable(name string) bool
	HasTemporaryFunction(name string) bool
}

// Scope is what the names in SQL mean at one point of a script.
type Scope struct {
	Catalog          Catalog
	Project, Dataset string // the defaults; Dataset may be empty
	// Variables gives the types of variables and parameters, by the names of sqltree.Variable.
	Variables map[string]schema.Type
	// LocalZone is set while @@time_zone is not UTC.
	LocalZone bool
}

// Statement analyzes the text of a sqltree.SQL step.
func (s Scope) Statement(sql sqltree.Fragment) (sqltree.Statement, error) {
	return withEngine(func() sqltree.Statement { return s.newUnit().statement(sql) })
}

// Expression analyzes an expression, and coerces it to a type unless that is the zero Type.
func (s Scope) Expression(sql sqltree.Fragment, want schema.Type) (sqltree.Expr, error) {
	return withEngine(func() sqltree.Expr { return s.newUnit().expression(sql, want) })
}

// Type analyzes the name of a type. The result has a Type and its Limits.
func Type(name sqltree.Fragment) (schema.Field, error) {
	return withEngine(func() schema.Field { return declaredType(name) })
}

// TableName resolves the path of a table that exists.
func (s Scope) TableName(path []string) (catalog.Name, error) {
	return s.resolve(path, "Table", s.Catalog.HasTemporaryTable)
}

// RoutineName resolves the path of a function or procedure that exists.
func (s Scope) RoutineName(path []string) (catalog.Name, error) {
	return s.resolve(path, "Routine", s.Catalog.HasTemporaryFunction)
}

func (s Scope) resolve(path []string, what string, temporary func(string) bool) (catalog.Name, error) {
	text, view := strings.Join(path, "."), ""
	if at := strings.Index("."+text, "."+informationSchema); at >= 0 {
		text, view = text[:at]+"view", text[at:]
	}
	name, err := catalog.ParseName(text)
	if err != nil {
		return name, err
	}
	if view != "" {
		name.Object = view
	}
	if name.Project == "" &&
		(strings.EqualFold(name.Dataset, sessionDataset) || name.Dataset == "" && temporary(name.Object)) {
		return catalog.Name{Object: name.Object}, nil
	}
	if name.Project == "" {
		name.Project = s.Project
	}
	if name.Dataset == "" {
		name.Dataset = s.Dataset
	}
	if name.Dataset == "" && view == "" {
		return name, fmt.Errorf("%s %q must be qualified with a dataset (e.g. dataset.%s)",
			what, text, strings.ToLower(what))
	}
	return name, nil
}

// newName resolves the path of an object that is being created.
func (s Scope) newName(path []string, what string, temporary bool) (catalog.Name, error) {
	name, err := s.resolve(path, what, func(string) bool { return temporary })
	if err == nil && temporary && name.Dataset != "" {
		err = errors.New("Temporary tables and functions may not be qualified with a dataset")
	}
	return name, err
}

// DatasetName resolves [project.]dataset.
func (s Scope) DatasetName(path []string) (catalog.Name, error) {
	name, err := s.newName(append(slices.Clip(path), "table"), "Dataset", false)
	return name.Parent(), err
}
