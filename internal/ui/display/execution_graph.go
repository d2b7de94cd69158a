package display

import (
	"io"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/plan"
	"tidemark/internal/engine/run"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/literal"
	"tidemark/internal/project/settings"
)

// The shape of `dataform run --dry-run --json`. The keys method, reason and purpose are Tidemark's own.

type executionGraphJSON struct {
	ProjectConfig  literal.Value `json:"projectConfig"`
	RunConfig      runConfigJSON `json:"runConfig"`
	WarehouseState struct {
		Tables []tableStateJSON `json:"tables,omitempty"`
	} `json:"warehouseState"`
	Actions []executionJSON `json:"actions"`
}

type runConfigJSON struct {
	Actions           []string `json:"actions,omitempty"`
	Tags              []string `json:"tags,omitempty"`
	FullRefresh       bool     `json:"fullRefresh"`
	IncludeDeps       bool     `json:"includeDependencies,omitempty"`
	IncludeDependents bool     `json:"includeDependents,omitempty"`
}

type targetJSON struct {
	Schema   string `json:"schema,omitempty"`
	Name     string `json:"name"`
	Database string `json:"database,omitempty"`
}

type tableStateJSON struct {
	Target targetJSON  `json:"target"`
	Type   string      `json:"type"`
	Fields []fieldJSON `json:"fields"`
}

type fieldJSON struct {
	Name string `json:"name"`
}

type executionJSON struct {
	Target       targetJSON   `json:"target"`
	FileName     string       `json:"fileName,omitempty"`
	Type         string       `json:"type"`
	TableType    graph.Kind   `json:"tableType,omitempty"`
	Dependencies []targetJSON `json:"dependencyTargets,omitempty"`
	Method       plan.Method  `json:"method,omitempty"`
	Reason       string       `json:"reason,omitempty"`
	Tasks        []taskJSON   `json:"tasks,omitempty"`
	Error        *problemJSON `json:"error,omitempty"`
}

type taskJSON struct {
	Type      string `json:"type"`
	Statement string `json:"statement"`
	Purpose   string `json:"purpose"`
}

// ExecutionGraphJSON writes the plans of a run as Dataform does.
func ExecutionGraphJSON(
	w io.Writer, project *settings.Dataform, selection graph.Selection, options plan.Options, report *run.Report,
) error {
	config, _ := project.ProjectConfig()
	out := executionGraphJSON{
		ProjectConfig: literal.Value{Kind: literal.Object, Fields: config},
		RunConfig: runConfigJSON{
			selection.Actions, selection.Tags, options.FullRefresh, selection.IncludeDeps, selection.IncludeDependents,
		},
		Actions: []executionJSON{},
	}
	for _, result := range report.Results {
		out.Actions = append(out.Actions, executionOf(result))
		if result.Before != nil {
			state := tableStateOf(result.Action.Target, result.Before)
			out.WarehouseState.Tables = append(out.WarehouseState.Tables, state)
		}
	}
	return writeJSON(w, out)
}

func targetOf(t graph.Target) targetJSON { return targetJSON{t.Dataset, t.Name, t.Project} }

func tableStateOf(target graph.Target, table *catalog.Table) tableStateJSON {
	state := tableStateJSON{Target: targetOf(target), Type: "UNKNOWN"}
	if table.Kind.Writable() {
		state.Type = "TABLE"
	} else if table.Kind == catalog.View {
		state.Type = "VIEW"
	}
	for _, name := range table.Schema.Names() {
		state.Fields = append(state.Fields, fieldJSON{name})
	}
	return state
}

func executionOf(result *commit.Result) executionJSON {
	action := result.Action
	e := executionJSON{Target: targetOf(action.Target), FileName: action.File, Type: "operation"}
	if action.Table != nil {
		e.Type, e.TableType = "table", action.Kind
	} else if action.Assertion != nil {
		e.Type = "assertion"
	}
	for _, dependency := range action.Dependencies {
		e.Dependencies = append(e.Dependencies, targetOf(dependency))
	}
	if result.Failure != nil {
		e.Error = new(problemOf(result.Failure))
	}
	if result.Plan == nil {
		return e
	}
	e.Method, e.Reason = result.Plan.Method, result.Plan.Reason
	for _, step := range result.Plan.Steps {
		switch step := step.(type) {
		case plan.Script:
			e.Tasks = append(e.Tasks, taskJSON{"statement", step.SQL.String(), step.Purpose})
		case plan.Count:
			e.Tasks = append(e.Tasks, taskJSON{"assertion", step.SQL.String(), step.Purpose})
		}
	}
	return e
}
