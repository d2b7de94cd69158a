package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/model"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/build"
	"tidemark/internal/sql/outline"
	"tidemark/internal/sql/sqltree"
)

const (
	expiryOption = "partition_expiration_days"
	filterOption = "require_partition_filter"
	day          = 24 * time.Hour
)

// setOptions returns the step, if one is needed, that gives a table the partition options of its config,
// and changes t to match.
func (d Drift) setOptions(t *catalog.Table) []plan.Step {
	if !model.PartitionedAs(t, d.Config) {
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
	sql := diag.Plain(fmt.Sprintf("ALTER TABLE %s SET OPTIONS (%s)", t.Name.SQL(), strings.Join(options, ", ")))
	return []plan.Step{plan.Script{Heading: plan.Notable(strings.Join(purposes, ", and "), sql), Atomic: true}}
}

// WithOptions returns the table as it is once it has the partition options of its config.
func (d Drift) WithOptions() *catalog.Table {
	after := *d.Table
	d.setOptions(&after)
	return &after
}

// RestateExpiry writes a statement that sets the expiry which a config gives as an expression, since only the
// warehouse can tell its value. It is blank if the config has none.
func RestateExpiry(action *graph.Action) diag.Text {
	for _, option := range action.Table.AdditionalOptions {
		_, err := strconv.ParseFloat(strings.TrimSpace(option.Value), 64)
		if err != nil && strings.EqualFold(option.Key, expiryOption) {
			head := "ALTER TABLE " + plan.Name(action.Target).SQL() + " SET OPTIONS (" + expiryOption + " = "
			return build.Around(head, build.Inline(model.Configured(action, option.Value)), ")")
		}
	}
	return diag.Text{}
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
	operations := d.ownAlterations()
	keepExpiry = keepExpiry || build.Mentions(operations, expiryOption)
	if build.Mentions(operations, filterOption) {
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

// ownAlterations returns the statements of the model's operations that may alter the table itself.
func (d Drift) ownAlterations() (sql string) {
	full := d.Config.Full
	for step := range sqltree.Steps(outline.Parse(build.Script(slices.Concat(full.Pre, full.Post)...).String()).Steps) {
		if s, ok := step.(*sqltree.SQL); ok && s.Effect == sqltree.Defines && !s.OnDataset() {
			name, _ := catalog.ParseName(strings.Join(s.Target, ".")) // a bad name matches nothing
			if own := d.Table.Name; name.Object == own.Object && cmp.Or(name.Dataset, own.Dataset) == own.Dataset {
				sql += s.Text + "\n"
			}
		}
	}
	return sql
}
