package sandbox

import (
	"context"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/sql/googlesql"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
)

// Interrupted is the message of the failure that Run.Interrupt causes.
const Interrupted = "interrupted by the test"

// interrupter makes a script fail at the worst moment: after any DELETE,
// and before the statement that adds rows to a table.
type interrupter struct {
	warehouse.Warehouse

	table catalog.Name
}

func (i interrupter) Run(ctx context.Context, job warehouse.Job) (warehouse.Stats, error) {
	steps, _ := googlesql.Parse(job.SQL) // the warehouse will report what cannot be parsed
	at := -1
	for step := range sqltree.Steps(steps) {
		if sql, ok := step.(*sqltree.SQL); ok && i.fills(sql) {
			at = sql.Offset
		}
	}
	if at >= 0 {
		job.SQL = job.SQL[:at] + "SELECT ERROR(" + sqltext.QuoteString(Interrupted) + "); " + job.SQL[at:]
	}
	return i.Warehouse.Run(ctx, job)
}

func (i interrupter) fills(sql *sqltree.SQL) bool {
	name, err := catalog.ParseName(strings.Join(sql.Target, "."))
	if err != nil || name.Dataset != i.table.Dataset || name.Object != i.table.Object {
		return false
	}
	verb := sqltext.Code(sql.Text)[0]
	return verb.Is("INSERT") || verb.Is("MERGE") || verb.Is("CREATE")
}
