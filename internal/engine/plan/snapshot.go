package plan

import (
	"fmt"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/warehouse"
)

const snapshotDays = 30

func (p *planner) snapshot() {
	p.Steps = append(p.Steps, Snapshot(p.state.Table, p.options.StateDatasetOrDefault(), p.state.Dataset.Location))
}

// Snapshot returns a step that keeps a copy of a table, in a dataset of its project. The copy is named
// after the table's last change, so that repeating the step neither fails nor makes a second one.
func Snapshot(table *catalog.Table, dataset, location string) Step {
	name := SnapshotName(table, dataset)
	return Step{
		Purpose: fmt.Sprintf("keep the table as it is now in %s, for %d days", name, snapshotDays),
		Notable: true,
		SQL: script(
			diag.Plain(warehouse.CreateDataset(name.Parent(), location)),
			diag.Plain(fmt.Sprintf("CREATE SNAPSHOT TABLE IF NOT EXISTS %s CLONE %s\n"+
				"OPTIONS (expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL %d DAY))",
				name.SQL(), table.Name.SQL(), snapshotDays))),
	}
}

// SnapshotName is the name that Snapshot gives its copy.
func SnapshotName(table *catalog.Table, dataset string) catalog.Name {
	changed := table.Modified.UTC()
	return catalog.Name{Project: table.Name.Project, Dataset: dataset, Object: fmt.Sprintf("%s__%s__%s_%06d",
		table.Name.Dataset, table.Name.Object, changed.Format("20060102_150405"), changed.Nanosecond()/1000)}
}
