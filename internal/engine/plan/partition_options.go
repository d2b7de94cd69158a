package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
)

const (
	expiryOption = "partition_expiration_days"
	filterOption = "require_partition_filter"
	day          = 24 * time.Hour
)

// setOptions returns the step, if one is needed, that gives a table the partition options of its config, and changes t to match.
func (d Drift) setOptions(t *catalog.Table) []Step {
	if spec, ok := parsePartitioning(d.Config.PartitionBy); !ok || spec == nil || !samePartitioning(spec, t.Partitioning) {
		return nil // the options are meant for other partitions
	}
	expiry, filter := d.partitionOptions()
	var purposes, options []string
	if expiry != t.PartitionExpiry {
		days := inDays(expiry)
		purpose := "let partitions expire after " + days + " days"
		t.PartitionExpiry = expiry
		if expiry == 0 {
			purpose, days = "stop partitions from expiring", "NULL"
		}
		purposes, options = append(purposes, purpose), append(options, expiryOption+" = "+days)
	}
	if filter != t.RequirePartitionFilter {
		t.RequirePartitionFilter = filter
		purpose, setting := "stop requiring a partition filter", "FALSE"
		if filter {
			purpose, setting = "require a partition filter", "TRUE"
		}
		purposes, options = append(purposes, purpose), append(options, filterOption+" = "+setting)
	}
	if options == nil {
		return nil
	}
	return []Step{{
		Purpose: strings.Join(purposes, ", and "), Notable: true,
		SQL: script(diag.Plain(fmt.Sprintf("ALTER TABLE %s SET OPTIONS (%s)", t.Name.SQL(), strings.Join(options, ", ")))),
	}}
}

// partitionOptions reads the config. What it gives as an expression, or leaves
// to the dataset or to the model's own operations, stays as the table has it.
func (d Drift) partitionOptions() (expiry time.Duration, filter bool) {
	const longest = 100_000 // days; near what a Duration holds
	days, filter := float64(d.Config.PartitionExpirationDays), d.Config.RequirePartitionFilter
	keepExpiry := days == 0 && d.Table.PartitionExpiry == d.Dataset.PartitionExpiry
	for _, option := range d.Config.AdditionalOptions {
		var err error
		switch text := strings.TrimSpace(option.Value); strings.ToLower(option.Key) {
		case expiryOption:
			days, err = strconv.ParseFloat(text, 64)
			keepExpiry = err != nil
		case filterOption:
			if filter, err = strconv.ParseBool(text); err != nil {
				filter = d.Table.RequirePartitionFilter
			}
		}
	}
	full := d.Config.Full
	operations := script(slices.Concat(full.Pre, full.Post)...).String()
	keepExpiry = keepExpiry || mentions(operations, expiryOption)
	if mentions(operations, filterOption) {
		filter = d.Table.RequirePartitionFilter
	}
	expiry = time.Duration(days * float64(day))
	// BigQuery keeps milliseconds.
	if keepExpiry || days > longest || (expiry-d.Table.PartitionExpiry).Abs() < time.Second {
		expiry = d.Table.PartitionExpiry
	}
	return expiry, filter
}

func expiresSooner(now, before time.Duration) bool { return now > 0 && (before == 0 || now < before) }

func inDays(d time.Duration) string { return strconv.FormatFloat(float64(d)/float64(day), 'f', -1, 64) }
