package plan

import (
	"fmt"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/warehouse"
)

const snapshotDays = 30

// SnapshotName names the copy of a table after its last change, so that taking it again makes no second one.
func SnapshotName(table *catalog.Table, stateDataset string) catalog.Name {
	changed := table.Modified.UTC()
	object := fmt.Sprintf("%s__%s__%s_%06d",
		table.Name.Dataset, table.Name.Object, changed.Format("20060102_150405"), changed.Nanosecond()/1000)
	return catalog.Name{Project: table.Name.Project, Dataset: stateDataset, Object: object}
}

// Snapshot returns a step that keeps a copy of a table under a name, whose dataset is made in a location if need be.
func Snapshot(table *catalog.Table, name catalog.Name, location string) Script {
	create := fmt.Sprintf("CREATE SNAPSHOT TABLE IF NOT EXISTS %s CLONE %s\n"+
		"OPTIONS (expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL %d DAY))",
		name.SQL(), table.Name.SQL(), snapshotDays)
	purpose := fmt.Sprintf("keep the table as it is now in %s, for %d days", name, snapshotDays)
	return Script{
		Heading: Notable(purpose, diag.Plain(warehouse.CreateDataset(name.Parent(), location)), diag.Plain(create)),
		Atomic:  true,
	}
}
