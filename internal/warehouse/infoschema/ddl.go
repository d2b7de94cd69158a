package infoschema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
)

// DDL writes the statement that would create a table.
func DDL(t *catalog.Table) string {
	var b strings.Builder
	switch {
	case t.Kind.IsView():
		fmt.Fprintf(&b, "CREATE %s %s", t.Kind, t.Name.SQL())
	case t.Kind == catalog.Snapshot:
		fmt.Fprintf(&b, "CREATE SNAPSHOT TABLE %s\nCLONE %s", t.Name.SQL(), t.Origin.Table.SQL())
	default:
		fmt.Fprintf(&b, "CREATE TABLE %s\n(\n  %s\n)", t.Name.SQL(), strings.Join(t.Schema.Definitions(true), ",\n  "))
	}
	if t.Partitioning != nil && t.Kind != catalog.Snapshot {
		b.WriteString("\nPARTITION BY " + t.Partitioning.String())
	}
	if len(t.Clustering) > 0 && t.Kind != catalog.Snapshot {
		b.WriteString("\nCLUSTER BY " + joined(t.Clustering, ", ", sqltext.Ident))
	}
	if options := optionsOf(t); len(options) > 0 {
		b.WriteString("\nOPTIONS(\n  " + joined(options, ",\n  ", func(o option) string {
			return o.name + "=" + o.literal
		}) + "\n)")
	}
	if t.Kind.IsView() {
		b.WriteString("\nAS " + t.Query)
	}
	return b.String() + ";"
}

func joined[T string | option](items []T, separator string, text func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = text(item)
	}
	return strings.Join(parts, separator)
}

type option struct{ name, typ, literal string }

func optionsOf(t *catalog.Table) (options []option) {
	if !t.Expires.IsZero() {
		options = append(options, option{
			"expiration_timestamp", "TIMESTAMP", t.Expires.Format(`TIMESTAMP "2006-01-02T15:04:05.000Z"`),
		})
	}
	if t.PartitionExpiry > 0 {
		days := strconv.FormatFloat(t.PartitionExpiry.Hours()/24, 'f', -1, 64)
		if !strings.Contains(days, ".") {
			days += ".0"
		}
		options = append(options, option{"partition_expiration_days", "FLOAT64", days})
	}
	if t.Description != "" {
		options = append(options, option{"description", "STRING", sqltext.QuoteString(t.Description)})
	}
	if len(t.Labels) > 0 {
		pairs := joined(slices.Sorted(maps.Keys(t.Labels)), ", ", func(key string) string {
			return "STRUCT(" + sqltext.QuoteString(key) + ", " + sqltext.QuoteString(t.Labels[key]) + ")"
		})
		options = append(options, option{"labels", "ARRAY<STRUCT<STRING, STRING>>", "[" + pairs + "]"})
	}
	if t.Key != "" {
		options = append(options, option{"kms_key_name", "STRING", sqltext.QuoteString(t.Key)})
	}
	if t.RequirePartitionFilter {
		options = append(options, option{"require_partition_filter", "BOOL", "true"})
	}
	return options
}
