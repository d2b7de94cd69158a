package usage

import (
	"cmp"
	"slices"

	"tidemark/internal/check"
	"tidemark/internal/diag"
	"tidemark/internal/sql/prune"
)

// Judge holds what queries are checked against. Each is taken to run in the project of its job.
type Judge check.Options

// Verdict is what `check` says of a query, against the tables as they are now.
type Verdict struct {
	Reads  prune.Verdict // the worst of its reads; empty if it reads no partitioned table
	Reason string
	Fixes  []string
	Fixed  string // the query as --fix would leave it; empty if that changes nothing
}

func (j Judge) verdict(sql, project string) *Verdict {
	const path = "query.sql"
	j.Project, j.Ignores = cmp.Or(project, j.Project), nil
	recheck := func(texts map[string]string) (*check.Report, error) {
		return check.Files([]*diag.File{diag.NewFile(path, cmp.Or(texts[path], sql))}, check.Options(j)), nil
	}
	report, _ := recheck(nil)
	// A statement of a script may need its variables or temporary tables, and a query its job's default dataset.
	const alone = "it cannot be analyzed on its own: "
	if i := slices.IndexFunc(report.Findings, func(f *check.Finding) bool { return f.Rule == "invalid-sql" }); i >= 0 {
		return &Verdict{Reads: prune.Unknown, Reason: alone + report.Findings[i].Message}
	}
	if len(report.Unchecked) > 0 {
		return &Verdict{Reads: prune.Unknown, Reason: alone + report.Unchecked[0].Reason}
	}

	v := &Verdict{Reason: "it reads no partitioned table"}
	order := []prune.Verdict{prune.Bounded, prune.Unknown, prune.Unbounded}
	for _, read := range report.Reads {
		if slices.Index(order, read.Verdict) > slices.Index(order, v.Reads) {
			v.Reads, v.Reason = read.Verdict, read.Table.String()+": "+read.Reason
		}
	}
	for _, finding := range report.Findings {
		for _, note := range finding.Notes {
			if note.Kind == "fix" && !slices.Contains(v.Fixes, note.Text) {
				v.Fixes = append(v.Fixes, note.Text)
			}
		}
	}
	if changes, _, err := check.Fix(report, recheck); err == nil && len(changes) > 0 {
		v.Fixed = changes[0].After
	}
	return v
}
