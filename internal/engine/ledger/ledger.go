// Package ledger keeps, in the warehouse, one small table for each table that Tidemark updates. Its only row
// holds a turn, which every write transaction claims, and a record of what the table was built from.
//
// Appends never conflict in BigQuery, so isolation alone lets two runners add the same rows. Updates of one
// table do conflict, which is why the turn works, and why no two targets share a ledger.
package ledger

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// FormatVersion is the version of the table's layout and of the records in it.
const FormatVersion = 1

// DefaultDataset holds ledgers and snapshots, unless stateDataset names another.
const DefaultDataset = "tidemark"

// Ledger is one runner's view of a ledger table.
type Ledger struct {
	Name catalog.Name
	// Record is JSON whose meaning is its writer's. It is empty until one is written.
	Record string

	turn   int64
	exists bool
}

// For returns the ledger of a table, not yet read.
func For(target catalog.Name, stateDataset string) *Ledger {
	return &Ledger{Name: Beside(target, stateDataset, "ledger")}
}

// Beside names a table of the state dataset that serves one target in some role.
func Beside(target catalog.Name, stateDataset, role string) catalog.Name {
	object := role + "__" + target.Dataset + "__" + target.Object
	if strings.Contains(target.Dataset+"_", "__") { // else a__b.c would be taken for a.b__c
		object += fmt.Sprintf("__%.4x", sha256.Sum256([]byte(target.Dataset)))
	}
	return catalog.Name{Project: target.Project, Dataset: stateDataset, Object: object}
}

// Read takes the turn and the record as they are now. A ledger that does not exist has neither.
func (l *Ledger) Read(ctx context.Context, w warehouse.Warehouse) error {
	*l = Ledger{Name: l.Name}
	if _, err := w.Table(ctx, l.Name); warehouse.Is(err, warehouse.NotFound) {
		return nil // and no failed job appears in the project's history
	} else if err != nil {
		return err
	}
	result, err := warehouse.Query(ctx, w, warehouse.Job{SQL: "SELECT version, turn, record FROM " + l.Name.SQL()})
	if err != nil {
		return err
	}
	if len(result.Rows) != 1 {
		return fmt.Errorf("the ledger %s has %d rows, where it should have one: drop it, and it will be made anew", l.Name, len(result.Rows))
	}
	row := result.Rows[0]
	if row[0] != value.Int(FormatVersion) {
		return fmt.Errorf("the ledger %s has format version %s, and this Tidemark reads version %d: use the newer Tidemark that wrote it",
			l.Name, value.Text(row[0]), FormatVersion)
	}
	turn, _ := row[1].(value.Int)
	record, _ := row[2].(value.String)
	l.turn, l.Record, l.exists = int64(turn), string(record), true
	return nil
}

// ErrElsewhere says that the state dataset is not in the location of the target. No job can use both.
var ErrElsewhere = errors.New("set stateDataset in tidemark.yaml to a dataset for this location")

// Create makes the ledger and its dataset, if Read did not find it. If another runner has made it and claimed
// its first turn meanwhile, this one's claim will fail, as it should.
func (l *Ledger) Create(ctx context.Context, w warehouse.Warehouse, location string) error {
	if l.exists {
		return nil
	}
	sql := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s AS\nSELECT %d AS version, 0 AS turn, '' AS holder, '' AS record", l.Name.SQL(), FormatVersion)
	switch dataset, err := w.Dataset(ctx, l.Name.Parent()); {
	case warehouse.Is(err, warehouse.NotFound):
		sql = warehouse.CreateDataset(l.Name.Parent(), location) + ";\n" + sql
	case err != nil:
		return err
	case !strings.EqualFold(dataset.Location, location):
		return fmt.Errorf("%s is in %s, and the table in %s: %w", dataset.Name, dataset.Location, location, ErrElsewhere)
	}
	_, err := w.Run(ctx, warehouse.Job{SQL: sql})
	l.exists = err == nil
	return err
}

const overtaken = "Another runner has written to the table since this run was planned"

// Claim returns the statements that must start a write transaction. They fail if another runner has
// committed since Read, and otherwise store the Record. The job needs Params. One script may claim often.
func (l *Ledger) Claim() string {
	return "UPDATE " + l.Name.SQL() + "\n" +
		"SET turn = @tidemark_turn + 1, holder = @@script.job_id, record = @tidemark_record\n" +
		"WHERE turn = @tidemark_turn OR turn = @tidemark_turn + 1 AND holder = @@script.job_id;\n" +
		"ASSERT @@row_count = 1 AS '" + overtaken + "'"
}

// Params are the query parameters of a job that holds a Claim.
func (l *Ledger) Params() []warehouse.Param {
	return []warehouse.Param{
		{Name: "tidemark_turn", Type: schema.Int64.Type(), Value: value.Int(l.turn)},
		{Name: "tidemark_record", Type: schema.String.Type(), Value: value.String(l.Record)},
	}
}

// Claimed notes that a Claim has been committed, so that this runner can make another.
func (l *Ledger) Claimed() { l.turn++ }

// Amend stores the Record without taking a turn. It does nothing if another runner has taken one since.
func (l *Ledger) Amend(ctx context.Context, w warehouse.Warehouse) error {
	_, err := w.Run(ctx, warehouse.Job{SQL: "UPDATE " + l.Name.SQL() + " SET record = @tidemark_record WHERE turn = @tidemark_turn", Params: l.Params()})
	return err
}

// Overtaken reports whether a job failed because another runner had the turn, or took it. Its
// transaction was rolled back. BigQuery tells its conflicts from other errors by their text alone.
func Overtaken(err error) bool {
	e, ok := errors.AsType[*warehouse.Error](err)
	return ok && (strings.Contains(e.Message, overtaken) || strings.Contains(e.Message, "due to concurrent update"))
}

// Wait returns once no transaction holds the turn: plain DML queues behind one.
func (l *Ledger) Wait(ctx context.Context, w warehouse.Warehouse) error {
	_, err := w.Run(ctx, warehouse.Job{SQL: "UPDATE " + l.Name.SQL() + " SET holder = holder WHERE TRUE"})
	if Overtaken(err) {
		return nil
	}
	return err
}
