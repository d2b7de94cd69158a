package commit

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
	"tidemark/internal/diag"
	"tidemark/internal/engine/plan"
)

// errProtected asks for a new decision, now that the table's grants are known.
var errProtected = errors.New("the table has grants of its own")

// protect comes before a plan that replaces the table. A successor is given its grants. It cannot be given its row
// policies without showing all rows meanwhile. CREATE OR REPLACE keeps grants, and the model may create policies again.
func (t *task) protect(ctx context.Context, p *plan.Plan) error {
	table, succeeds := t.result.Before, p.Aside.Object != ""
	if !succeeds && !p.Recreates || table == nil || !table.Kind.Writable() || t.protection != nil ||
		t.Mode == PlanOnly {
		return nil
	}
	found, err := t.Warehouse.Protection(ctx, table)
	if err != nil {
		return plan.Noted(err, "why", "A table is replaced only once its grants and row access policies are known.")
	}
	var lost string
	switch {
	case slices.ContainsFunc(found.RowPolicies, func(id string) bool {
		return succeeds || !creates(p, id, table.Name)
	}):
		lost = "row access policies"
	case !succeeds || len(found.Grants) == 0:
		return nil
	case slices.ContainsFunc(found.Grants, func(g catalog.Grant) bool { return g.Conditional }):
		lost = "grants that have conditions"
	default:
		t.protection = &found
		return errProtected
	}
	return diag.New(t.Action.Range, "%s has %s, which replacing it would remove", table.Name, lost).
		Note("note", "Nothing was written.").
		Note("fix", "keep their definitions, take away its readers' access to the table, and drop them. "+
			"Run this again, and put them back before the access.")
}

// creates reports whether a plan creates a row access policy on a table. An empty id stands for any.
func creates(p *plan.Plan, id string, table catalog.Name) bool {
	for _, step := range p.Steps {
		code := sqltext.Code(step.Head().SQL.String())
		for i := 0; i+6 < len(code); i++ {
			if !code[i].Is("CREATE") && !code[i].Is("REPLACE") || !code[i+1].Is("ROW") || !code[i+3].Is("POLICY") {
				continue
			}
			rest := code[i+4:]
			on := slices.IndexFunc(rest, func(t sqltext.Token) bool { return t.Is("ON") })
			end := slices.IndexFunc(rest, func(t sqltext.Token) bool { return t.Is("GRANT") || t.Is("FILTER") })
			if on > 0 && end > on && (id == "" || rest[on-1].Name() == id) && table.EndsIn(pathOf(rest[on+1:end])) {
				return true
			}
		}
	}
	return false
}

func pathOf(tokens []sqltext.Token) string {
	var path strings.Builder
	for _, t := range tokens {
		path.WriteString(strings.Trim(t.Text, "`"))
	}
	return path.String()
}

// withGrants adds to a failure the grants that may have gone with the old table.
func (t *task) withGrants(failure error) error {
	if failure == nil || t.protection == nil {
		return failure
	}
	return plan.Noted(failure, "fix", "if the table has lost its grants, these give them back: "+
		strings.ReplaceAll(plan.Grants(t.protection, t.Name()).String(), "\n", " "))
}
