package server

import (
	"errors"
	"fmt"
	"time"

	bq "google.golang.org/api/bigquery/v2"

	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// BigQuery's limits on one reply.
const (
	defaultWait = 10 * time.Second
	longestWait = 200 * time.Second
	maxPageSize = 10 << 20
	maxPageRows = 100_000
)

// window says which rows a client wants, and how.
type window struct {
	start, size int64
	timestamps  timestampFormat
}

func (r request) window() (window, error) {
	index, indexErr := r.number("startIndex", 0)
	start, startErr := r.number("pageToken", index)
	size, sizeErr := r.number("maxResults", maxPageRows)
	query := r.URL.Query()
	format := formatOf(&bq.DataFormatOptions{
		UseInt64Timestamp:     query.Get("formatOptions.useInt64Timestamp") == "true",
		TimestampOutputFormat: query.Get("formatOptions.timestampOutputFormat"),
	})
	return window{start, min(size, maxPageRows), format}, errors.Join(indexErr, startErr, sizeErr)
}

// cut returns a page of rows that begin at the window's start, and the token of the next if total says there is one.
func (w window) cut(columns schema.Schema, rows [][]value.Value, total int64) (page []*bq.TableRow, next string) {
	const cellOverhead = 10
	for size := int64(0); len(page) < len(rows) && int64(len(page)) < w.size && size < maxPageSize; {
		row := rows[len(page)]
		size += value.Size(value.Struct(row), schema.StructOf(columns...)) + cellOverhead*int64(len(row))
		page = append(page, w.timestamps.row(row))
	}
	if end := w.start + int64(len(page)); end < total {
		next = fmt.Sprint(end)
	}
	return page, next
}

func (s *Server) queryResults(r request) (*bq.GetQueryResultsResponse, error) {
	j, resource, err := s.findJob(r)
	if err != nil {
		return nil, err
	}
	w, windowErr := r.window()
	wait, waitErr := r.number("timeoutMs", defaultWait.Milliseconds())
	if err := errors.Join(windowErr, waitErr); err != nil {
		return nil, err
	}
	return s.results(r, j, resource.JobReference, w, wait)
}

// results waits for a job, and returns a page of its rows. A job that failed is an error.
func (s *Server) results(
	r request, j *job, reference *bq.JobReference, w window, waitMs int64,
) (*bq.GetQueryResultsResponse, error) {
	reply := &bq.GetQueryResultsResponse{
		Kind: "bigquery#getQueryResultsResponse", JobReference: reference, ForceSendFields: []string{"JobComplete"},
	}
	if !finishes(r, j, time.Duration(min(waitMs, longestWait.Milliseconds()))*time.Millisecond) {
		return reply, nil
	}
	if j.err != nil {
		return nil, j.err
	}
	reply.JobComplete, reply.TotalBytesProcessed = true, j.resource.Statistics.TotalBytesProcessed
	reply.ForceSendFields = append(reply.ForceSendFields, "TotalBytesProcessed")
	if query := j.resource.Statistics.Query; query != nil && query.DmlStats != nil {
		reply.NumDmlAffectedRows, reply.ForceSendFields = query.NumDmlAffectedRows,
			append(reply.ForceSendFields, "NumDmlAffectedRows")
	}
	var rows *slice
	var err error
	switch {
	case j.result != nil:
		rows = sliceOf(j.result, w)
	case j.table.Object == "":
		return reply, nil
	default:
		if rows, err = s.read(r, j.table, w); err != nil {
			return nil, err
		}
	}
	reply.Schema, reply.TotalRows, reply.ForceSendFields = wireSchema(rows.Columns), uint64(rows.total),
		append(reply.ForceSendFields, "TotalRows")
	reply.Rows, reply.PageToken = w.cut(rows.Columns, rows.Rows, rows.total)
	return reply, nil
}

func finishes(r request, j *job, patience time.Duration) bool {
	if j.done == nil { // a dry run
		return true
	}
	select {
	case <-j.done:
	case <-time.After(patience):
	case <-r.Context().Done():
	}
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// query is jobs.query: an insert, and a wait for the first page.
func (s *Server) query(r request) (*bq.QueryResponse, error) {
	asked := &bq.QueryRequest{MaxResults: maxPageRows, TimeoutMs: defaultWait.Milliseconds()}
	if err := decodeInto(r.Body, asked); err != nil {
		return nil, err
	}
	reference := &bq.JobReference{ProjectId: r.PathValue("project"), Location: asked.Location}
	if asked.RequestId != "" { // so that sending the same request again runs nothing twice
		same := *asked
		same.MaxResults, same.TimeoutMs = 0, 0
		reference.JobId = "request_" + digest(&same)
	}
	j, resource, err := s.start(r, &bq.Job{JobReference: reference, Configuration: &bq.JobConfiguration{
		DryRun: asked.DryRun, Labels: asked.Labels, JobTimeoutMs: asked.JobTimeoutMs,
		Query: &bq.JobConfigurationQuery{
			Query: asked.Query, UseLegacySql: asked.UseLegacySql, DefaultDataset: asked.DefaultDataset,
			QueryParameters:    asked.QueryParameters,
			MaximumBytesBilled: asked.MaximumBytesBilled, CreateSession: asked.CreateSession,
			ConnectionProperties: asked.ConnectionProperties,
		},
	}}, s.runQuery(reference))
	if warehouse.Is(err, warehouse.Duplicate) && !asked.DryRun {
		j, resource = s.jobs.find(keyOf(reference))
		if j != nil {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	w := window{size: min(asked.MaxResults, maxPageRows), timestamps: formatOf(asked.FormatOptions)}
	got, err := s.results(r, j, resource.JobReference, w, asked.TimeoutMs)
	if err != nil {
		return nil, err
	}
	reply := &bq.QueryResponse{
		Kind: "bigquery#queryResponse", JobReference: got.JobReference, JobComplete: got.JobComplete,
		Schema: got.Schema, Rows: got.Rows,
		PageToken: got.PageToken, TotalRows: got.TotalRows, TotalBytesProcessed: got.TotalBytesProcessed,
		NumDmlAffectedRows: got.NumDmlAffectedRows,
		Location:           got.JobReference.Location, ForceSendFields: got.ForceSendFields,
	}
	if got.JobComplete {
		statistics := j.resource.Statistics
		reply.CreationTime = statistics.CreationTime
		reply.StartTime = statistics.StartTime
		reply.EndTime = statistics.EndTime
		reply.StatementType = statistics.Query.StatementType
		reply.DmlStats = statistics.Query.DmlStats
		reply.TotalBytesBilled = statistics.Query.TotalBytesBilled
	}
	return reply, nil
}
