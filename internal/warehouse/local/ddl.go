package local

import (
	"cmp"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local/store"
)

// define runs DDL.
func (st *statement) define(tree sqltree.Statement) error {
	var name catalog.Name
	var run func() error
	switch n := tree.(type) {
	case *sqltree.CreateDataset:
		name, run = n.Name, func() error { return st.createDataset(n) }
	case *sqltree.CreateTable:
		name, run = n.Name, func() error { return st.createTable(n) }
	case *sqltree.CreateRoutine:
		name, run = n.Routine.Name, func() error { return st.createRoutine(n) }
	case *sqltree.Alter:
		name, run = n.Name, func() error { return ignoreMissing(n.IfExists, st.alter(n)) }
	case *sqltree.Drop:
		name, run = n.Name, func() error { return ignoreMissing(n.IfExists, st.drop(n)) }
	}
	if _, alters := tree.(*sqltree.Alter); st.transaction != nil && (name.Dataset != "" || alters) {
		return invalid("DDL statements are not supported in a transaction, " +
			"except for those creating or dropping temporary tables or temporary functions")
	}
	return run()
}

func ignoreMissing(ignore bool, err error) error {
	if ignore && warehouse.Is(err, warehouse.NotFound) {
		return nil
	}
	return err
}

// mayCreate applies OR REPLACE and IF NOT EXISTS.
func mayCreate(mode sqltree.CreateMode, exists bool, what string, name catalog.Name) (bool, error) {
	if exists && mode == sqltree.MustBeNew {
		return false, alreadyExists(what, name)
	}
	return !exists || mode == sqltree.OrReplace, nil
}

func alreadyExists(what string, name catalog.Name) error {
	if name.Dataset == "" {
		return warehouse.Errorf(warehouse.Duplicate, "Already Exists: %s %s", what, name.Object)
	}
	return warehouse.Errorf(warehouse.Duplicate, "Already Exists: %s %s", what, name.Legacy())
}

func (st *statement) createDataset(n *sqltree.CreateDataset) error {
	if n.Mode == sqltree.OrReplace {
		return invalid("CREATE OR REPLACE SCHEMA is not supported")
	}
	if err := checkDatasetName(n.Name); err != nil {
		return err
	}
	old, err := st.store.Dataset(st.ctx, n.Name)
	if err != nil {
		return err
	}
	if ok, err := mayCreate(n.Mode, old != nil, "Dataset", n.Name); !ok {
		return err
	}
	dataset := &catalog.Dataset{
		Name: n.Name, Location: cmp.Or(st.location, defaultLocation), Created: st.store.Now.UTC(),
	}
	if err := st.applyOptions(n.Options, datasetOptions(dataset)); err != nil {
		return err
	}
	return st.store.PutDataset(st.ctx, dataset)
}

func (st *statement) createRoutine(n *sqltree.CreateRoutine) error {
	routine := n.Routine
	if routine.Name.Dataset != "" {
		if _, err := st.dataset(st.ctx, routine.Name.Parent()); err != nil {
			return err
		}
	}
	old, err := st.store.Routine(st.ctx, routine.Name)
	if err != nil {
		return err
	}
	if ok, err := mayCreate(n.Mode, old != nil, "Routine", routine.Name); !ok {
		return err
	}
	routine.Created = st.store.Now.UTC()
	return st.store.PutRoutine(st.ctx, &routine)
}

func (st *statement) drop(n *sqltree.Drop) error {
	switch {
	case n.Object == sqltree.SchemaObject:
		return st.dropDataset(n)
	case n.Object.IsRoutine():
		routine, err := st.Routine(n.Name)
		if err != nil {
			return err
		}
		if string(routine.Kind) != string(n.Object) {
			return invalid("Cannot drop %s with DROP %s: it is a %s", n.Name, n.Object, routine.Kind)
		}
		return st.store.DropRoutine(st.ctx, n.Name)
	}
	table, err := st.tableOfKind(n.Name, n.Object, "drop")
	if err != nil {
		return err
	}
	return st.store.DropTable(st.ctx, table)
}

func (st *statement) dropDataset(n *sqltree.Drop) error {
	if _, err := st.dataset(st.ctx, n.Name); err != nil {
		return err
	}
	tables, err := st.store.Tables(st.ctx, n.Name)
	if err != nil {
		return err
	}
	routines, err := st.store.Routines(st.ctx, n.Name)
	if err != nil {
		return err
	}
	if len(tables)+len(routines) > 0 && !n.Cascade {
		return warehouse.Errorf(warehouse.ResourceInUse,
			"Dataset %s is still in use: drop what is in it, or add CASCADE", n.Name.Legacy())
	}
	return st.store.DropDataset(st.ctx, n.Name)
}

func objectKind(kind catalog.Kind) sqltree.ObjectKind { return sqltree.ObjectKind(kind.Keyword()) }

func (st *statement) tableOfKind(name catalog.Name, want sqltree.ObjectKind, verb string) (*store.Table, error) {
	table, err := st.table(st.ctx, name)
	if err == nil && objectKind(table.Kind) != want {
		err = invalid("Cannot %s %s which has type %s. A %s was expected",
			verb, name.Legacy(), objectKind(table.Kind), want)
	}
	return table, err
}
