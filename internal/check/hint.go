package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/props"
	"tidemark/internal/sql/prune/mapping"
	"tidemark/internal/sql/sqltree"
)

// Hint is advice about strategy: window. Unlike a finding, it says that nothing is wrong.
type Hint struct {
	Range   diag.Range
	Table   catalog.Name
	Kind    HintKind
	Message string
}

// HintKind names a kind of hint.
type HintKind string

// The kinds of hint.
const (
	CouldUseWindow HintKind = "could-use-window"
	UsesWindow     HintKind = "uses-window"
	WindowRebuilds HintKind = "window-rebuilds"
)

// hint says what would rebuild a table that has the strategy, or whether the strategy would suit one that has not.
func (c *checker) hint(action *graph.Action, full []*script) {
	if action.Table == nil || action.Kind == graph.KindView || len(full) == 0 || full[0].main() == nil {
		return
	}
	s, name, entry := full[0], c.nameOf(action), c.Tables[action.Target]
	add := func(kind HintKind, at diag.Range, format string, args ...any) {
		c.report.Hints = append(c.report.Hints, Hint{at, name, kind, fmt.Sprintf(format, args...)})
	}
	switch {
	case entry.Window != nil:
		add(UsesWindow, entry.At, "only Tidemark updates %s in part; if Google's Dataform still runs it, "+
			"that rebuilds it in full", name.Short())
		for _, r := range c.tryWindow(s, *entry.Window) {
			add(WindowRebuilds, cmp.Or(r.At, entry.At), "%s rebuilds %s: %s", r.On, name.Short(), r.Reason)
		}
	case !s.suitsWindow():
	case action.Kind == graph.KindIncremental:
		add(CouldUseWindow, keyOf(action, "type"),
			"the full query of %s suits strategy: window, which needs no incremental logic and also repairs late rows",
			name.Short())
	default:
		add(CouldUseWindow, keyOf(action, "type"),
			"%s is rebuilt on every run; with strategy: window, only the partitions that change would be", name.Short())
	}
}

// suitsWindow reports whether the table reads partitioned sources, all of which map to its partitions.
// A source with no partitions is no obstacle: such tables seldom change.
func (s *script) suitsWindow() (mapped bool) {
	create, typed := s.main().Tree.(*sqltree.CreateTable)
	if !typed || create.Partitioning == nil || create.Schema.Index(create.Partitioning.Column) < 0 {
		return false
	}
	for _, part := range s.Parts[:slices.Index(s.Parts, s.main())+1] {
		if _, found := props.Unstable(part.Tree); found {
			return false
		}
	}
	column := create.Query.Columns[create.Schema.Index(create.Partitioning.Column)]
	for _, input := range mapping.Derive(create.Query.Scan, column, mapping.Env{
		Zone: time.UTC, Views: s.checker.views,
	}) {
		table := input.Scan.Table
		if input.Map == nil && (table.Partitioning != nil || table.Kind == catalog.Wildcard) {
			return false
		}
		mapped = mapped || input.Map != nil
	}
	return mapped
}
