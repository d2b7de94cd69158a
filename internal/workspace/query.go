package workspace

import (
	"context"

	"tidemark/internal/bq/sqltext"
	"tidemark/internal/warehouse"
)

// OnlyReads reports whether a script is plainly one query, for which no warehouse file need be made.
func OnlyReads(sql string) bool {
	started, ended := false, false
	for t := range sqltext.Tokens(sql) {
		switch {
		case t.Kind == sqltext.Space, t.Kind == sqltext.Comment:
		case ended, !started && !t.Is("SELECT") && !t.Is("WITH") && !t.Is("FROM") && !t.Is("("):
			return false
		default:
			started, ended = true, t.Is(";")
		}
	}
	return true
}

// Query runs a job with the workspace's parameters.
func (w *Workspace) Query(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
	job.Params = w.Params
	return w.Warehouse.Run(ctx, job)
}
