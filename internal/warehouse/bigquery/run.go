package bigquery

import (
	"cmp"
	"context"
	"errors"
	"slices"

	bq "cloud.google.com/go/bigquery"
	"google.golang.org/api/iterator"

	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

const scriptType = "SCRIPT"

// Run implements warehouse.Warehouse.
func (w *Warehouse) Run(ctx context.Context, job warehouse.Job) (stats warehouse.Stats, err error) {
	query := w.client.Query(job.SQL)
	query.Labels = job.Labels
	query.DryRun = job.DryRun
	query.Reservation = cmp.Or(job.Reservation, w.options.Reservation)
	query.MaxBytesBilled = job.MaxBytesBilled
	if w.options.Dataset != "" {
		query.DefaultProjectID, query.DefaultDatasetID = w.options.Project, w.options.Dataset
	}
	for _, p := range job.Params {
		query.Parameters = append(query.Parameters, bq.QueryParameter{Name: p.Name, Value: parameter(p.Value, p.Type)})
	}
	if job.DryRun {
		query.JobIDConfig = w.newJobID()
		stats, err = w.dryRun(ctx, query, job.Output)
		return stats, placed(err, job.SQL, "")
	}
	var statements []statement
	var listErr error // the job's own outcome matters more
	err = w.persist(ctx, func() (harmless bool, err error) {
		query.JobIDConfig = w.newJobID()
		var ran statement
		ran.Job, ran.status, err = w.complete(ctx, query.JobIDConfig, query.Run)
		if ran.status == nil {
			return false, placed(err, job.SQL, "")
		}
		// What a failed or cancelled script has committed is part of its statistics.
		var whole bool
		statements, whole, listErr = w.statements(context.WithoutCancel(ctx), ran)
		details, effects := queryStatistics(ran.status), lasting(statements)
		stats.BytesProcessed += details.TotalBytesProcessed
		stats.BytesBilled += details.TotalBytesBilled
		if ran.status.Statistics != nil {
			stats.Ended = ran.status.Statistics.EndTime
		}
		stats.Writes = writes(effects)
		if job.MaxBytesBilled > 0 {
			query.MaxBytesBilled = max(job.MaxBytesBilled-stats.BytesBilled, 1)
		}
		// After a fault of BigQuery's own, the children of a script are not to be relied on.
		harmless = whole && len(effects) == 0 && (ran.kind() != scriptType || throttled(err))
		return harmless, placed(err, job.SQL, query.JobID)
	})
	if err != nil || job.Output == nil {
		return stats, err
	}
	if i := slices.IndexFunc(statements, statement.isSelect); i >= 0 {
		return stats, w.deliver(ctx, statements[i].Job, job.Output)
	}
	return stats, listErr
}

func queryStatistics(status *bq.JobStatus) *bq.QueryStatistics {
	if status != nil && status.Statistics != nil {
		if details, ok := status.Statistics.Details.(*bq.QueryStatistics); ok {
			return details
		}
	}
	return &bq.QueryStatistics{}
}

func (w *Warehouse) dryRun(ctx context.Context, query *bq.Query, output warehouse.RowWriter) (warehouse.Stats, error) {
	job, err := call(ctx, w.options.Patience, query.Run)
	if err != nil {
		return warehouse.Stats{}, err
	}
	details := queryStatistics(job.LastStatus())
	stats := warehouse.Stats{
		BytesProcessed: details.TotalBytesProcessed, Partial: details.StatementType == scriptType,
		BytesBilled: warehouse.Billed(details.TotalBytesProcessed, len(details.ReferencedTables)),
	}
	if output == nil || len(details.Schema) == 0 {
		return stats, nil
	}
	columns, err := plainSchema(details.Schema)
	if err == nil {
		err = output.Begin(columns)
	}
	return stats, err
}

// deliver pages through a result. After a failure it goes on from the first row that has not been delivered.
func (w *Warehouse) deliver(ctx context.Context, job *bq.Job, output warehouse.RowWriter) error {
	type page struct {
		rows   [][]bq.Value
		schema bq.Schema
		last   bool
	}
	for start := uint64(0); ; {
		p, err := call(ctx, w.options.Patience, func(ctx context.Context) (p page, err error) {
			rows, err := job.Read(ctx)
			if err != nil {
				return p, err
			}
			rows.StartIndex = start
			for len(p.rows) == 0 || rows.PageInfo().Remaining() > 0 {
				var row []bq.Value
				if err := rows.Next(&row); errors.Is(err, iterator.Done) {
					break
				} else if err != nil {
					return p, err
				}
				p.rows = append(p.rows, row)
			}
			return page{p.rows, rows.Schema, len(p.rows) == 0 || start+uint64(len(p.rows)) >= rows.TotalRows}, nil
		})
		if err != nil {
			return err
		}
		columns, err := plainSchema(p.schema)
		if start == 0 && err == nil {
			err = output.Begin(columns)
		}
		for i := 0; i < len(p.rows) && err == nil; i++ {
			var row []value.Value
			if row, err = plainRow(p.rows[i], columns); err == nil {
				err = output.Row(row)
			}
		}
		start += uint64(len(p.rows))
		if err != nil || p.last {
			return err
		}
	}
}
