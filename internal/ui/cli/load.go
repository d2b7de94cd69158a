package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/project/schemafile"
	"tidemark/internal/ui/display"
	"tidemark/internal/warehouse"
)

func (a *app) loadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load TABLE FILE",
		Short: "Append a CSV, JSON or Parquet file to a table, creating the table and its dataset if needed",
		Args:  cobra.ExactArgs(2),
	}
	flags := a.warehouseFlags(cmd)
	schemaPath := cmd.Flags().String("schema", "", "the file's columns, as a JSON schema file of bq")
	partitionBy := cmd.Flags().String("partition-by", "", "how a new table is partitioned, such as DATE(created_at)")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		load := warehouse.Load{Path: args[1], PartitionBy: *partitionBy}
		if load.Table, err = catalog.ParseName(strings.Trim(args[0], "`")); err != nil {
			return usage(err)
		}
		if load.Table.Dataset == "" {
			if flags.dataset == "" {
				return usageErrorf("the table %q needs a dataset: write DATASET.%s, or give --dataset", args[0], args[0])
			}
			load.Table.Dataset = flags.dataset
		}
		if *schemaPath != "" {
			if load.Schema, err = schemafile.ReadColumns(*schemaPath); err != nil {
				return err
			}
		}
		if _, err := os.Stat(load.Path); err != nil {
			return fmt.Errorf("cannot read %s: %w", load.Path, errors.Unwrap(err))
		}
		here, err := currentSite()
		if err != nil {
			return err
		}
		return flags.use(cmd, here, access{writes: true}, func(c *connection) error { return runLoad(cmd, c, load) })
	}
	return cmd
}

func runLoad(cmd *cobra.Command, c *connection, load warehouse.Load) error {
	began := time.Now()
	var stop func()
	load.Progress, stop = display.Bar(progressTerminal(cmd), load.Path)
	n, err := c.Load(cmd.Context(), load)
	stop()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Loaded %s into %s in %s, on the %s.\n",
		english.LargeCount(n, "row"), diag.Printable(load.Table.String()), display.Duration(time.Since(began)), c.label)
	return err
}
