package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// locations are where a project's jobs may run: in the one that is set, or else in those of its targets.
type locations []string

func (e *exam) locations(ctx context.Context) (all locations) {
	if e.Location != "" {
		return locations{e.Location}
	}
	for _, target := range e.Targets {
		if dataset, err := e.w.Dataset(ctx, target.Name); err == nil && !slices.Contains(all, dataset.Location) {
			all = append(all, dataset.Location)
		}
	}
	return all
}

// ofNewDatasets is empty if the warehouse chooses.
func (l locations) ofNewDatasets() string {
	if len(l) == 0 {
		return ""
	}
	return l[0]
}

// admit fails a check of something that lies where no job runs.
func (l locations) admit(c Check, location, remedy string) Check {
	if len(l) == 0 || slices.ContainsFunc(l, func(own string) bool { return strings.EqualFold(own, location) }) {
		return c
	}
	c.Message = fmt.Sprintf("It is in %s, and the jobs run in %s.", location, strings.Join(l, " and "))
	return c.is(Failed, "it lies in another location").
		fixedBy(fmt.Sprintf("set defaultLocation or --location to %s, or %s", location, remedy))
}
