package local

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/bq/value"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/sqltree"
	"tidemark/internal/warehouse"
)

// BigQuery's limits on metadata.
const (
	maxColumns           = 10_000
	maxStructDepth       = 15
	maxColumnName        = 300
	maxColumnDescription = 1024
	maxTableDescription  = 16_384
	maxViewText          = 256 * 1024
	maxClusterColumns    = 4
	maxLabels            = 64
	maxName              = 1024
)

var (
	datasetName = regexp.MustCompile(`^[A-Za-z0-9_]+$`)
	tableName   = regexp.MustCompile(`^[\p{L}\p{M}\p{N}\p{Pc}\p{Pd}\p{Zs}]+$`)
	labelKey    = regexp.MustCompile(`^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{Lm}\p{N}_-]*$`)
	labelValue  = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{Lm}\p{N}_-]*$`)
)

func checkDatasetName(name catalog.Name) error {
	if !datasetName.MatchString(name.Dataset) || len(name.Dataset) > maxName {
		return invalid("Invalid dataset ID %q. Dataset IDs must be alphanumeric (plus underscores) and at most %d "+
			"characters long", name.Dataset, maxName)
	}
	return nil
}

// checkTable refuses metadata that BigQuery would.
func checkTable(t *catalog.Table) error {
	switch spec := t.Partitioning; {
	case !tableName.MatchString(t.Name.Object) || len(t.Name.Object) > maxName:
		return invalid("Invalid table ID %q. Use letters, digits, underscores, dashes and spaces, at most %d bytes",
			t.Name.Object, maxName)
	case utf8.RuneCountInString(t.Description) > maxTableDescription:
		return invalid("The description of %s is longer than %d characters", t.Name, maxTableDescription)
	case utf8.RuneCountInString(t.Query) > maxViewText:
		return invalid("The view is too large: its query may have %d characters", maxViewText)
	case len(t.Clustering) > maxClusterColumns:
		return invalid("Too many clustering fields specified: %d, allowed %d", len(t.Clustering), maxClusterColumns)
	case schema.StructOf(t.Schema...).Leaves() > maxColumns:
		return invalid("Too many total leaf fields: a table may have %d", maxColumns)
	case spec == nil && t.RequirePartitionFilter:
		return invalid("Cannot set require_partition_filter on a table that is not partitioned")
	case t.PartitionExpiry != 0 && (spec == nil || spec.Kind == schema.Int64):
		return invalid("Cannot set partition_expiration_days on a table that is not partitioned by time")
	case spec != nil && spec.Kind == schema.Int64 && (uint64(spec.End-spec.Start)-1)/uint64(spec.Step) >= maxPartitions:
		return invalid("Too many partitions: the range may have %d", maxPartitions)
	}
	unclusterable := []schema.Kind{
		schema.Float64, schema.Bytes, schema.Time, schema.Interval, schema.JSON, schema.Array, schema.Struct,
	}
	for _, column := range t.Clustering {
		if kind := t.Schema[t.Schema.Index(column)].Type.Kind; slices.Contains(unclusterable, kind) {
			return invalid("Field %s of type %s cannot be used for clustering", column, kind)
		}
	}
	if err := checkLabels(t.Labels); err != nil {
		return err
	}
	return checkFields(t.Schema, "", 0)
}

func checkLabels(labels map[string]string) error {
	if len(labels) > maxLabels {
		return invalid("Too many labels: at most %d are allowed", maxLabels)
	}
	for key, text := range labels {
		// A counted repeat of these classes in the patterns would slow the start of every command.
		tooLong := max(utf8.RuneCountInString(key), utf8.RuneCountInString(text)) > 63
		if tooLong || !labelKey.MatchString(key) || !labelValue.MatchString(text) {
			return invalid("Invalid label %q: %q. Use at most 63 lower-case letters, digits, underscores and dashes; "+
				"a key starts with a letter", key, text)
		}
	}
	return nil
}

var reservedPrefixes = []string{
	"_PARTITION", "_TABLE_", "_FILE_", "_ROW_TIMESTAMP", "__ROOT__", "_COLIDENTIFIER", "_CHANGE_",
}

func checkFields(fields schema.Schema, parent string, depth int) error {
	if len(fields) == 0 || depth > maxStructDepth {
		return invalid("Unsupported STRUCT %s: a STRUCT needs a field, and may be nested %d deep",
			strings.TrimSuffix(parent, "."), maxStructDepth)
	}
	seen := map[string]bool{}
	for _, f := range fields {
		path, upper := parent+f.Name, strings.ToUpper(f.Name)
		switch {
		case seen[upper]:
			return invalid("Duplicate column names are not supported. Found duplicate: %s", path)
		case f.Name == "" || utf8.RuneCountInString(f.Name) > maxColumnName ||
			strings.ContainsAny(f.Name, "!\"$()*,./;?@[\\]^`{}~\x00"):
			return invalid("Invalid field name %q. It may have %d characters, and no punctuation such as . , ( ) or $",
				path, maxColumnName)
		case depth == 0 && slices.ContainsFunc(reservedPrefixes, func(prefix string) bool {
			return strings.HasPrefix(upper, prefix)
		}):
			return invalid("Invalid field name %q. Field names may not start with %s",
				path, strings.Join(reservedPrefixes, ", "))
		case utf8.RuneCountInString(f.Description) > maxColumnDescription:
			return invalid("The description of field %s is longer than %d characters", path, maxColumnDescription)
		case f.Item().Kind == schema.Struct:
			if err := checkFields(f.Item().Fields, path+".", depth+1); err != nil {
				return err
			}
		}
		seen[upper] = true
	}
	return nil
}

