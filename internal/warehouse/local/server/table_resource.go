package server

import (
	"cmp"
	"time"

	bq "google.golang.org/api/bigquery/v2"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/warehouse"
)

func tableReference(name catalog.Name) *bq.TableReference {
	return &bq.TableReference{ProjectId: name.Project, DatasetId: name.Dataset, TableId: name.Object}
}

func nameOf(reference *bq.TableReference) catalog.Name {
	return catalog.Name{Project: reference.ProjectId, Dataset: reference.DatasetId, Object: reference.TableId}
}

var tableTypes = map[catalog.Kind]string{
	catalog.BaseTable: "TABLE", catalog.Clone: "TABLE", catalog.Snapshot: "SNAPSHOT", catalog.View: "VIEW",
	catalog.MaterializedView: "MATERIALIZED_VIEW",
}

func wireTable(t *catalog.Table) *bq.Table {
	wire := &bq.Table{
		Kind: "bigquery#table", Id: t.Name.Legacy(), TableReference: tableReference(t.Name), Type: tableTypes[t.Kind],
		Etag:   t.ETag,
		Schema: wireSchema(t.Schema), Description: t.Description, Labels: t.Labels,
		RequirePartitionFilter: t.RequirePartitionFilter,
		CreationTime:           t.Created.UnixMilli(), LastModifiedTime: uint64(t.Modified.UnixMilli()),
		NumRows:                 uint64(t.Rows),
		NumBytes:                t.Bytes,
		EncryptionConfiguration: wireKey(t.Key),
		ForceSendFields:         []string{"NumRows", "NumBytes"},
	}
	if !t.Expires.IsZero() {
		wire.ExpirationTime = t.Expires.UnixMilli()
	}
	if len(t.Clustering) > 0 {
		wire.Clustering = &bq.Clustering{Fields: t.Clustering}
	}
	switch spec := t.Partitioning; {
	case spec == nil:
	case spec.Kind == schema.Int64:
		wire.RangePartitioning = &bq.RangePartitioning{Field: spec.Column, Range: &bq.RangePartitioningRange{
			Start: spec.Start, End: spec.End, Interval: spec.Step, ForceSendFields: []string{"Start", "End"},
		}}
	default:
		wire.TimePartitioning = &bq.TimePartitioning{
			Type: string(spec.Unit), ExpirationMs: t.PartitionExpiry.Milliseconds(),
		}
		if spec.Column != partition.IngestionTime {
			wire.TimePartitioning.Field = spec.Column
		}
	}
	switch t.Kind {
	case catalog.View:
		wire.View = &bq.ViewDefinition{Query: t.Query, ForceSendFields: []string{"UseLegacySql"}}
	case catalog.MaterializedView:
		wire.MaterializedView = &bq.MaterializedViewDefinition{Query: t.Query}
	case catalog.Snapshot:
		wire.SnapshotDefinition = &bq.SnapshotDefinition{
			BaseTableReference: tableReference(t.Origin.Table), SnapshotTime: t.Origin.At.Format(time.RFC3339Nano),
		}
	case catalog.Clone:
		wire.CloneDefinition = &bq.CloneDefinition{
			BaseTableReference: tableReference(t.Origin.Table), CloneTime: t.Origin.At.Format(time.RFC3339Nano),
		}
	}
	return wire
}

func plainTable(name catalog.Name, wire *bq.Table) (t *catalog.Table, err error) {
	t = &catalog.Table{
		Name: name, Kind: catalog.BaseTable, Description: wire.Description, Labels: wire.Labels,
		RequirePartitionFilter: wire.RequirePartitionFilter, Key: plainKey(wire.EncryptionConfiguration),
	}
	if t.Schema, err = plainSchema(wire.Schema); err != nil {
		return nil, err
	}
	switch {
	case wire.ExternalDataConfiguration != nil || wire.View != nil && wire.View.UseLegacySql:
		return nil, warehouse.Unsupportedf("external tables, and views in legacy SQL")
	case wire.View != nil:
		t.Kind, t.Query = catalog.View, wire.View.Query
	case wire.MaterializedView != nil:
		t.Kind, t.Query = catalog.MaterializedView, wire.MaterializedView.Query
	case len(t.Schema) == 0:
		return nil, warehouse.Unsupportedf("a table with no schema")
	}
	if wire.ExpirationTime != 0 {
		t.Expires = time.UnixMilli(wire.ExpirationTime).UTC()
	}
	if wire.Clustering != nil {
		t.Clustering = wire.Clustering.Fields
	}
	if byTime := wire.TimePartitioning; byTime != nil {
		t.PartitionExpiry = time.Duration(byTime.ExpirationMs) * time.Millisecond
		t.RequirePartitionFilter = t.RequirePartitionFilter || byTime.RequirePartitionFilter
	}
	t.Partitioning, err = plainPartitioning(wire.TimePartitioning, wire.RangePartitioning, t.Schema)
	return t, err
}

func plainPartitioning(
	byTime *bq.TimePartitioning, byRange *bq.RangePartitioning, fields schema.Schema,
) (*partition.Spec, error) {
	switch {
	case byRange != nil && byRange.Range != nil:
		return &partition.Spec{
			Column: byRange.Field, Kind: schema.Int64, Start: byRange.Range.Start, End: byRange.Range.End,
			Step: byRange.Range.Interval,
		}, nil
	case byTime == nil:
		return nil, nil
	}
	spec := &partition.Spec{
		Column: cmp.Or(byTime.Field, partition.IngestionTime), Kind: schema.Timestamp,
		Unit: partition.Unit(cmp.Or(byTime.Type, "DAY")),
	}
	switch i := fields.Index(spec.Column); {
	case spec.Unit != partition.Hour && spec.Unit != partition.Day && spec.Unit != partition.Month &&
		spec.Unit != partition.Year:
		return nil, invalid("Invalid type of time partitioning: %q", byTime.Type)
	case i >= 0:
		spec.Kind = fields[i].Type.Kind
	case byTime.Field != "":
		return nil, invalid("The field specified for partitioning cannot be found in the schema: %s", byTime.Field)
	}
	return spec, nil
}
