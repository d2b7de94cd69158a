package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/civil"
	"tidemark/internal/diag/english"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/usage"
)

// UsageOptions say which archived jobs to report on. Any may be left out.
type UsageOptions struct {
	Archive  string    // the table with the jobs
	From, To time.Time // dates, as midnights in UTC; To is left out
	Zone     string
	By       []string // dimensions
	Top      int
}

// UsageRequest completes the options from the settings, but for the archive, which JobsArchive finds.
func (p *Project) UsageRequest(o UsageOptions) (usage.Request, error) {
	r := usage.Request{Zone: cmp.Or(o.Zone, p.Zone().String()), Top: o.Top, StateDataset: p.StateDataset().Dataset}
	zone, err := civil.ParseZone(r.Zone)
	if err != nil {
		return r, Misusef("--time-zone: %w", err)
	}
	midnight := func(date time.Time) time.Time {
		if date.IsZero() {
			return date
		}
		return time.UnixMicro(civil.Instant(date.UnixMicro(), zone)).In(zone)
	}
	r.From, r.To = midnight(o.From), midnight(o.To)
	if !r.To.IsZero() && !r.From.Before(r.To) {
		return r, Misusef("--to must be later than --from: it is the day after the last")
	}
	for _, word := range o.By {
		by := usage.Dimension(strings.ToLower(word))
		if !slices.Contains(usage.Dimensions, by) {
			return r, Misusef("--by takes some of %v, not %q", usage.Dimensions, word)
		}
		r.By = append(r.By, by)
	}
	if r.By == nil {
		r.By = usage.Dimensions
	}
	return r, nil
}

// JobsArchive returns the table of a name, or with none the one archive of jobs. It may Locate the project there.
func (p *Project) JobsArchive(name string) (catalog.Name, error) {
	archives := p.Archives()
	if name != "" {
		archives = only(archives, func(a *graph.Action) bool { return plan.Name(a.Target).EndsIn(name) })
	} else if ofJobs := only(archives, func(a *graph.Action) bool { return a.Archive.Region != "" }); len(ofJobs) > 0 {
		archives = ofJobs
	}
	if len(archives) == 1 {
		p.Locate(archives)
		return plan.Name(archives[0].Target), nil
	}
	table, err := catalog.ParseName(name)
	if err != nil || table.Dataset == "" {
		return table, Misusef("say which table holds the jobs, with --archive DATASET.TABLE: tidemark.yaml names %s",
			english.Count(len(archives), "archive"))
	}
	return table.OrIn(p.Dataform.DefaultProject), nil
}

// Usage reports on archived jobs, and checks those that repeat against the tables as they are now.
func (w *Workspace) Usage(ctx context.Context, request usage.Request) (*usage.Usage, error) {
	request.Judge = usage.Judge(w.Sources(ctx, nil).Options)
	return usage.Measure(ctx, w.Warehouse, request)
}
