package infoschema

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/warehouse"
)

// JobRetention is how long JOBS_BY_PROJECT remembers a job.
const JobRetention = 180 * 24 * time.Hour

// user stands for whoever runs a job: the local warehouse has no accounts.
const user = "local@localhost"

// Job is a job that has ended, or a statement of a script.
type Job struct {
	Project, Location string
	ID, Parent        string
	Transaction       string
	Type              string // QUERY or LOAD
	StatementType     string
	SQL               string
	Labels            map[string]string
	Started, Ended    time.Time
	Failure           *warehouse.Error

	BytesProcessed, BytesBilled int64
	Referenced                  []catalog.Name
	Destination                 catalog.Name
	Changed                     *warehouse.Write // by DML
}

// IsJobs reports whether a view's name is one of the two for the jobs of a project.
func IsJobs(name string) bool { return name == "JOBS" || name == "JOBS_BY_PROJECT" }

// JobRecord has the columns in which a Job is kept. Those that are not in JobsSchema are for the store's own use.
var JobRecord = slices.Concat(fields("location query_hash"),
	slices.DeleteFunc(slices.Clone(JobsSchema), func(f schema.Field) bool {
		_, kept := Job{}.columns()[f.Name]
		return !kept
	}))

// Row returns the values of JobRecord.
func (j Job) Row() []value.Value {
	columns, row := j.columns(), make([]value.Value, len(JobRecord))
	for i, f := range JobRecord {
		row[i] = columns[f.Name]
	}
	return row
}

func (j Job) columns() map[string]value.Value {
	var failure, changed, cacheHit, hash, dialect value.Value
	if j.Failure != nil {
		failure = value.Struct{
			value.String(j.Failure.Reason), nil, nil, value.String(strings.ToValidUTF8(j.Failure.Message, "\uFFFD")),
		}
	}
	if w := j.Changed; w != nil {
		changed = value.Struct{value.Int(w.Inserted), value.Int(w.Deleted), value.Int(w.Updated)}
	}
	if j.Type == "QUERY" {
		dialect = value.String("GOOGLE_SQL")
		if j.StatementType != "SCRIPT" {
			cacheHit, hash = value.Bool(false), value.String(queryHash(j.SQL))
		}
	}
	referenced, labels := value.Array{}, value.Array{}
	for _, name := range j.Referenced {
		referenced = append(referenced, reference(name))
	}
	for _, key := range slices.Sorted(maps.Keys(j.Labels)) {
		labels = append(labels, value.Struct{value.String(key), value.String(j.Labels[key])})
	}
	started := instant(j.Started.Truncate(time.Millisecond))
	return map[string]value.Value{
		"location": value.String(strings.ToLower(j.Location)), "query_hash": hash,
		"creation_time": started, "start_time": started, "end_time": instant(j.Ended.Truncate(time.Millisecond)),
		"project_id": value.String(j.Project), "user_email": value.String(user),
		"principal_subject": value.String("user:" + user),
		"job_id":            value.String(j.ID), "parent_job_id": optional(j.Parent),
		"transaction_id": optional(j.Transaction),
		"job_type":       value.String(j.Type), "statement_type": optional(j.StatementType),
		"priority": value.String("INTERACTIVE"),
		"query":    optional(strings.ToValidUTF8(j.SQL, "\uFFFD")), "query_dialect": dialect, "labels": labels,
		"state": value.String("DONE"), "error_result": failure, "cache_hit": cacheHit,
		"total_bytes_processed": value.Int(j.BytesProcessed), "total_bytes_billed": value.Int(j.BytesBilled),
		"destination_table": reference(j.Destination), "referenced_tables": referenced, "dml_statistics": changed,
	}
}

func reference(name catalog.Name) value.Value {
	if name.Dataset == "" || name.Object == "" {
		return nil
	}
	return value.Struct{value.String(name.Project), value.String(name.Dataset), value.String(name.Object)}
}

// queryHash is the same for queries that differ only in comments, layout and literals.
func queryHash(sql string) string {
	hash := sha256.New()
	for _, token := range sqltext.Code(sql) {
		if token.Kind == sqltext.String || token.Kind == sqltext.Number {
			token.Text = "?"
		}
		fmt.Fprint(hash, token.Text, " ")
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
