package cli

import (
	"errors"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/project"
	"tidemark/internal/project/changes"
	"tidemark/internal/project/graph"
)

// changesFlag is --changed-since.
type changesFlag struct {
	ref     string
	project *projectFlags
}

func newChangesFlag(cmd *cobra.Command, project *projectFlags) *changesFlag {
	c := &changesFlag{project: project}
	cmd.Flags().Var(parsed("GIT_REF", storeIn(&c.ref), func(ref string) (string, error) {
		if ref == "" {
			return "", errors.New("want a branch, tag or commit")
		}
		// Both compilations see one moment, or a date from JavaScript would count as a change.
		project.options.Now = sync.OnceValue(project.options.Now)
		return ref, nil
	}), "changed-since", "only the actions whose compiled SQL, config or settings differ from those at this commit")
	return c
}

// actions returns the actions that have changed, or nil if the flag is not given.
func (c *changesFlag) actions(cmd *cobra.Command, p *project.Project) (map[graph.Target]bool, error) {
	changed, _, err := c.find(cmd, p, nil)
	return changed, err
}

// find is actions, and also says which of some files of the project have changed.
func (c *changesFlag) find(cmd *cobra.Command, p *project.Project, files []string) (map[graph.Target]bool, map[string]bool, error) {
	if c.ref == "" {
		return nil, nil, nil
	}
	scratch, err := os.MkdirTemp("", "tidemark-since-")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	old, err := changes.Checkout(cmd.Context(), p.Dir, c.ref, scratch)
	if err != nil {
		return nil, nil, err
	}
	before, err := c.compile(cmd, old)
	if err != nil {
		return nil, nil, err
	}
	actions, changedFiles := changes.Actions(before, versionOf(p)), map[string]bool{}
	for _, name := range files {
		changedFiles[name] = changes.File(old, p.Dir, name)
	}
	cmd.PrintErrf("%s changed since %s.\n", english.Count(len(actions), "action"), diag.Printable(c.ref))
	return actions, changedFiles, nil
}

func (c *changesFlag) compile(cmd *cobra.Command, old string) (changes.Version, error) {
	if !isDataformProject(old) {
		return changes.Version{}, nil
	}
	before, err := compileQuietly(cmd.Context(), old, c.project.options)
	if list, ok := errors.AsType[diag.List](err); ok {
		return changes.Version{}, diag.New(diag.Range{}, "the project does not compile at %s, so there is nothing to compare with", c.ref).Note("why", "%v", list[0])
	}
	if err != nil {
		return changes.Version{}, err
	}
	return versionOf(before), nil
}

func versionOf(p *project.Project) changes.Version {
	tables, _ := p.TableSettings() // faulty ones are for the command to report, after any compile errors
	return changes.Version{Actions: p.Graph.Actions, Tables: tables}
}
