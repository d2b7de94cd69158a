package model

import (
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
)

// Document returns the step, if one is needed, that gives a table what its config says of it.
func Document(action *graph.Action) []plan.Step {
	if action.Description == "" && len(action.Columns) == 0 && len(action.Table.Labels) == 0 {
		return nil
	}
	return []plan.Step{plan.Patch{
		Heading: plan.Heading{Purpose: "set descriptions, labels and policy tags"}, Table: plan.Name(action.Target),
		For: func(table *catalog.Table) (*warehouse.Patch, diag.List) { return Patch(action, table) },
	}}
}

// Patch returns the change that gives a table its action's description, labels, column descriptions
// and policy tags, or nil if it has them: BigQuery limits how often metadata may change.
// A documented column that the table lacks is ignored, with a warning if it was to be protected.
func Patch(action *graph.Action, table *catalog.Table) (*warehouse.Patch, diag.List) {
	patch := &warehouse.Patch{ETag: table.ETag}
	if action.Description != "" && action.Description != table.Description {
		patch.Description = &action.Description
	}
	for _, label := range action.Table.Labels {
		if old, ok := table.Labels[label.Key]; !ok || old != label.Value {
			if patch.Labels == nil {
				patch.Labels = map[string]string{}
			}
			patch.Labels[label.Key] = label.Value
		}
	}

	var warnings diag.List
	fields := table.Schema.Clone()
	for _, column := range action.Columns {
		switch field := fields.Find(column.Path); {
		case field == nil && len(column.PolicyTags) > 0:
			warnings = append(warnings,
				diag.Warn(action.Range, "%s has no column %s, so its policy tags protect nothing",
					table.Name, strings.Join(column.Path, ".")))
		case field != nil && describe(field, column):
			patch.Schema = fields
		}
	}
	if patch.Description == nil && patch.Labels == nil && patch.Schema == nil {
		return nil, warnings
	}
	return patch, warnings
}

// describe gives a field what the column documents, and reports whether that changed it.
func describe(field *schema.Field, column graph.Column) (changed bool) {
	if column.Description != "" && column.Description != field.Description {
		field.Description, changed = column.Description, true
	}
	if len(column.PolicyTags) > 0 && !slices.Equal(column.PolicyTags, field.PolicyTags) {
		field.PolicyTags, changed = column.PolicyTags, true
	}
	return changed
}
