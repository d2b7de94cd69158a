package local

import (
	"cmp"
	"context"
	"os"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local/datafile"
	"tidemark/internal/warehouse/local/dialect"
	"tidemark/internal/warehouse/local/store"
)

// Load implements warehouse.Warehouse.
func (w *Warehouse) Load(ctx context.Context, load warehouse.Load) (count int64, err error) {
	if _, err := w.store(ctx, true); err != nil {
		return 0, err
	}
	if err := os.MkdirAll(w.scratch, 0o700); err != nil {
		return 0, err
	}
	folder, err := os.MkdirTemp(w.scratch, "load")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(folder) }() // Close tries again
	h := w.newHistory(Job{})
	h.job.Type = "LOAD"
	defer func() { w.record(ctx, h, false, err) }()
	// Like INSERT, an append claims nothing.
	err = w.inSession(ctx, load.Table, false, func(s *session, name catalog.Name) (err error) {
		load.Table = name
		count, err = (&loader{statement: s.newStatement(ctx, nil), Load: load}).run(folder)
		h.job.Destination, h.job.Location = name, s.location
		return err
	})
	if err != nil {
		return 0, err
	}
	if load.Progress != nil {
		load.Progress(1)
	}
	return count, nil
}

// loader is one attempt at a load.
type loader struct {
	*statement
	warehouse.Load
	file *datafile.File
	done float64 // the share of the work that earlier passes over the file stand for
}

func (l *loader) run(folder string) (count int64, err error) {
	if l.file, err = datafile.Open(l.ctx, l.Path, datafile.Workspace{DB: l.store, Folder: folder}); err != nil {
		return 0, err
	}
	table, err := l.findOrClaim()
	if err != nil {
		return 0, err
	}
	if table == nil {
		if table, err = l.create(); err != nil {
			return 0, err
		}
	}
	columns, err := l.columnsOf(table)
	if err != nil {
		return 0, err
	}
	l.reportUntil(stagedShare)
	rows, err := l.file.Stage(l.ctx, columns, l.sql.Callbacks)
	if err != nil || rows.Count == 0 {
		return 0, err
	}
	query, err := l.selectRows(table, columns, rows)
	if err != nil {
		return 0, err
	}
	write, err := l.insert(table, query, len(table.Schema), sqltree.Span{Start: warehouse.NoOffset})
	l.meter.record(write)
	return rows.Count, err
}

// The shares of a load's work that are done once its schema is inferred, and once its rows are staged.
const inferredShare, stagedShare = 0.2, 0.6

// reportUntil has the next pass over the file take the progress from where it is to a share.
func (l *loader) reportUntil(share float64) {
	if from := l.done; l.Progress != nil {
		l.file.Progress = func(done float64) { l.Progress(from + done*(share-from)) }
	}
	l.done = share
}

// findOrClaim returns the table. If there is none, it makes sure of the dataset, and that no one else creates either.
func (l *loader) findOrClaim() (*store.Table, error) {
	name := l.Load.Table
	table, err := l.store.Table(l.ctx, name)
	if table != nil || err != nil {
		return table, err
	}
	dataset, err := l.store.Dataset(l.ctx, name.Parent())
	if err != nil {
		return nil, err
	}
	l.store.Rollback(l.ctx) // the snapshot must be taken after the wait
	locks := &l.warehouse.locks
	if dataset == nil {
		err = locks.acquire(l.ctx, name.Parent(), l.session, nil)
	}
	if err := cmp.Or(err, locks.acquire(l.ctx, name, l.session, nil)); err != nil {
		return nil, err
	}
	if dataset == nil {
		l.location = l.warehouse.options.Location
		err = l.createDataset(&sqltree.CreateDataset{Name: name.Parent(), Mode: sqltree.IfNotExists})
		l.location = ""
	}
	if err != nil {
		return nil, err
	}
	return l.store.Table(l.ctx, name)
}

func (l *loader) create() (table *store.Table, err error) {
	columns := l.Schema
	if columns == nil {
		l.reportUntil(inferredShare)
		if columns, err = l.file.Infer(l.ctx); err != nil {
			return nil, err
		}
	}
	if err := l.checkColumns(columns); err != nil {
		return nil, err
	}
	spec, err := l.partitioning(columns)
	if err != nil {
		return nil, err
	}
	if err := l.createTable(&sqltree.CreateTable{Name: l.Load.Table, Kind: catalog.BaseTable, Schema: columns,
		Partitioning: spec}); err != nil {
		return nil, err
	}
	return l.store.Table(l.ctx, l.Load.Table)
}

// selectRows returns a query of all the table's columns. Those that the file lacks get their defaults.
func (l *loader) selectRows(table *store.Table, columns schema.Schema, rows datafile.Rows) (string, error) {
	items := make([]string, len(table.Schema))
	for i, f := range table.Schema {
		sql := dialect.Literal(nil, f.Type)
		switch at := columns.Index(f.Name); {
		case at >= 0 && rows.Values[at] != "":
			sql = rows.Values[at]
		case f.Default != "":
			e, err := l.scope.Expression(sqltree.Fragment{Text: f.Default}, f.Type)
			if err != nil {
				return "", refusal(err)
			}
			sql = l.sql.Expr(e)
		case f.Required:
			return "", warehouse.Errorf(warehouse.Invalid, "%s: column %s is REQUIRED, and the file does not have it",
				l.Path, f.Name)
		}
		items[i] = sql + " AS " + dialect.Field(i)
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + rows.From, nil
}
