package cli

import (
	"github.com/spf13/cobra"

	"tidemark/internal/project/graph"
)

// selectionFlags are --actions, --tags, --include-deps and --include-dependents.
type selectionFlags struct {
	graph.Selection
	prefix string
	cmd    *cobra.Command
}

// newSelectionFlags adds the selection flags to cmd, each with the given prefix.
func newSelectionFlags(cmd *cobra.Command, prefix string) *selectionFlags {
	s := &selectionFlags{prefix: prefix, cmd: cmd}
	f := cmd.Flags()
	wordsFlag(f, &s.Actions, prefix+"actions", "only these actions: name or dataset.name, with * for any text")
	wordsFlag(f, &s.Tags, prefix+"tags", "only the actions with one of these tags")
	f.BoolVar(&s.IncludeDeps, prefix+"include-deps", false, "also what the selected actions depend on")
	f.BoolVar(&s.IncludeDependents, prefix+"include-dependents", false, "also what depends on the selected actions")
	completeSelection(cmd, prefix)
	return s
}

// apply returns the selected runnable actions, each after its dependencies.
func (s *selectionFlags) apply(g *graph.Graph) ([]*graph.Action, error) {
	// An unset shell variable must not turn a small selection into the whole project.
	if f := s.cmd.Flags(); len(s.Actions)+len(s.Tags) == 0 && (f.Changed(s.prefix+"actions") || f.Changed(s.prefix+"tags")) {
		return nil, usageErrorf("--%[1]sactions or --%[1]stags was given an empty value; leave it out to select everything", s.prefix)
	}
	if s.IsEmpty() && (s.IncludeDeps || s.IncludeDependents) {
		return nil, usageErrorf("--%[1]sinclude-deps and --%[1]sinclude-dependents need --%[1]sactions or --%[1]stags", s.prefix)
	}
	return g.Select(s.Selection)
}
