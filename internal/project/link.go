package project

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
)

// maxSuggestions bounds the search for near names, each of which looks at every action.
const maxSuggestions = 100

// index closes the list of actions that can be referred to.
func (c *compiler) index() {
	isTest := func(d *draft) bool { return d.Kind == graph.KindTest }
	unitTests := slices.DeleteFunc(slices.Clone(c.drafts), func(d *draft) bool { return !isTest(d) })
	c.drafts = append(slices.DeleteFunc(c.drafts, isTest), unitTests...)

	c.byName = make(map[string][]*draft, len(c.drafts))
	for _, d := range c.drafts {
		c.byName[d.Canonical.Name] = append(c.byName[d.Canonical.Name], d)
	}
}

// matches reports whether t is a name that the reference may stand for.
func (r reference) matches(t graph.Target) bool {
	return r.Name == t.Name && (r.Dataset == "" || r.Dataset == t.Dataset) &&
		(r.Project == "" || r.Project == t.Project)
}

// find returns the one action that a reference names, or reports to `from` that there is not one.
func (c *compiler) find(from *draft, r reference) *draft {
	var found []*draft
	var rejected *draft
	for _, d := range c.byName[r.Name] {
		if d.rejected {
			rejected = d
		} else if r.matches(d.Canonical) {
			found = append(found, d)
		}
	}
	switch {
	case len(found) == 1:
		return found[0]
	case len(found) > 1:
		d := c.report(from, diag.New(r.at, "%d actions are named %q", len(found), r.Target))
		for _, candidate := range found[:min(len(found), 5)] {
			d.Also(candidate.Range, candidate.Canonical.String())
		}
		d.Note("fix", "add the dataset, as in ref(%q, %q).", found[0].Canonical.Dataset, r.Name)
	case rejected != nil:
		c.report(from, diag.New(r.at, "%q is defined in %s, which has errors", r.Target, rejected.File))
		c.problems[len(c.problems)-1].consequent = true
	default:
		c.advise(c.report(from, diag.New(r.at, "no action is named %q", r.Target)), r)
	}
	return nil
}

// advise adds to d what a reference that matches nothing was probably meant to be.
func (c *compiler) advise(d *diag.Diagnostic, r reference) {
	parts := strings.Split(r.Name, ".")
	switch namesakes := c.byName[r.Name]; {
	case len(namesakes) > 0:
		d.Note("fix", "did you mean %q?", namesakes[0].Canonical)
	case len(parts) > 1 && c.byName[parts[len(parts)-1]] != nil:
		d.Note("fix", `a dot does not separate the parts of a name here: write ref("%s").`, strings.Join(parts, `", "`))
	case c.suggestions < maxSuggestions:
		c.suggestions++
		d.Suggest(r.Name, slices.Sorted(maps.Keys(c.byName)))
	}
}

// link turns references into dependencies, and checks the graph as a whole.
func (c *compiler) link() {
	checkers := map[string][]checker{}
	for _, d := range c.drafts {
		if d.Kind == graph.KindAssertion {
			for _, r := range d.wanted {
				checkers[r.Name] = append(checkers[r.Name], checker{d, r.Target})
			}
		}
	}
	for _, d := range c.drafts {
		c.linkDependencies(d, checkers)
	}
	c.checkDuplicates()
	c.checkCycles()
}

// checker is an assertion, with the name by which it refers to some action.
type checker struct {
	assertion *draft
	subject   graph.Target
}

func (c *compiler) linkDependencies(d *draft, checkers map[string][]checker) {
	seen := map[*draft]bool{}
	add := func(dependency *draft) {
		if !seen[dependency] {
			seen[dependency] = true
			d.Dependencies = append(d.Dependencies, dependency.Target)
		}
	}
	for _, r := range d.wanted {
		dependency := c.find(d, r)
		if dependency == nil {
			continue
		}
		add(dependency)
		if r.assertions == nil || !*r.assertions {
			continue
		}
		for _, check := range checkers[r.Name] {
			if r.matches(check.subject) && check.assertion != d {
				add(check.assertion)
			}
		}
	}
}

func (c *compiler) checkDuplicates() {
	type key struct {
		what string
		name graph.Target
	}
	earlier := make(map[key]*draft, 2*len(c.drafts))
	for _, d := range c.drafts {
		if d.rejected {
			continue
		}
		keys := []key{{"action", d.Target}, {"first name", d.quirks.firstName}}
		if d.Kind == graph.KindTest {
			keys = []key{{"test", graph.Target{Name: d.Canonical.Name}}}
		}
		for _, k := range keys {
			other := earlier[k]
			if other == nil {
				earlier[k] = d
				continue
			}
			message := fmt.Sprintf("%s is defined twice", k.name)
			found := c.report(d, diag.New(d.Range, "%s", message)).Also(other.Range, "first defined here")
			if k.what == "first name" {
				found.Note("fix",
					"Dataform compares names as they were before .schema() or .database(). Give those in the config.")
			}
			if d.Kind != graph.KindTest {
				c.report(other, diag.New(other.Range, "%s", message))
				c.problems[len(c.problems)-1].consequent = true
			}
			break
		}
	}
}

func (c *compiler) checkCycles() {
	// The JSON blames the file that Dataform blames. Its search starts
	// from an action's dependencies, and names the action that closes the circle.
	var starts []*graph.Action
	drafts := make(map[graph.Target]*draft, len(c.drafts))
	for _, d := range slices.Backward(c.drafts) {
		drafts[d.Target] = d
	}
	for _, d := range c.drafts {
		for _, t := range d.Dependencies {
			starts = append(starts, &drafts[t].Action)
		}
		starts = append(starts, &d.Action)
	}
	for _, cycle := range graph.New(starts).Cycles() {
		cycle = slices.Concat(cycle[len(cycle)-1:], cycle[:len(cycle)-1])
		var path []string
		var marks []diag.Mark
		for i, a := range cycle {
			next := cycle[(i+1)%len(cycle)]
			mark := diag.Mark{Range: a.Range, Label: a.Canonical.Name + " depends on " + next.Canonical.Name}
			j := slices.IndexFunc(drafts[a.Target].wanted, func(r reference) bool { return r.matches(next.Canonical) })
			if j >= 0 {
				mark.Range = drafts[a.Target].wanted[j].at
			}
			path, marks = append(path, a.Canonical.Name), append(marks, mark)
		}
		d := diag.New(marks[0].Range, "circular dependency: %s → %s", strings.Join(path, " → "), path[0])
		d.Label = marks[0].Label
		for _, mark := range marks[1:min(len(marks), 10)] {
			d.Also(mark.Range, mark.Label)
		}
		if len(cycle) == 1 {
			d.Note("fix", "to read the action's own table, use self().")
		}
		c.report(drafts[cycle[0].Target], d)
	}
}
