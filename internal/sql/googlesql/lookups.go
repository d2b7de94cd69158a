package googlesql

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	gs "github.com/goccy/go-googlesql"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/sqltree"
)

// lookups answers the analyzer's questions about tables and routines, and remembers the answers
// for the conversion of its output. The analyzer asks once for each reference.
type lookups struct {
	gs.CatalogCallbackDefaults
	unit     *unit
	tables   []foundTable
	calls    []*callSite
	asked    int // how many of calls this run of the analyzer has reached
	failures []*Error

	runAgain               bool // this run has learnt something, so its failure is not final
	needsWatcher, watching bool
}

// foundTable is a table, a view with its query, or a table that was passed to a table function.
type foundTable struct {
	handle   *gs.SimpleTable
	table    *catalog.Table
	view     *sqltree.Query
	argument *sqltree.CTE
}

// release breaks the cycle between the analyzer's registry of callbacks and its handles.
func (l *lookups) release() { l.unit, l.tables, l.calls = nil, nil, nil }

// answer runs a look-up on behalf of the analyzer, which must not see a panic.
func answer[T any](l *lookups, find func() T) (found T, err error) {
	if failure := catch(func() { found = find() }); failure != nil {
		return found, l.refuse(failure)
	}
	return found, nil
}

func (l *lookups) refuse(failure *Error) error {
	l.failures = append(l.failures, failure)
	return failure
}

// cause returns the failed look-up behind an error of the analyzer, if there is one. Not every failure is
// fatal: when a.f(x) is not found, the analyzer tries it as the chained call f(a, x).
func (l *lookups) cause(err error) *Error {
	for i, failure := range slices.Backward(l.failures) {
		if !strings.Contains(err.Error(), failure.Message) {
			continue
		}
		if name, ok := strings.CutPrefix(failure.Message, functionNotFound); ok && i > 0 {
			name, _, _ = strings.Cut(name, ";")
			if strings.Contains(l.failures[i-1].Message, "."+name) {
				return l.failures[i-1]
			}
		}
		return failure
	}
	return nil
}

// restart prepares for another run of the analyzer.
func (l *lookups) restart() { l.asked, l.tables, l.failures, l.runAgain = 0, nil, nil, false }

const functionNotFound = "Function not found: "

// lookedUp returns what a look-up of path found.
func lookedUp[T any](u *unit, path []string) func(T, error) T {
	return func(found T, err error) T {
		if err != nil {
			panic(&Error{Message: err.Error(), Offset: u.text.find(path).Start, Cause: err})
		}
		return found
	}
}

func (*lookups) FullName() (string, error) { return "warehouse", nil }

func (l *lookups) FindTable(path []string, _ *gs.FindOptions) (gs.TableNode, error) {
	return answer(l, func() gs.TableNode {
		found := l.findTable(path)
		name := strings.Join(path, ".")
		found.handle = must(gs.NewSimpleTable(name, int64(len(l.tables)+1)))
		add := func(f schema.Field, pseudo bool) {
			writable := !pseudo || f.Name == partition.IngestionTime
			check(found.handle.AddColumn2(must(gs.NewSimpleColumn(name, f.Name, engineType(f.Type), pseudo, writable)),
				false))
		}
		for _, f := range found.fields() {
			add(f, false)
		}
		for _, f := range pseudocolumns(found.table) {
			add(f, true)
		}
		l.tables = append(l.tables, found)
		return found.handle
	})
}

func (l *lookups) findTable(path []string) foundTable {
	u := l.unit
	if cte := u.relations[strings.ToLower(strings.Join(path, "."))]; cte != nil {
		return foundTable{argument: cte}
	}
	name := lookedUp[catalog.Name](u, path)(u.scope.TableName(path))
	table := lookedUp[*catalog.Table](u, path)(u.scope.Catalog.Table(name))
	if !table.Kind.IsView() {
		return foundTable{table: table}
	}
	found := foundTable{table: table}
	within("view "+name.String(), func() {
		found.view = u.inner(name.Project, u.text.find(path)).query(sqltree.Fragment{Text: table.Query})
	})
	return found
}

// within names the view or routine in whose text an error lies.
func within(what string, work func()) {
	if failure := catch(work); failure != nil {
		if !strings.Contains(failure.Message, "; in the ") {
			failure.Message += "; in the " + what
		}
		panic(failure)
	}
}

// fields lists the columns. A view has those that its query has today.
func (t foundTable) fields() schema.Schema {
	switch {
	case t.argument != nil:
		return fieldsOf(t.argument.Query.Columns())
	case t.view != nil:
		return t.view.Fields
	}
	return t.table.Schema
}

