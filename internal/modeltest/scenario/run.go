package scenario

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/modeltest/sandbox"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/literal"
	"tidemark/internal/workspace"
)

// everything is what a run step names to run the whole project.
const everything = "all"

func (p *player) run(s step) error {
	actions, err := p.selected(s)
	if err != nil {
		return err
	}
	if err := p.provideSources(actions); err != nil {
		return err
	}
	how, wanted := sandbox.Run{FullRefresh: s.Field("fullRefresh").Bool}, s.Field("fails").Text
	if f := s.Field("interrupt"); s.has(f.Key) {
		if how.Interrupt, err = p.action(f.Text, f.At()); err != nil {
			return err
		}
	}
	if p.lastRun, err = p.box.Try(p.ctx, how, actions...); err != nil {
		return err
	}

	failed, interrupted := false, false
	for _, result := range p.lastRun.Results {
		switch {
		case result.Status != commit.Failed:
		case result.Action == how.Interrupt && strings.Contains(result.Reason, sandbox.Interrupted):
			interrupted = true
		case wanted != "" && !result.Unsupported && strings.Contains(result.Failure.Message, wanted):
			failed = true
		default:
			return result.Err()
		}
	}
	switch {
	case wanted != "" && !failed:
		return mismatch{fmt.Sprintf("expected a failure with %q, but there was none", wanted)}
	case how.Interrupt != nil && !interrupted:
		return mismatch{fmt.Sprintf("%s was to be interrupted, but it wrote nothing, "+
			"or its own handler caught the failure", how.Interrupt.Target.Short())}
	}
	return nil
}

func (p *player) selected(s step) ([]*graph.Action, error) {
	selection := graph.Selection{IncludeDeps: s.Field("includeDeps").Bool}
	if s.head.Text != everything {
		for _, name := range words(s.head) {
			action, err := p.action(name, s.head.At())
			if err != nil {
				return nil, err
			}
			selection.Actions = append(selection.Actions, action.Target.String())
		}
	}
	return p.project.Graph.Select(selection)
}

// Runs reports whether the scenario runs any of the actions. So it does, to be safe, if it names one that is not there.
func (s *Scenario) Runs(in *workspace.Project, actions []*graph.Action) bool {
	p := &player{project: in}
	return slices.ContainsFunc(s.steps, func(step step) bool {
		if step.verb.name != "run" {
			return false
		}
		selected, err := p.selected(step)
		return err != nil ||
			slices.ContainsFunc(selected, func(a *graph.Action) bool { return slices.Contains(actions, a) })
	})
}

func (p *player) expectReads(s step) error {
	if p.lastRun == nil {
		return diag.New(s.head.AtKey(), "expectReads is about the last run, and there has been none")
	}
	table, err := p.table(s.head)
	if err != nil {
		return err
	}
	var by *graph.Action
	if f := s.Field("by"); s.has(f.Key) {
		if by, err = p.action(f.Text, f.At()); err != nil {
			return err
		}
	}
	var excess mismatch
	limit, most := int(s.given.Number), -1
	for _, result := range p.lastRun.Results {
		for _, read := range result.Stats.Reads {
			if read.Table != table || by != nil && by.Target != result.Action.Target {
				continue
			}
			most = max(most, read.PartitionsRead)
			if read.PartitionsRead > limit {
				excess = append(excess, fmt.Sprintf("%s read %d of %d partitions; expected at most %d",
					result.Action.Target.Short(), read.PartitionsRead, read.PartitionsTotal, limit))
			}
		}
	}
	switch {
	case most < 0:
		return p.checkPartitioned(table, s.head)
	case excess == nil:
		return nil
	case p.updates != nil:
		return p.updates.replace(s.given, fmt.Sprint("atMost: ", most))
	}
	return excess
}

// checkPartitioned refuses a limit that no run could pass.
func (p *player) checkPartitioned(name catalog.Name, f literal.Field) error {
	if isWildcard(name) && p.shards[name] == nil && p.Schemas[name] == nil {
		return diag.New(f.At(), "the last run read no wildcard %s", name)
	} else if isWildcard(name) {
		return nil
	}
	table, err := p.box.Table(p.ctx, name)
	if err == nil && table.Partitioning == nil {
		return diag.New(f.At(), "%s has no partitions to count", name).Note("fix", "create it with partitionBy.")
	}
	return err
}
