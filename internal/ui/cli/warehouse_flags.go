package cli

import (
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/project/settings"
	"tidemark/internal/warehouse/parameter"
)

// The warehouses, and the places that say which one is meant.
const (
	localWarehouse = "local"
	bigQuery       = "bigquery"

	warehouseVariable = "TIDEMARK_WAREHOUSE"
	stateFolder       = ".tidemark"
	defaultDatabase   = "warehouse.duckdb"
	inMemory          = ":memory:"
)

// warehouseFlags are the flags of every command that uses a warehouse.
type warehouseFlags struct {
	kind, db                   string
	project, dataset, location string
	credentials, endpoint      string
	impersonate                []string
	noAuth                     bool
	jobPrefix                  string
	maxBytes                   int64
	params                     []parameter.Given

	now func() time.Time
}

func (a *app) warehouseFlags(cmd *cobra.Command) *warehouseFlags {
	w := &warehouseFlags{now: a.now, maxBytes: noLimit}
	f := cmd.Flags()
	f.Var(choice(&w.kind, localWarehouse, bigQuery), "warehouse", "where SQL runs")
	f.StringVar(&w.db, "db", "", "the local warehouse's file, or :memory: (default .tidemark/warehouse.duckdb in the project)")
	f.StringVar(&w.project, "project", "", "where jobs run and are billed, and the project of names in SQL that have none")
	f.StringVar(&w.dataset, "dataset", "", "the dataset of names in SQL that have none")
	f.StringVar(&w.location, "location", "", "where jobs run, such as US or asia-northeast1")
	f.StringVar(&w.credentials, "credentials", "", "Dataform's credentials file for BigQuery, relative to the project")
	f.StringSliceVar(&w.impersonate, "impersonate-service-account", nil, "act in BigQuery as this service `account`; any before it, with commas, are delegates")
	f.StringVar(&w.endpoint, "endpoint", "", "another BigQuery endpoint, as http://HOST:PORT")
	f.BoolVar(&w.noAuth, "no-auth", false, "do not look for credentials for --endpoint")
	return w
}

// withQueries adds the flags of commands that run the user's SQL.
func (w *warehouseFlags) withQueries(cmd *cobra.Command) *warehouseFlags {
	cmd.Flags().Var(parsed("NAME:TYPE:VALUE", appendTo(&w.params), parameter.Parse), "param", "a query parameter; may be repeated")
	cmd.Flags().Var(parsed("size", storeIn(&w.maxBytes), parseSize), "max-bytes", "the most that the whole command may bill, such as 50GiB")
	return w
}

// choose returns the warehouse that is meant, if any is, and what says so.
func (w *warehouseFlags) choose(s site) (kind, why string, err error) {
	variable := os.Getenv(warehouseVariable)
	switch {
	case w.endpoint != "" && (w.kind == localWarehouse || w.db != ""), w.db != "" && w.kind == bigQuery:
		return "", "", usageErrorf("--db is for the local warehouse, and --endpoint for BigQuery")
	case w.noAuth && w.endpoint == "":
		return "", "", usageErrorf("--no-auth needs --endpoint")
	case len(w.impersonate) > 0 && (w.noAuth || w.kind == localWarehouse || w.db != ""):
		return "", "", usageErrorf("--impersonate-service-account is for BigQuery, and needs credentials")
	case w.kind != "":
		return w.kind, "--warehouse", nil
	case w.db != "":
		return localWarehouse, "--db", nil
	case w.endpoint != "":
		return bigQuery, "--endpoint", nil
	case len(w.impersonate) > 0:
		return bigQuery, "--impersonate-service-account", nil
	case variable != "":
		if err := choice(&kind, localWarehouse, bigQuery).Set(variable); err != nil {
			return "", "", usageErrorf("%s is %q: %w", warehouseVariable, variable, err)
		}
		return kind, warehouseVariable, nil
	case s.tidemark.Warehouse != "":
		return s.tidemark.Warehouse, settings.TidemarkFile, nil
	case w.credentials != "":
		return bigQuery, "--credentials", nil
	case exists(filepath.Join(s.dir, dataformCredentials)):
		return bigQuery, "The file " + dataformCredentials, nil
	case exists(s.database()):
		return localWarehouse, "its file", nil
	}
	return "", "", nil
}
