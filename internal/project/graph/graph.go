// Package graph holds a compiled project: plain actions, each with its SQL and its dependencies.
package graph

import "slices"

// Graph is a set of actions. It must not be changed once built.
type Graph struct {
	Actions []*Action // in order of definition, unit tests included

	byTarget map[Target]*Action
}

// New returns the graph of the given actions.
func New(actions []*Action) *Graph {
	g := &Graph{Actions: actions, byTarget: make(map[Target]*Action, len(actions))}
	for _, a := range slices.Backward(actions) {
		g.byTarget[a.Target] = a
	}
	return g
}

// Lookup returns the action with the given final name, or nil.
func (g *Graph) Lookup(t Target) *Action { return g.byTarget[t] }

// OfKind returns the actions of the given kinds, in order of definition.
func (g *Graph) OfKind(kinds ...Kind) []*Action {
	var found []*Action
	for _, a := range g.Actions {
		if slices.Contains(kinds, a.Kind) {
			found = append(found, a)
		}
	}
	return found
}

// Runnable reports whether the action is one that `run` executes: not a declaration or a unit test.
func (a *Action) Runnable() bool { return a.Kind != KindDeclaration && a.Kind != KindTest }

// Sorted returns all actions, each after its dependencies and otherwise in order of definition.
func (g *Graph) Sorted() []*Action {
	order, _ := g.walk()
	return order
}

// Cycles returns circular dependencies: at least one for each set of actions that depend on
// one another. In each, an action depends on the next, and the last on the first.
func (g *Graph) Cycles() [][]*Action {
	_, cycles := g.walk()
	return cycles
}

func (g *Graph) walk() (order []*Action, cycles [][]*Action) {
	const done = -1
	depth := make(map[*Action]int, len(g.Actions)) // 1 + the index in path, or done
	var path []*Action
	reported := 0 // path[:reported] is part of, or leads to, a cycle already found
	var visit func(*Action)
	visit = func(a *Action) {
		if d := depth[a]; d != 0 {
			if d > reported {
				cycles, reported = append(cycles, slices.Clone(path[d-1:])), len(path)
			}
			return
		}
		path = append(path, a)
		depth[a] = len(path)
		for _, t := range a.Dependencies {
			if dependency := g.Lookup(t); dependency != nil {
				visit(dependency)
			}
		}
		path, depth[a] = path[:len(path)-1], done
		reported = min(reported, len(path))
		order = append(order, a)
	}
	for _, a := range g.Actions {
		visit(a)
	}
	return order, cycles
}
