package project

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/literal"
)

// configureBigQuery reads the table options of a config, and checks that they go together.
func (r *configReader) configureBigQuery(config literal.Value) {
	d, options := r.d, config
	nested := r.accepted(config.Field("bigquery"), bigQueryKeys)
	for _, f := range nested.Fields {
		if isFalsy(f.Value) && d.Kind != graph.KindView {
			r.Warnf(f.At(), "Dataform refuses an empty value for %s under bigquery", f.Key).
				Note("fix", "leave the key out.")
		}
	}
	// Field finds the first, so the nested key wins.
	options.Fields = append(slices.DeleteFunc(nested.Fields, func(f literal.Field) bool { return isFalsy(f.Value) }),
		config.Fields...)
	r.setBigQuery(options)

	t, inc := &d.table, &d.incremental
	if governance := config.Field("preserveGovernanceControls"); d.Kind == graph.KindTable {
		t.PreserveGovernanceControls = r.flag(governance) || governance.Kind == literal.Undefined &&
			r.c.settings.PreserveGovernanceControls
	}
	conflict := func(when bool, key, problem string) {
		if when {
			r.c.report(d, diag.New(options.Field(key).AtKey(), "%s %s", key, problem))
		}
	}
	hasOption := func(key string) bool {
		return slices.ContainsFunc(t.AdditionalOptions, func(p graph.Pair) bool { return p.Key == key })
	}
	plainView, unpartitioned := d.Kind == graph.KindView && !t.Materialized, t.PartitionBy == ""
	conflict(plainView && !unpartitioned, "partitionBy", "applies to a view only if it is materialized")
	conflict(plainView && len(t.ClusterBy) > 0, "clusterBy", "applies to a view only if it is materialized")
	conflict(d.Kind == graph.KindTable && unpartitioned && t.PartitionExpirationDays != 0, "partitionExpirationDays",
		"needs partitionBy")
	conflict(d.Kind == graph.KindTable && unpartitioned && t.RequirePartitionFilter, "requirePartitionFilter",
		"needs partitionBy")
	conflict(t.PartitionExpirationDays != 0 && hasOption("partition_expiration_days"), "partitionExpirationDays",
		"is also set in additionalOptions")
	conflict(t.RequirePartitionFilter && hasOption("require_partition_filter"), "requirePartitionFilter",
		"is also set in additionalOptions")
	conflict(inc.Strategy == graph.StrategyMerge && len(inc.UniqueKey) == 0, "incrementalStrategy",
		`"merge" needs uniqueKey`)
	conflict(inc.Strategy == graph.StrategyInsertOverwrite && unpartitioned, "incrementalStrategy",
		`"insert_overwrite" needs partitionBy`)
	conflict(inc.UpdatePartitionFilter != "" && len(inc.Predicates) > 0, "updatePartitionFilter",
		"cannot be combined with incrementalPredicates")
}

func isFalsy(v literal.Value) bool {
	return v.Kind <= literal.String && !v.Bool && v.Number == 0 && v.Text == ""
}

// setBigQuery replaces the draft's table options, unless none is given.
func (r *configReader) setBigQuery(options literal.Value) {
	if !slices.ContainsFunc(bigQueryKeys, func(k configKey) bool {
		f := options.Field(k.name)
		return !isFalsy(f.Value) && !f.IsEmpty() || f.Kind == literal.Null
	}) {
		return
	}
	t, inc := &r.d.table, &r.d.incremental
	t.PartitionBy = r.String(options.Field("partitionBy"))
	t.ClusterBy = r.Strings(options.Field("clusterBy"))
	t.PartitionExpirationDays = r.days(options.Field("partitionExpirationDays"))
	t.RequirePartitionFilter = r.flag(options.Field("requirePartitionFilter"))
	t.AdditionalOptions = r.pairs(options.Field("additionalOptions"))
	t.Iceberg = r.iceberg(options.Field("iceberg"))
	inc.UpdatePartitionFilter = r.String(options.Field("updatePartitionFilter"))
	inc.Predicates = r.Strings(options.Field("incrementalPredicates"))
	r.d.quirks.optionLabels = r.pairs(options.Field("labels"))
	if len(r.d.quirks.optionLabels) > 0 {
		t.Labels = r.d.quirks.optionLabels
	}
	r.d.quirks.viewOptions = r.d.Kind == graph.KindView
}

// days reads a whole number, which may come as a string because variables are strings.
func (r *configReader) days(f literal.Field) int {
	if n, err := strconv.ParseFloat(cmp.Or(f.Text, "0"), 64); f.Kind == literal.String && err == nil {
		f.Kind, f.Number = literal.Number, n
	}
	if r.Is(f, literal.Number) && (f.Number != math.Trunc(f.Number) || math.Abs(f.Number) > math.MaxInt32) {
		r.Errorf(f.At(), "%s must be a whole number, not %v", f.Key, f.Number)
		return 0
	}
	return int(f.Number)
}

func (r *configReader) pairs(f literal.Field) []graph.Pair {
	var pairs []graph.Pair
	for _, field := range r.Object(f) {
		pairs = append(pairs, graph.Pair{Key: field.Key, Value: r.String(field)})
	}
	return pairs
}

func (r *configReader) iceberg(f literal.Field) *graph.Iceberg {
	r.Object(f, "bucketName", "connection", "fileFormat", "tableFolderRoot", "tableFolderSubpath")
	if f.Kind != literal.Object {
		return nil
	}
	text := func(key, fallback string) string {
		return cmp.Or(r.String(f.Field(key)), r.c.settings.Iceberg.Field(key).Text, fallback)
	}
	bucket, connection := text("bucketName", ""), text("connection", "DEFAULT")
	if bucket == "" {
		r.Errorf(f.AtKey(), "an Iceberg table needs a bucketName, here or in the setting defaultIcebergConfig")
	}
	isPath := strings.HasPrefix(connection, "projects/") && strings.Count(connection, "/") == 5
	if connection != "DEFAULT" && strings.Count(connection, ".") != 2 && !isPath {
		r.Errorf(f.Field("connection").At(), "the connection %q is malformed", connection).
			Note("fix", "give DEFAULT, PROJECT.LOCATION.ID or projects/PROJECT/locations/LOCATION/connections/ID.")
	}
	return &graph.Iceberg{
		FileFormat: cmp.Or(r.choice(f.Field("fileFormat"), "PARQUET"), "PARQUET"),
		Connection: connection,
		StorageURI: fmt.Sprintf("gs://%s/%s/%s", bucket, text("tableFolderRoot", "_dataform"),
			text("tableFolderSubpath", r.d.Canonical.Dataset+"/"+r.d.Canonical.Name)),
	}
}
