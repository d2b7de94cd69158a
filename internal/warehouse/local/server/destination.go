package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/googlesql"
	"tidemark/internal/warehouse"
)

// intoDestination turns a query into the statement that writes its result.
func (s *Server) intoDestination(ctx context.Context, config *bq.JobConfigurationQuery, script bool) (string, error) {
	steps, err := googlesql.Parse(config.Query)
	if err != nil || script || len(steps) == 0 {
		return "", invalid("A destination table needs one valid query, not a script")
	}
	query := steps[len(steps)-1].Source()
	target := destination{
		name: nameOf(config.DestinationTable), create: config.CreateDisposition, write: config.WriteDisposition,
	}
	if config.TimePartitioning != nil || config.RangePartitioning != nil || config.Clustering != nil {
		return "",
			warehouse.Unsupportedf("partitioning or clustering a destination table: use CREATE TABLE … AS SELECT")
	}
	sql, err := s.writing(ctx, target, "AS "+query.Text, query.Text)
	return config.Query[:query.Offset] + sql, err
}

func (s *Server) runCopy(ctx context.Context, outcome *job) error {
	config := outcome.resource.Configuration.Copy
	sources := config.SourceTables
	if config.SourceTable != nil {
		sources = append(slices.Clip(sources), config.SourceTable)
	}
	if len(sources) != 1 || config.DestinationTable == nil || cmp.Or(config.OperationType, "COPY") != "COPY" {
		return warehouse.Unsupportedf("any copy job but a plain copy of one table to another")
	}
	source, err := s.warehouse.Table(ctx, nameOf(sources[0]))
	if err != nil {
		return err
	}
	target := destination{
		name: nameOf(config.DestinationTable), create: config.CreateDisposition, write: config.WriteDisposition,
	}
	sql, err := s.writing(ctx, target, "COPY "+source.Name.SQL(), allRows(source))
	if err == nil {
		_, err = s.warehouse.Run(ctx, warehouse.Job{SQL: sql, DryRun: outcome.resource.Configuration.DryRun})
	}
	return err
}

// destination is a table that a job writes, with its dispositions.
type destination struct {
	name          catalog.Name
	create, write string
}

// existing returns the table, or nil if the job is to create it.
func (s *Server) existing(ctx context.Context, d destination) (*catalog.Table, error) {
	if !slices.Contains([]string{"", "WRITE_EMPTY", "WRITE_APPEND", "WRITE_TRUNCATE"}, d.write) {
		return nil, warehouse.Unsupportedf("the writeDisposition %s", d.write)
	}
	table, err := s.warehouse.Table(ctx, d.name)
	switch {
	case warehouse.Is(err, warehouse.NotFound) && d.create != "CREATE_NEVER":
		_, err = s.warehouse.Dataset(ctx, d.name)
	case err == nil && cmp.Or(d.write, "WRITE_EMPTY") == "WRITE_EMPTY" && table.Rows > 0:
		err = warehouse.Errorf(warehouse.Duplicate, "Already Exists: Table %s", d.name.Legacy())
	}
	return table, err
}

// writing returns the statement that fills a destination:
// by a definition if it is new or replaced, else from a query by name.
func (s *Server) writing(ctx context.Context, d destination, definition, query string) (string, error) {
	table, err := s.existing(ctx, d)
	switch {
	case err != nil:
		return "", err
	case table == nil:
		return "CREATE TABLE " + d.name.SQL() + " " + definition, nil
	case d.write == "WRITE_TRUNCATE":
		if strings.HasPrefix(definition, "AS ") { // a copy brings its own
			definition = layout(table) + definition
		}
		return "CREATE OR REPLACE TABLE " + d.name.SQL() + " " + definition, nil
	}
	// BY NAME refuses a query whose columns are not the table's.
	return fmt.Sprintf("INSERT %s (%s) (%s LIMIT 0) UNION ALL BY NAME (%s\n)",
		d.name.SQL(), sqltext.IdentList(table.Schema.Names()), allRows(table), query), nil
}

// layout writes the clauses that give a table's successor the same partitioning and clustering.
func layout(t *catalog.Table) (clauses string) {
	if t.Partitioning != nil {
		clauses = "PARTITION BY " + t.Partitioning.String() + " "
	}
	if len(t.Clustering) > 0 {
		clauses += "CLUSTER BY " + sqltext.IdentList(t.Clustering) + " "
	}
	return clauses
}

// allRows reads a whole table, even one that requires a partition filter.
func allRows(t *catalog.Table) string {
	if t.Partitioning == nil {
		return "SELECT * FROM " + t.Name.SQL()
	}
	return fmt.Sprintf("SELECT * FROM %s WHERE %s IS NULL OR %[2]s IS NOT NULL",
		t.Name.SQL(), sqltext.QuoteIdent(t.Partitioning.Column))
}
