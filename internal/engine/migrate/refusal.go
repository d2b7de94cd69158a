package migrate

import (
	"fmt"
	"slices"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/sql/build"
)

// Refusal returns the reason, if there is one, why the mode does not allow some changes.
func (d Drift) Refusal(changes schema.Changes) error {
	problem, fix := d.obstacle(changes)
	if problem == "" {
		return nil
	}
	subject, why, otherwise := "query", "onSchemaChange is "+string(d.Mode), "run this action with --full-refresh"
	switch d.Mode {
	case SchemaOfWindow:
		why = "rows that are kept gain columns and wider types, and lose nothing unasked"
		if d.KeepHistory {
			otherwise = "change the table yourself with ALTER TABLE: history: keep refuses --full-refresh"
		}
	case SchemaOfArchive:
		subject, why = "source", "an archive gains columns and wider types, and never converts what it holds"
		fix, otherwise = "leave the column out with except", "archive a view that casts it"
	}
	return diag.New(d.At, "the %s no longer fits %s: %s", subject, d.Table.Name, problem).
		Note("why", "%s. Nothing was written.", why).Note("fix", "%s, or %s.", fix, otherwise)
}

func (d Drift) obstacle(changes schema.Changes) (problem, fix string) {
	added, removed, widened := changes.Of(schema.Added), changes.Of(schema.Removed), changes.Of(schema.Widened)
	if d.Mode == SchemaOfArchive {
		removed = nil
	}
	nested := removed.Where(func(c schema.Change) bool { return c.Path.Nested() })
	switch conflicts := d.conflicts(changes); {
	case len(conflicts) > 0:
		return strings.Join(conflicts, "; "), "give the query's columns the table's types and field names"
	case len(nested) > 0:
		return "it lacks the " + phrase(nested) + ", and BigQuery cannot drop a field from a record",
			"select a NULL of the same type in its place"
	case len(removed) > 0 && d.Mode == SchemaOfWindow:
		return "it lacks the " + phrase(removed), "select what is missing"
	case len(removed) > 0 && d.Mode != graph.SchemaSynchronize:
		return "it lacks the " + phrase(removed), `select what is missing, or set onSchemaChange: "SYNCHRONIZE"`
	case len(added) > 0 && d.Mode == graph.SchemaFail:
		return "it adds the " + phrase(added), `set onSchemaChange: "EXTEND"`
	case len(widened) > 0 && !d.evolves():
		return "it has a wider type for the " + phrase(widened), `set onSchemaChange: "EXTEND"`
	case len(removed) == len(d.Table.Schema):
		return "it has none of the table's columns", "keep at least one"
	}
	for _, c := range removed {
		use := d.layoutUse(c.Path[0])
		if use == "" && build.HasName(d.Keys, c.Path[0]) {
			use = "part of the uniqueKey"
		}
		if use != "" {
			return fmt.Sprintf("it lacks %s, which is %s and cannot be dropped", c.Path, use), "select it"
		}
	}
	for _, c := range widened {
		use := d.layoutUse(c.Path[0])
		if c.InArray {
			use = "in an array"
		}
		if use != "" {
			return fmt.Sprintf("%s is %s and cannot become %s", c.Path, use, c.New.Item()),
				"cast it to the table's type"
		}
	}
	return "", ""
}

// conflicts describes what no change of the table can mend.
func (d Drift) conflicts(changes schema.Changes) (found []string) {
	here, there := "the table", "the query"
	if d.Mode == SchemaOfArchive {
		here, there = "the archive", "the source"
	}
	for _, c := range changes.Of(schema.Incompatible) {
		found = append(found, fmt.Sprintf("%s is %s in %s and %s in %s", c.Path, c.Old.Type, here, c.New.Type, there))
	}
	if d.Mode == SchemaOfArchive {
		return found
	}
	for _, gone := range changes.Of(schema.Removed) {
		parent := gone.Path[:len(gone.Path)-1]
		i := slices.IndexFunc(changes, func(c schema.Change) bool {
			return c.Kind == schema.Added && slices.Equal(c.Path[:len(c.Path)-1], parent)
		})
		if i >= 0 && gone.Path.Nested() {
			found = append(found,
				fmt.Sprintf("%s is gone and %s is new, which looks like a rename", gone.Path, changes[i].Path))
		}
	}
	return found
}

func (d Drift) layoutUse(column string) string {
	switch t := d.Table; {
	case t.Partitioning != nil && strings.EqualFold(t.Partitioning.Column, column):
		return "the partition column"
	case build.HasName(t.Clustering, column):
		return "a clustering column"
	}
	return ""
}
