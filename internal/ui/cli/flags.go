package cli

import (
	"os"
	"time"

	"tidemark/internal/ui/display"
	"tidemark/internal/warehouse/parameter"
	"tidemark/internal/workspace"
)

// projectFlags are those of every command that compiles a project.
func projectFlags(c *command) {
	f, o := c.Flags(), &c.options.Compile.Overrides
	f.StringVar(&o.DefaultProject, "default-database", "", "the Google Cloud project of actions that name none")
	f.StringVar(&o.DefaultDataset, "default-schema", "", "the dataset of actions that name none")
	f.StringVar(&o.AssertionDataset, "assertion-schema", "", "the dataset of assertions that name none")
	f.StringVar(&o.DefaultLocation, "default-location", "", "the location of new datasets")
	f.StringVar(&o.DefaultReservation, "default-reservation", "", "the reservation of actions that name none")
	f.StringVar(&o.ProjectSuffix, "database-suffix", "", "a suffix for every project name")
	f.StringVar(&o.DatasetSuffix, "schema-suffix", "", "a suffix for every dataset name")
	f.StringVar(&o.NamePrefix, "table-prefix", "", "a prefix for every table name")
	f.Var(varsValue{&o.Vars}, "vars", "values for dataform.projectConfig.vars")
	f.BoolVar(&o.DisableAssertions, "disable-assertions", false, "compile every assertion as disabled")
	f.DurationVar(&c.options.Compile.Timeout, "timeout", time.Minute, "the limit on compilation")
}

// warehouseFlags are those of every command that uses a warehouse.
func warehouseFlags(c *command) {
	f, w := c.Flags(), &c.options.Warehouse
	w.Environment = os.Getenv(workspace.WarehouseVariable)
	f.Var(choice(&w.Kind, workspace.Local, workspace.BigQuery), "warehouse", "where SQL runs")
	f.StringVar(&w.DB, "db", "",
		"the local warehouse's file, or :memory: (default .tidemark/warehouse.duckdb in the project)")
	f.StringVar(&w.Project, "project", "",
		"where jobs run and are billed, and the project of names in SQL that have none")
	f.StringVar(&w.Dataset, "dataset", "", "the dataset of names in SQL that have none")
	f.StringVar(&w.Location, "location", "", "where jobs run, such as US or asia-northeast1")
	f.StringVar(&w.Credentials, "credentials", "", "Dataform's credentials file for BigQuery, relative to the project")
	f.StringSliceVar(&w.Impersonate, "impersonate-service-account", nil,
		"act in BigQuery as this service `account`; any before it, with commas, are delegates")
	f.StringVar(&w.Endpoint, "endpoint", "", "another BigQuery endpoint, as http://HOST:PORT")
	f.BoolVar(&w.NoAuth, "no-auth", false, "do not look for credentials for --endpoint")
}

// queryFlags are warehouseFlags for the commands that run the user's SQL.
func queryFlags(c *command) {
	warehouseFlags(c)
	paramFlag(c)
	budgetFlag(c, "the most that the whole command may bill, such as 50GiB")
}

func paramFlag(c *command) {
	c.Flags().Var(parsed("NAME:TYPE:VALUE", appendTo(&c.options.Warehouse.Params), parameter.Parse), "param",
		"a query parameter; may be repeated")
}

func budgetFlag(c *command, help string) {
	c.Flags().Var(parsed("size", func(n int64) { c.options.Warehouse.MaxBytes = &n }, parseSize), "max-bytes", help)
}

func spanFlags(c *command) *workspace.Span {
	f, s := c.Flags(), &workspace.Span{}
	f.Var(partitionValue(&s.From), "from", "the first date, time or integer")
	f.Var(partitionValue(&s.To), "to", "the date, time or integer before which to stop")
	return s
}

func tariffFlag(c *command) *display.Tariff {
	tariff := onDemandTariff
	c.Flags().Var(parsed("dollars", storeIn(&tariff), parseTariff), "price-per-tib",
		"what a TiB billed costs (default 6.25)")
	return &tariff
}
