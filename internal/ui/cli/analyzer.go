package cli

import (
	"context"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/engine/plan"
	"tidemark/internal/sql/analysis"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse/live"
)

// analyzer types scripts against the tables that the warehouse holds at the time of each call.
func (c *connection) analyzer(ctx context.Context) plan.Analyzer {
	return func(script string, self *catalog.Table) (*sqltree.Script, error) {
		tables := live.New(ctx, c).Catalog // if a look-up fails and that matters, the run will say why
		tables.Put(self.Name, self)
		env := analysis.Env{Catalog: tables, Project: c.project, Dataset: c.dataset, Parameters: live.ParameterTypes(c.params)}
		return env.Script(script)
	}
}
