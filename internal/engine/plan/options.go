package plan

import (
	"maps"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
)

// TableOptions holds the SQL of each option by its name. CREATE TABLE ignores a NULL, and so
// takes the dataset's default: to clear an option needs both Clause and Clear.
type TableOptions map[string]string

// The options that Tidemark sets itself.
const (
	KeyOption       = "kms_key_name"
	TableExpiry     = "expiration_timestamp"
	PartitionExpiry = "partition_expiration_days"
)

// Ages is the partition expiry that a table has between Clause and Clear, so that it loses no row meanwhile.
const Ages = 100_000 * 24 * time.Hour

// KeyedAs returns the options that give a table another's encryption key, if that has one. It may be nil.
func KeyedAs(table *catalog.Table) TableOptions {
	if table == nil || table.Key == "" {
		return TableOptions{}
	}
	return TableOptions{KeyOption: sqltext.QuoteString(table.Key)}
}

// Lasting returns the options of a table like another that keeps its key and never expires.
func Lasting(table *catalog.Table) TableOptions {
	options := KeyedAs(table)
	options[TableExpiry] = "NULL"
	if table.Partitioning != nil && table.Partitioning.Kind != schema.Int64 {
		options[PartitionExpiry] = "NULL"
	}
	return options
}

// Clause writes the options for CREATE TABLE, on a new line, or returns "".
func (o TableOptions) Clause() string {
	set := maps.Clone(o)
	if set[PartitionExpiry] == "NULL" {
		set[PartitionExpiry] = "100000"
	}
	maps.DeleteFunc(set, func(_, sql string) bool { return sql == "NULL" })
	if len(set) == 0 {
		return ""
	}
	return "\nOPTIONS " + set.list()
}

// Clear writes the statement that takes the NULL options off a table, if there are any.
func (o TableOptions) Clear(table catalog.Name) diag.Text {
	null := maps.Clone(o)
	maps.DeleteFunc(null, func(_, sql string) bool { return sql != "NULL" })
	if len(null) == 0 {
		return diag.Text{}
	}
	return diag.Plain("ALTER TABLE " + table.SQL() + " SET OPTIONS " + null.list())
}

func (o TableOptions) list() string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(o)) {
		list = append(list, name+" = "+o[name])
	}
	return "(" + strings.Join(list, ", ") + ")"
}
