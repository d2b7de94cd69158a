package workspace

import (
	"fmt"
	"time"

	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
)

// Span is a range of values of a partition column, as the user types them. To is left out, and either may be empty.
type Span struct{ From, To string }

// Values are checked against these before any table is known.
var (
	timeColumn    = partition.Spec{Kind: schema.Timestamp}
	integerColumn = partition.Spec{Kind: schema.Int64}
)

// PartitionValue accepts what can be a value of some partition column.
func PartitionValue(text string) (string, error) {
	if _, err := integerColumn.Parse(text, nil); err == nil {
		return text, nil
	}
	_, err := timeColumn.Parse(text, time.UTC)
	return text, err
}

// Check refuses a span that is empty whatever the table.
func (s Span) Check() error {
	_, asTimes := s.of(timeColumn, time.UTC)
	_, asIntegers := s.of(integerColumn, nil)
	if asTimes != nil && asIntegers != nil {
		return Misuse(asTimes)
	}
	return nil
}

// of returns the range for a table. With neither end it is everything, NULL included.
func (s Span) of(spec partition.Spec, zone *time.Location) (partition.Set, error) {
	if s == (Span{}) {
		return partition.All(), nil
	}
	ends := [2]int64{partition.Min, partition.Max}
	for i, text := range [2]string{s.From, s.To} {
		if text != "" {
			named, err := spec.Parse(text, zone)
			if err != nil {
				return partition.Set{}, err
			}
			ends[i] = named.Lo
		}
	}
	if ends[0] >= ends[1] {
		return partition.Set{}, fmt.Errorf("there is nothing from %s up to %s: the value of --to is not included",
			s.From, s.To)
	}
	return partition.Of(partition.Range{Lo: ends[0], Hi: ends[1]}), nil
}
