package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/project"
)

// rangeFlags are --from and --to, which mean values of each table's partition column.
type rangeFlags struct{ from, to string }

func newRangeFlags(cmd *cobra.Command) *rangeFlags {
	r := &rangeFlags{}
	cmd.Flags().Var(parsed("value", storeIn(&r.from), partitionValue), "from", "the first date, time or integer")
	cmd.Flags().Var(parsed("value", storeIn(&r.to), partitionValue), "to", "the date, time or integer before which to stop")
	return r
}

// The flags are checked against these before any table is known.
var (
	timeColumn    = partition.Spec{Kind: schema.Timestamp}
	integerColumn = partition.Spec{Kind: schema.Int64}
)

// partitionValue accepts what can be a value of some partition column.
func partitionValue(text string) (string, error) {
	if _, err := integerColumn.Parse(text, nil); err == nil {
		return text, nil
	}
	_, err := timeColumn.Parse(text, time.UTC)
	return text, err
}

func zoneOf(p *project.Project) *time.Location { return cmp.Or(p.Tidemark.TimeZone, time.UTC) }

// of returns the range for a table. With neither flag it is everything, NULL included.
func (r *rangeFlags) of(spec partition.Spec, zone *time.Location) (partition.Set, error) {
	if *r == (rangeFlags{}) {
		return partition.All(), nil
	}
	ends := [2]int64{partition.Min, partition.Max}
	for i, text := range [2]string{r.from, r.to} {
		if text != "" {
			named, err := spec.Parse(text, zone)
			if err != nil {
				return partition.Set{}, err
			}
			ends[i] = named.Lo
		}
	}
	if ends[0] >= ends[1] {
		return partition.Set{}, fmt.Errorf("there is nothing from %s up to %s: the value of --to is not included", r.from, r.to)
	}
	return partition.Of(partition.Range{Lo: ends[0], Hi: ends[1]}), nil
}

// check refuses a range that is empty whatever the table.
func (r *rangeFlags) check() error {
	_, asTimes := r.of(timeColumn, time.UTC)
	_, asIntegers := r.of(integerColumn, nil)
	if asTimes != nil && asIntegers != nil {
		return usage(asTimes)
	}
	return nil
}
