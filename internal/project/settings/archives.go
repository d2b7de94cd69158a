package settings

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/literal"
)

const (
	day             = 24 * time.Hour
	defaultLookback = 7 * day
	jobRetention    = 180 * day
	mostClustering  = 4
)

func readArchives(r *literal.Reader, f literal.Field) (actions []*graph.Action) {
	for _, entry := range r.Object(f) {
		target := readTableName(r, entry.Key, entry.AtKey())
		actions = append(actions, &graph.Action{
			Kind: graph.KindArchive, Target: target, Canonical: target, Range: entry.AtKey(),
			Archive: readArchive(r, entry),
		})
	}
	return actions
}

func readArchive(r *literal.Reader, entry literal.Field) *graph.Archive {
	a, given := &graph.Archive{Lookback: defaultLookback}, map[string]literal.Field{}
	before := len(r.Problems)
	for _, f := range r.Object(entry, archiveKeys...) {
		given[f.Key] = f
		switch f.Key {
		case "jobs":
			readJobs(r, f, a)
		case "from":
			a.Sources = readSources(r, f, func(name string, at diag.Range) graph.Target {
				return readTableName(r, name, at)
			})
		case "timeColumn":
			a.TimeColumn = r.String(f)
		case "key":
			a.Key = r.OneOrMore(f)
		case "lookback":
			a.Lookback = readDuration(r, f)
		case "retention":
			a.Retention = readDuration(r, f)
		case "unfinished":
			a.Unfinished = diag.Generated(r.String(f), f.At())
		case "clusterBy":
			a.ClusterBy = r.OneOrMore(f)
			if len(a.ClusterBy) > mostClustering {
				r.Errorf(f.At(), "BigQuery clusters by at most %d columns", mostClustering)
			}
		case "columns":
			a.Columns = r.OneOrMore(f)
			if len(a.Columns) == 0 {
				r.Errorf(f.At(), "columns names no column").Note("fix", "leave it out to keep them all.")
			}
		case "except":
			a.Except = r.OneOrMore(f)
		}
	}
	if len(r.Problems) == before {
		completeArchive(r, entry, given, a)
	}
	return a
}

// completeArchive checks the settings against each other, and adds what is known of jobs.
func completeArchive(r *literal.Reader, entry literal.Field, given map[string]literal.Field, a *graph.Archive) {
	if a.Region != "" {
		for _, key := range []string{"from", "timeColumn", "key", "unfinished", "retention"} {
			if f, ok := given[key]; ok {
				r.Errorf(f.AtKey(), "an archive of jobs takes no %s", key).
					Note("why", "That is known for INFORMATION_SCHEMA.JOBS_BY_PROJECT.")
			}
		}
		// The id of a job that BigQuery has forgotten can be used again.
		a.TimeColumn = "creation_time"
		a.Key = []string{"project_id", "job_id", "creation_time"}
		a.Retention = jobRetention
		a.Unfinished = diag.Plain("state != 'DONE'")
		if _, chosen := given["clusterBy"]; !chosen {
			a.ClusterBy = []string{"project_id"}
		}
	}
	switch {
	case len(a.Sources) == 0:
		r.Errorf(entry.AtKey(), "the archive %s has no source", entry.Key).
			Note("fix", "give it jobs: {projects: [PROJECT], region: us}, or from: [DATASET.TABLE].")
	case a.TimeColumn == "":
		r.Errorf(entry.AtKey(), "the archive %s needs a timeColumn", entry.Key).
			Note("fix", "name the column that dates a row and never changes, such as created_at.")
	case len(a.Key) == 0:
		r.Errorf(entry.AtKey(), "the archive %s needs a key", entry.Key).
			Note("fix", "list the columns that tell one row from all others, in all its sources.")
	case a.Columns != nil && a.Except != nil:
		r.Errorf(given["except"].AtKey(), "an archive takes columns or except, not both")
	}
	for _, name := range slices.Concat(a.Key, a.ClusterBy, []string{a.TimeColumn}) {
		if slices.ContainsFunc(a.Except, func(left string) bool { return strings.EqualFold(left, name) }) {
			r.Errorf(given["except"].At(), "%s cannot be left out: it identifies, dates or clusters the rows", name)
			return
		}
	}
}

func readJobs(r *literal.Reader, jobs literal.Field, a *graph.Archive) {
	var projects literal.Field
	for _, f := range r.Object(jobs, jobsKeys...) {
		if f.Key == "region" {
			a.Region = strings.TrimPrefix(strings.ToLower(r.String(f)), "region-")
		} else {
			projects = f
		}
	}
	if jobs.Kind == literal.Object && (a.Region == "" || projects.Kind == literal.Undefined) {
		r.Errorf(jobs.AtKey(), "jobs needs projects and a region").
			Note("fix", "write jobs: {projects: [PROJECT], region: us}.")
	}
	a.Sources = readSources(r, projects, func(project string, at diag.Range) graph.Target {
		if project == "" {
			r.Errorf(at, "a project's id cannot be empty")
		}
		return graph.Target{Project: project, Dataset: "region-" + a.Region, Name: "INFORMATION_SCHEMA.JOBS_BY_PROJECT"}
	})
}

func readSources(
	r *literal.Reader, f literal.Field, target func(string, diag.Range) graph.Target,
) (sources []graph.Source) {
	items := []literal.Field{f}
	if f.Kind != literal.String {
		items = r.List(f)
	}
	for _, item := range items {
		if !r.Is(item, literal.String) {
			continue
		}
		source := graph.Source{Target: target(item.Text, item.At()), At: item.At()}
		if slices.ContainsFunc(sources, func(s graph.Source) bool { return s.Target == source.Target }) {
			r.Errorf(item.At(), "%s is listed twice", item.Text)
		}
		sources = append(sources, source)
	}
	return sources
}

// readTableName reads [project.]dataset.table, or a view of INFORMATION_SCHEMA with its qualifier.
func readTableName(r *literal.Reader, text string, at diag.Range) graph.Target {
	const system = ".INFORMATION_SCHEMA"
	plain := strings.ReplaceAll(text, "`", "")
	qualifier, view, isSystem := strings.Cut(plain, system+".")
	if isSystem {
		plain, view = qualifier+system, "."+view
	}
	name, err := catalog.ParseName(plain)
	if err != nil || name.Dataset == "" {
		r.Errorf(at, "%q is not a name of the form [project.]dataset.table", text)
	}
	return graph.Target{Project: name.Project, Dataset: name.Dataset, Name: name.Object + view}
}

// ArchivesIn returns the archives, with a project for each name that has none.
func (t Tidemark) ArchivesIn(project string) []*graph.Action {
	actions := make([]*graph.Action, len(t.Archives))
	for i, written := range t.Archives {
		action, archive := *written, *written.Archive
		action.Target.Project, archive.Sources = cmp.Or(action.Target.Project, project), slices.Clone(archive.Sources)
		for s := range archive.Sources {
			archive.Sources[s].Project = cmp.Or(archive.Sources[s].Project, project)
		}
		action.Archive, actions[i] = &archive, &action
	}
	return actions
}
