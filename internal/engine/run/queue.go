package run

import "tidemark/internal/project/graph"

// queue hands out each action once all its dependencies among the queued actions are done.
type queue struct {
	dependencies map[*graph.Action][]*graph.Action
	dependents   map[*graph.Action][]*graph.Action
	waitingFor   map[*graph.Action]int
	ready        []*graph.Action
}

func newQueue(actions []*graph.Action) *queue {
	q := &queue{
		dependencies: map[*graph.Action][]*graph.Action{},
		dependents:   map[*graph.Action][]*graph.Action{},
		waitingFor:   map[*graph.Action]int{},
	}
	earlier := make(map[graph.Target]*graph.Action, len(actions))
	for _, action := range actions {
		for _, target := range action.Dependencies {
			if dependency := earlier[target]; dependency != nil {
				q.dependencies[action] = append(q.dependencies[action], dependency)
				q.dependents[dependency] = append(q.dependents[dependency], action)
				q.waitingFor[action]++
			}
		}
		earlier[action.Target] = action
		if q.waitingFor[action] == 0 {
			q.ready = append(q.ready, action)
		}
	}
	return q
}

func (q *queue) hasReady() bool { return len(q.ready) > 0 }

func (q *queue) next() *graph.Action {
	action := q.ready[0]
	q.ready = q.ready[1:]
	return action
}

func (q *queue) done(action *graph.Action) {
	for _, dependent := range q.dependents[action] {
		q.waitingFor[dependent]--
		if q.waitingFor[dependent] == 0 {
			q.ready = append(q.ready, dependent)
		}
	}
}
