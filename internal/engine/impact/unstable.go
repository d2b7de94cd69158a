package impact

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/partition"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/prune/mapping"
	"tidemark/internal/sql/sqltree"
)

// checkAuditColumns refuses a name that would excuse nothing, or too much.
func (m *Model) checkAuditColumns() error {
	for _, name := range m.Settings.AuditColumns {
		switch at := m.Settings.AuditColumnsAt; {
		case m.Columns.Index(name) < 0:
			return diag.New(at, "%s has no column %q", m.Action.Target.Name, name).Suggest(name, m.Columns.Names())
		case strings.EqualFold(name, m.Partitioning.Column):
			return diag.New(at, "%s is the partition column, so it cannot be an audit column", name)
		}
	}
	return nil
}

// unstable finds what can change the rows while the sources stay the same, apart from the values of the audit columns.
func (m *Model) unstable(script *typed) *plan.Cause {
	cause := func(obstacle props.Obstacle, fix string) *plan.Cause {
		return &plan.Cause{Range: partition.All(), Reason: obstacle.Reason, At: script.locate(obstacle.At), Fix: fix}
	}
	var isolated []sqltree.Node
	var unlisted []string
	var first props.Obstacle
	for i, column := range m.Columns {
		expr := mapping.Isolated(script.create.Query.Scan, script.create.Query.Columns[i])
		if expr == nil || strings.EqualFold(column.Name, m.Partitioning.Column) {
			continue
		}
		isolated = append(isolated, expr)
		if obstacle, found := props.Unstable(expr); found && !build.HasName(m.Settings.AuditColumns, column.Name) {
			if unlisted == nil {
				first = obstacle
			}
			unlisted = append(unlisted, column.Name)
		}
	}
	for _, part := range append(slices.Clip(script.before), script.part) {
		if obstacle, found := props.Unstable(part.Tree, isolated...); found {
			return cause(obstacle, "leave it out of the query, or apply it in a view over this table")
		}
	}
	if unlisted == nil {
		return nil
	}
	names := strings.Join(slices.Concat(m.Settings.AuditColumns, unlisted), ", ")
	return cause(first,
		fmt.Sprintf("if rows may keep the value from when they were computed, set auditColumns: [%s]", names))
}
