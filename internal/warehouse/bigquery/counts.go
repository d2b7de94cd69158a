package bigquery

import (
	"context"

	api "google.golang.org/api/bigquery/v2"
)

// counts are the statistics of a job that Google's client drops, or cannot tell from zero.
type counts struct {
	RowPolicies api.RowLevelSecurityStatistics `json:"rowLevelSecurityStatistics"`
	Query       struct {
		StatementType string               `json:"statementType"`
		Processed     *int64               `json:"totalBytesProcessed,string"`
		Partitions    int64                `json:"totalPartitionsProcessed,string"`
		Tables        []api.TableReference `json:"referencedTables"`
		CacheHit      bool                 `json:"cacheHit"`
	} `json:"query"`
}

// countedJob is a job as the API writes it.
type countedJob struct {
	Reference api.JobReference `json:"jobReference"`
	Status    api.JobStatus    `json:"status"`
	Counts    *counts          `json:"statistics"`
}

// hidden reports whether a job may have read more bytes than it shows, as one does that meets a row access policy.
func (j countedJob) hidden() bool {
	if j.Counts == nil || j.Counts.Query.CacheHit {
		return false
	}
	query := j.Counts.Query
	if j.Counts.RowPolicies.RowLevelSecurityApplied { // a script may show the bytes of its other statements
		return query.Processed == nil || *query.Processed == 0 || query.StatementType == scriptType
	}
	return query.Processed == nil && len(query.Tables) > 0 && j.Status.ErrorResult == nil
}

func (j countedJob) partitions() int64 {
	if j.Counts == nil {
		return 0
	}
	return j.Counts.Query.Partitions
}

// watch returns a context whose requests about one job keep j up to date.
func (j *countedJob) watch(ctx context.Context) context.Context {
	return overhearing(ctx, func(reply countedJob) {
		if reply.Counts != nil {
			*j = reply
		}
	})
}
