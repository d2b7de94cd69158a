package check

import (
	"maps"
	"slices"
	"strings"

	"tidemark/internal/diag"
)

// Change is what fixing did to one file.
type Change struct {
	Path          string
	Before, After string
	Rules         []string // of each finding that was mended
}

// Recheck checks everything again, with the given texts in place of the files of those paths.
// Errors of compilation are findings.
type Recheck func(texts map[string]string) (*Report, error)

// maxRounds bounds the fixes that are tried in one file.
const maxRounds = 50

// Fix mends what a report's findings can, and returns the changes and the report that follows from them.
// It writes nothing. Each round tries one fix in each file, and keeps it only if the check then shows
// one such finding fewer there, and no new error.
func Fix(report *Report, recheck Recheck) ([]Change, *Report, error) {
	changes, texts := map[string]*Change{}, map[string]string{}
	type attempt struct {
		path, text, rule string
		at               int
	}
	failed := map[attempt]bool{}
	attemptOf := func(f *Finding) attempt { return attempt{f.Range.Path(), f.Range.File.Text, f.Rule, f.Range.Start} }
	for range maxRounds {
		tried, trial := map[string]*Finding{}, maps.Clone(texts)
		for _, f := range report.Findings {
			if path := f.Range.Path(); f.Fix != nil && f.Fix[0].Range.File == f.Range.File && tried[path] == nil &&
				!failed[attemptOf(f)] {
				tried[path], trial[path] = f, apply(f.Fix)
			}
		}
		if len(tried) == 0 {
			break
		}
		next, err := recheck(trial)
		if err != nil {
			return nil, nil, err
		}
		was, is := tally(report), tally(next)
		rejected := false
		for path, f := range tried {
			if is[tallied{path, ""}] > was[tallied{path, ""}] ||
				is[tallied{path, f.Rule}] >= was[tallied{path, f.Rule}] {
				failed[attemptOf(f)], rejected = true, true
			}
		}
		if rejected { // its errors may have hidden other files' findings, so those are tried again
			continue
		}
		for path, f := range tried {
			if changes[path] == nil {
				changes[path] = &Change{Path: path, Before: f.Range.File.Text}
			}
			changes[path].After, changes[path].Rules = trial[path], append(changes[path].Rules, f.Rule)
		}
		report, texts = next, trial
	}
	for _, f := range report.Findings {
		if f.Fix != nil && failed[attemptOf(f)] {
			f.Fix = nil
		}
	}
	return mapped(slices.Sorted(maps.Keys(changes)), func(path string) Change { return *changes[path] }), report, nil
}

// tallied is a rule in a file. With no rule, it stands for the file's errors.
type tallied struct{ path, rule string }

func tally(r *Report) map[tallied]int {
	counts := map[tallied]int{}
	for _, f := range r.Findings {
		counts[tallied{f.Range.Path(), f.Rule}]++
		if f.Severity == diag.Error {
			counts[tallied{f.Range.Path(), ""}]++
		}
	}
	return counts
}

// apply returns the text of a file after some edits. New lines end as the file's first does.
func apply(edits []Edit) string {
	file := edits[0].Range.File
	crlf := strings.HasPrefix(file.Text[file.Line(1).End:], "\r\n")
	var b strings.Builder
	done := 0
	for _, e := range slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int {
		return a.Range.Start - b.Range.Start
	}) {
		if crlf {
			e.Text = strings.ReplaceAll(strings.ReplaceAll(e.Text, "\r\n", "\n"), "\n", "\r\n")
		}
		b.WriteString(file.Text[done:max(done, e.Range.Start)] + e.Text)
		done = max(done, e.Range.End)
	}
	return b.String() + file.Text[done:]
}
