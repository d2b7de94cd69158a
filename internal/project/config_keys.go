package project

import (
	"slices"

	"tidemark/internal/project/graph"
)

// kinds is a set of kinds of action.
type kinds uint8

const (
	tables kinds = 1 << iota
	views
	incrementals
	assertions
	operations
	declarations
	tests

	relations = tables | views | incrementals
	runnables = relations | assertions | operations
)

// allKinds is in the order of the bits of kinds.
var allKinds = []graph.Kind{
	graph.KindTable, graph.KindView, graph.KindIncremental, graph.KindAssertion,
	graph.KindOperations, graph.KindDeclaration, graph.KindTest,
}

func (set kinds) has(kind graph.Kind) bool { return set&(1<<slices.Index(allKinds, kind)) != 0 }

func (set kinds) names() []string {
	var names []string
	for _, kind := range allKinds {
		if set.has(kind) {
			names = append(names, string(kind))
		}
	}
	return names
}

// configKey is a key of a config block, and the kinds of action that take it.
type configKey struct {
	name  string
	kinds kinds
}

var configKeys = []configKey{
	{"type", runnables | declarations | tests},
	{"name", runnables | declarations | tests},
	{"schema", runnables | declarations},
	{"dataset", runnables | declarations | tests},
	{"database", runnables | declarations},
	{"project", runnables | declarations},
	{"description", runnables | declarations},
	{"tags", runnables | declarations | tests},
	{"filename", runnables | declarations | tests},
	{"fileName", runnables},
	{"disabled", runnables},
	{"dependencies", runnables},
	{"dependencyTargets", runnables},
	{"dependOnDependencyAssertions", runnables},
	{"hermetic", runnables},
	{"reservation", runnables},
	{"metadata", relations | assertions},
	{"columns", relations | operations | declarations},
	{"assertions", relations},
	{"preOperations", relations},
	{"postOperations", relations},
	{"bigquery", relations},
	{"materialized", views},
	{"preserveGovernanceControls", tables},
	{"uniqueKey", incrementals},
	{"incrementalStrategy", incrementals},
	{"onSchemaChange", incrementals},
	{"protected", incrementals},
	{"hasOutput", operations},
}

// bigQueryKeys may stand at the top of a config or under "bigquery".
var bigQueryKeys = []configKey{
	{"partitionBy", relations},
	{"clusterBy", relations},
	{"labels", relations},
	{"additionalOptions", relations},
	{"partitionExpirationDays", tables | incrementals},
	{"requirePartitionFilter", tables | incrementals},
	{"iceberg", tables | incrementals},
	{"updatePartitionFilter", incrementals},
	{"incrementalPredicates", incrementals},
}

var topLevelKeys = slices.Concat(configKeys, bigQueryKeys)