// checkRecursion refuses WITH RECURSIVE anywhere but at the head of a statement's own query.
func checkRecursion(step *sqltree.SQL) error {
	if step.Object == string(catalog.Procedure) { // its statements are checked when they run
		return nil
	}
	code, within := sqltext.Code(step.Text), strings.HasSuffix(step.Object, string(catalog.Function))
	for i, t := range code {
		if within && t.Is("WITH") && i+1 < len(code) && code[i+1].Is("RECURSIVE") {
			return &warehouse.Error{
				Reason: warehouse.InvalidQuery, Offset: step.Offset + t.Offset,
				Message: "WITH RECURSIVE is only allowed at the top level of the SELECT, CREATE TABLE AS SELECT, " +
					"CREATE VIEW, INSERT, EXPORT DATA statements. Move the recursive query there",
			}
		}
		within = within || slices.ContainsFunc([]string{"SELECT", "FROM", "WITH", "USING", "WHERE", "SET"}, t.Is)
	}
	return nil
}

// checkQuery refuses a query that BigQuery would not make such a table from.
func checkQuery(n *sqltree.CreateTable, t *catalog.Table) error {
	if n.Query == nil {
		return nil
	}
	if t.Kind == catalog.MaterializedView {
		return checkMaterialized(n)
	}
	const fix = "Remove the outermost ORDER BY: a table keeps no order"
	switch sort := outermostSort(n.Query.Scan); {
	case sort != nil && t.Partitioning != nil:
		return at(sort, invalid("Result of ORDER BY queries cannot be partitioned by field '%s'. %s",
			t.Partitioning.Column, fix))
	case sort != nil && len(t.Clustering) > 0:
		return at(sort, invalid("Result of ORDER BY queries cannot be clustered. %s", fix))
	}
	return nil
}

func outermostSort(scan sqltree.Scan) *sqltree.Sort {
	if with, ok := scan.(*sqltree.With); ok {
		return outermostSort(with.Input)
	}
	sort, _ := scan.(*sqltree.Sort)
	return sort
}

// checkMaterialized knows the commonest of the things that an incremental materialized view may not hold.
func checkMaterialized(n *sqltree.CreateTable) error {
	if slices.ContainsFunc(n.Options, func(o sqltree.Option) bool {
		literal, ok := o.Value.(*sqltree.Literal)
		return o.Name == "allow_non_incremental_definition" && (!ok || literal.Value == value.Bool(true))
	}) {
		return nil
	}
	for node := range sqltree.All(n.Query.Scan) {
		what := ""
		switch node := node.(type) {
		case *sqltree.Window:
			what = "window functions"
		case *sqltree.Call:
			if varies := props.FunctionVaries(node.Name); varies == props.ByClock || varies == props.ByCall {
				what = strings.ToUpper(node.Name) + ", which is not deterministic"
			}
		}
		if what != "" {
			return at(node,
				invalid("Incremental materialized views do not support %s. Use a table or a plain view", what))
		}
	}
	return nil
}
