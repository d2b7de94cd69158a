package server

import (
	"cmp"
	"context"
	"os"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	bq "google.golang.org/api/bigquery/v2"

	"tidemark/internal/warehouse"
)

func (s *Server) runLoad(ctx context.Context, outcome *job, path string) (err error) {
	config := outcome.resource.Configuration.Load
	if outcome.resource.Configuration.DryRun || config.WriteDisposition == "WRITE_TRUNCATE" ||
		config.Clustering != nil ||
		config.IgnoreUnknownValues || config.MaxBadRecords > 0 || len(config.SchemaUpdateOptions) > 0 {
		return warehouse.Unsupportedf("any load but a plain append")
	}
	if cmp.Or(config.NullMarker, config.TimeZone, config.DateFormat, config.DatetimeFormat, config.TimeFormat,
		config.TimestampFormat) != "" ||
		len(config.NullMarkers) > 0 || config.AllowJaggedRows || config.Quote != nil && *config.Quote != `"` ||
		!strings.EqualFold(cmp.Or(config.Encoding, "UTF-8"), "UTF-8") {
		return warehouse.Unsupportedf(
			"a load that sets its own encoding, quote, NULL marker, time zone or formats, or has jagged rows")
	}
	load := warehouse.Load{Table: nameOf(config.DestinationTable), Path: path}
	if load.Schema, err = plainSchema(config.Schema); err != nil {
		return err
	}
	spec, err := plainPartitioning(config.TimePartitioning, config.RangePartitioning, load.Schema)
	if err != nil {
		return err
	}
	if spec != nil {
		load.PartitionBy = spec.String()
	}
	target := destination{
		name: load.Table, create: config.CreateDisposition, write: cmp.Or(config.WriteDisposition, "WRITE_APPEND"),
	}
	table, err := s.existing(ctx, target)
	if err != nil {
		return err
	}
	columns := load.Schema
	if columns == nil && table != nil {
		columns = table.Schema
	}
	if strings.HasSuffix(path, ".csv") && columns != nil && !config.Autodetect && config.SourceColumnMatch != "NAME" {
		copied, err := headed(path, config, columns)
		if err != nil {
			return err
		}
		defer copied.discard()
		load.Path = copied.file.Name()
	}
	rows, err := s.warehouse.Load(ctx, load)
	outcome.resource.Statistics.Load = &bq.JobStatistics3{OutputRows: rows, InputFiles: 1}
	return err
}

// insertAll is a load of JSON rows: all of them or none. They can be changed at once, as there is no streaming buffer.
func (s *Server) insertAll(r request) (*bq.TableDataInsertAllResponse, error) {
	// The API's own type would turn the numbers into floats.
	asked, err := decode[struct {
		Rows []struct {
			JSON json.RawMessage `json:"json"`
		} `json:"rows"`
		SkipInvalidRows     bool   `json:"skipInvalidRows"`
		IgnoreUnknownValues bool   `json:"ignoreUnknownValues"`
		TemplateSuffix      string `json:"templateSuffix"`
	}](r.Body)
	if err != nil {
		return nil, err
	}
	if asked.SkipInvalidRows || asked.IgnoreUnknownValues || asked.TemplateSuffix != "" {
		return nil, warehouse.Unsupportedf("skipInvalidRows, ignoreUnknownValues and templateSuffix")
	}
	if _, err := s.warehouse.Table(r.Context(), r.name()); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp("", "tidemark-rows-*.jsonl")
	if err != nil {
		return nil, err
	}
	defer (&upload{file: file}).discard()
	for _, row := range asked.Rows {
		if err := json.NewEncoder(file).Encode(row.JSON); err != nil {
			return nil, err
		}
	}
	reply := &bq.TableDataInsertAllResponse{Kind: "bigquery#tableDataInsertAllResponse"}
	if _, err := s.warehouse.Load(r.Context(), warehouse.Load{Table: r.name(), Path: file.Name()}); err != nil {
		for i := range asked.Rows {
			reply.InsertErrors = append(reply.InsertErrors, &bq.TableDataInsertAllResponseInsertErrors{
				Index: int64(i), Errors: []*bq.ErrorProto{errorProto(err)}, ForceSendFields: []string{"Index"},
			})
		}
	}
	return reply, nil
}
