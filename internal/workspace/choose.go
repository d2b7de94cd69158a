package workspace

import (
	"path/filepath"
	"strings"

	"tidemark/internal/project/credentials"
	"tidemark/internal/project/settings"
	"tidemark/internal/project/source"
	"tidemark/internal/warehouse/local"
	"tidemark/internal/warehouse/parameter"
)

// The warehouses, and the environment variable that may name one.
const (
	Local    = "local"
	BigQuery = "bigquery"

	WarehouseVariable = "TIDEMARK_WAREHOUSE"
)

// WarehouseOptions say which warehouse is meant, and how to use it. Any may be left out.
type WarehouseOptions struct {
	Kind                       string // Local or BigQuery
	Environment                string // the value of WarehouseVariable
	Project, Dataset, Location string
	MaxBytes                   *int64 // the most that may be billed
	Params                     []parameter.Given

	DB string // the local warehouse's file

	Credentials, Endpoint, JobPrefix string
	Impersonate                      []string
	NoAuth                           bool
}

// DefaultToLocal overrules the environment and the project's files, so that a test bills nothing unless it is told to.
func (o *WarehouseOptions) DefaultToLocal() {
	if o.Kind == "" && o.Endpoint == "" {
		o.Kind = Local
	}
}

// DefaultToMemory is DefaultToLocal for the tests that need no stored tables.
func (o *WarehouseOptions) DefaultToMemory() {
	if o.Kind == "" && o.Endpoint == "" && o.DB == "" {
		o.DB = local.InMemory
	}
}

// choose returns the warehouse that is meant, if any is, and what says so.
func (p *Project) choose() (kind, why string, err error) {
	switch o := p.options.Warehouse; {
	case o.Endpoint != "" && (o.Kind == Local || o.DB != ""), o.DB != "" && o.Kind == BigQuery:
		return "", "", Misusef("--db is for the local warehouse, and --endpoint for BigQuery")
	case o.NoAuth && o.Endpoint == "":
		return "", "", Misusef("--no-auth needs --endpoint")
	case len(o.Impersonate) > 0 && (o.NoAuth || o.Kind == Local || o.DB != ""):
		return "", "", Misusef("--impersonate-service-account is for BigQuery, and needs credentials")
	case o.Kind != "":
		return o.Kind, "--warehouse", nil
	case o.DB != "":
		return Local, "--db", nil
	case o.Endpoint != "":
		return BigQuery, "--endpoint", nil
	case len(o.Impersonate) > 0:
		return BigQuery, "--impersonate-service-account", nil
	case o.Environment != "":
		if kind = strings.ToLower(o.Environment); kind != Local && kind != BigQuery {
			return "", "", Misusef("%s is %q: want %s or %s", WarehouseVariable, o.Environment, Local, BigQuery)
		}
		return kind, WarehouseVariable, nil
	case p.Tidemark.Warehouse != "":
		return p.Tidemark.Warehouse, settings.TidemarkFile, nil
	case o.Credentials != "":
		return BigQuery, "--credentials", nil
	case source.Exists(filepath.Join(p.Dir, credentials.FileName)):
		return BigQuery, "The file " + credentials.FileName, nil
	case source.Exists(p.database()):
		return Local, "its file", nil
	}
	return "", "", nil
}

func (p *Project) database() string { return filepath.Join(p.Dir, ".tidemark", "warehouse.duckdb") }
