package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/project/settings"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/local"
	"tidemark/internal/warehouse/parameter"
)

// access says what a command needs of its warehouse.
type access struct {
	writes bool // if not, a missing local file is not created
	chosen bool // there is no default, lest a scheduled job succeed against nothing
}

// connection is an open warehouse.
type connection struct {
	warehouse.Warehouse

	kind   string
	label  string // names it to the user
	remark string // qualifies its byte counts
	params []warehouse.Param

	project, dataset string // of names in SQL that have none
}

// use opens the warehouse, calls do, and closes it.
func (w *warehouseFlags) use(cmd *cobra.Command, s site, need access, do func(*connection) error) error {
	kind, why, err := w.choose(s)
	switch {
	case err != nil:
		return err
	case kind == "" && need.chosen:
		return usageErrorf("say where to run: --warehouse local runs on this machine, and --warehouse bigquery in Google Cloud\n"+
			"%s, or warehouse in %s, says so for every command", warehouseVariable, settings.TidemarkFile)
	}
	var c *connection
	if kind == bigQuery {
		c, err = w.openBigQuery(cmd.Context(), s)
	} else {
		c, err = w.openLocal(cmd, s, need)
	}
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		d.Note("why", "%s chose this warehouse.", why)
	}
	if err != nil {
		return err
	}
	if err = w.prepare(cmd.Context(), c); err == nil {
		err = do(c)
	}
	return cmp.Or(err, c.Close())
}

// prepare applies --param and --max-bytes to a new connection.
func (w *warehouseFlags) prepare(ctx context.Context, c *connection) (err error) {
	c.params, err = parameter.Evaluate(ctx, c, w.params)
	if warehouse.Is(err, warehouse.InvalidQuery) {
		return usage(err)
	}
	if w.maxBytes != noLimit {
		c.Warehouse = warehouse.WithBudget(c.Warehouse, w.maxBytes)
	}
	return err
}

func (w *warehouseFlags) openLocal(cmd *cobra.Command, s site, need access) (*connection, error) {
	path := cmp.Or(w.db, s.database())
	label := "local warehouse " + path
	switch {
	case path == inMemory:
		label = "local warehouse in memory"
	case exists(path):
	case !need.writes:
		path, label = inMemory, label+", which does not exist yet"
	case w.db == "":
		if err := makeStateFolder(filepath.Dir(path)); err != nil {
			return nil, fmt.Errorf("cannot create the local warehouse: %w", err)
		}
	}
	opened, err := local.Open(cmd.Context(), local.Options{
		Path: path, Project: cmp.Or(w.project, s.dataform.DefaultProject), Dataset: w.dataset,
		Location: cmp.Or(w.location, s.dataform.DefaultLocation), Now: w.now,
	})
	if err != nil {
		return nil, err
	}
	return &connection{
		Warehouse: opened, kind: localWarehouse, label: diag.Printable(label), remark: " (a model of BigQuery's billing)",
		project: cmp.Or(w.project, s.dataform.DefaultProject, local.DefaultProject), dataset: w.dataset,
	}, nil
}

// makeStateFolder makes a folder that Git ignores, so that an unmodified project stays so.
func makeStateFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o644)
}