func fieldsOf(columns []*sqltree.Column) schema.Schema {
	return mapped(columns, func(c *sqltree.Column) schema.Field { return schema.Field{Name: c.Name, Type: c.Type} })
}

func pseudocolumns(table *catalog.Table) schema.Schema {
	if table == nil {
		return nil
	}
	var pseudo schema.Schema
	if table.Kind == catalog.Wildcard {
		pseudo = append(pseudo, schema.Field{Name: sqltree.TableSuffix, Type: schema.String.Type()})
	}
	if spec := table.Partitioning; spec != nil && spec.Column == partition.IngestionTime {
		pseudo = append(pseudo, schema.Field{Name: partition.IngestionTime, Type: schema.Timestamp.Type()})
		if spec.Unit == partition.Day {
			pseudo = append(pseudo, schema.Field{Name: sqltree.PartitionDate, Type: schema.Date.Type()})
		}
	}
	return pseudo
}

func (l *lookups) table(handle gs.TableNode) foundTable {
	return l.tables[must(handle.GetSerializationId())-1]
}

func (l *lookups) FindFunction(path []string, _ *gs.FindOptions) (*gs.Function, error) {
	return answer(l, func() *gs.Function { return l.callSite(path, catalog.Function).function(l.unit) })
}

func (l *lookups) FindTableValuedFunction(path []string, _ *gs.FindOptions) (*gs.TableValuedFunction, error) {
	return answer(l, func() *gs.TableValuedFunction {
		return l.callSite(path, catalog.TableFunction).tableFunction(l.unit)
	})
}

// callSite returns the next call of a routine. The analyzer meets the calls in the same order each time it runs.
func (l *lookups) callSite(path []string, kind catalog.RoutineKind) *callSite {
	u, written := l.unit, strings.Join(path, ".")
	if l.asked < len(l.calls) && l.calls[l.asked].written == written {
		l.asked++
		return l.calls[l.asked-1]
	}
	at := u.text.find(path)
	if onlyInBigQuery(written) && !u.scope.Catalog.HasTemporaryFunction(written) {
		panic(unsupported(at.Start, "the function %s", strings.ToUpper(written)))
	}
	var routine *catalog.Routine
	name, err := u.scope.RoutineName(path)
	if err == nil {
		routine, err = u.scope.Catalog.Routine(name)
	}
	if err != nil || routine.Kind != kind {
		message := functionNotFound + written
		if kind == catalog.TableFunction {
			message = "Table-valued function not found: " + written
		} else if near := must(builtins().SuggestFunction(written)); near != "" {
			message += "; Did you mean " + near + "?"
		}
		panic(invalid(at.Start, "%s", message))
	}
	site := &callSite{name: name, written: written, group: routineGroup + strconv.Itoa(len(l.calls)), at: at}
	within("function "+name.String(), func() { site.Routine = parseRoutine(sqltree.Fragment{Text: routine.SQL}) })
	l.calls, l.asked = append(l.calls, site), len(l.calls)+1
	return site
}

// The analyzer would take an empty answer for a real one, so what no catalog of ours has must be an error.

func (l *lookups) FindType(path []string, _ *gs.FindOptions) (gs.Googlesql_TypeNode, error) {
	return nil, l.refuse(invalid(l.unit.text.find(path).Start, "Type not found: %s", strings.Join(path, ".")))
}

func (l *lookups) FindModel([]string, *gs.FindOptions) (gs.ModelNode, error) {
	return nil, l.lacks("models")
}

func (l *lookups) FindConnection([]string, *gs.FindOptions) (gs.ConnectionNode, error) {
	return nil, l.lacks("connections")
}

func (l *lookups) FindProcedure([]string, *gs.FindOptions) (*gs.Procedure, error) {
	return nil, l.lacks("a procedure in this place")
}

func (l *lookups) FindSequence([]string, *gs.FindOptions) (gs.SequenceNode, error) {
	return nil, l.lacks("sequences")
}

func (l *lookups) FindPropertyGraph2([]string, *gs.FindOptions) (gs.PropertyGraphNode, error) {
	return nil, l.lacks("property graphs")
}

func (*lookups) FindConversion(_, _ gs.Googlesql_TypeNode, _ *gs.FindConversionOptions, _ *gs.Conversion) error {
	return errors.New("no such conversion")
}

func (l *lookups) lacks(feature string) error {
	return l.refuse(unsupported(l.unit.here.Start, "%s", feature))
}
