package workspace

import (
	"cmp"
	"context"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/warehouse/sample"
)

// Sample is a copy of sources from BigQuery into the local warehouse.
type Sample struct {
	sample.Sampler

	From, To *Workspace
}

// Sample opens both warehouses, which one set of options names, calls do, and closes them.
func (p *Project) Sample(ctx context.Context, o sample.Options, dryRun bool, do func(Sample) error) error {
	remote, here := *p, *p
	r, h := &remote.options.Warehouse, &here.options.Warehouse
	r.Kind, r.DB = BigQuery, ""
	h.Kind, h.Endpoint, h.NoAuth, h.MaxBytes = Local, "", false, nil
	h.Impersonate = nil
	return remote.Use(ctx, Access{}, func(from *Workspace) error {
		return here.Use(ctx, Access{Writes: !dryRun}, func(to *Workspace) error {
			return do(Sample{sample.Sampler{Options: o, Remote: from.Warehouse, Local: to.Warehouse}, from, to})
		})
	})
}

// Price plans the copy of each of some tables, and adds up what they would bill.
func (s Sample) Price(ctx context.Context, tables []*catalog.Table) (copies []*sample.Copy, total int64, err error) {
	for _, table := range tables {
		planned, err := s.Plan(ctx, table)
		if err != nil {
			return nil, 0, err
		}
		copies, total = append(copies, planned), total+planned.Price
	}
	return copies, total, nil
}

// SampleRange completes a range from what is not zero. By default it is the three days that end with today, in UTC.
func SampleRange(from, to time.Time, days int, now time.Time) (time.Time, time.Time, error) {
	const day = 24 * time.Hour
	if days > 0 && !from.IsZero() {
		if !to.IsZero() {
			return from, to, Misusef("give at most two of --from, --to and --days")
		}
		to = from.AddDate(0, 0, days)
	}
	to = cmp.Or(to, now.UTC().Truncate(day).Add(day))
	from = cmp.Or(from, to.AddDate(0, 0, -cmp.Or(days, 3)))
	if !from.Before(to) {
		return from, to, Misusef("--from must be before --to, which is left out of the range")
	}
	return from, to, nil
}
