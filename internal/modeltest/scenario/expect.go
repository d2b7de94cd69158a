package scenario

import (
	"slices"
	"strings"

	"tidemark/internal/bq/schema"
	"tidemark/internal/datadiff"
	"tidemark/internal/diag"
	"tidemark/internal/project/graph"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/tableio"
)

func (p *player) expect(s step) error {
	name, err := p.table(s.head)
	if err != nil {
		return err
	}
	got, err := tableio.Read(p.ctx, p.box, name)
	if err != nil {
		return err
	}
	compared, err := comparedColumns(s, got.Columns)
	if err != nil {
		return err
	}
	got = datadiff.Keep(got, compared)

	var want warehouse.Result
	switch s.given.Key {
	case "matches":
		return p.expectRefresh(s, got, compared)
	case "query":
		want, err = p.query(sqlOf("", s.given, ""))
		want = datadiff.Keep(want, compared)
	default:
		want, err = p.written(s, got.Columns)
	}
	var differences []string
	if err == nil {
		if differences = datadiff.Describe(want, got, false); differences == nil {
			return nil
		}
		err = mismatch(differences)
	}
	if p.updates != nil && s.given.Key != "query" && p.ctx.Err() == nil { // the old rows may not even fit the table
		return p.rewriteRows(s.given, got)
	}
	return err
}

// comparedColumns applies only and except.
func comparedColumns(s step, columns schema.Schema) (func(name string) bool, error) {
	lists := func(key, name string) bool {
		return slices.ContainsFunc(words(s.Field(key)), func(listed string) bool {
			return strings.EqualFold(listed, name)
		})
	}
	for _, key := range []string{"only", "except"} {
		for _, name := range words(s.Field(key)) {
			if columns.Index(name) < 0 {
				return nil, diag.New(s.Field(key).At(), "%s has no column %q", s.head.Text, name).
					Suggest(name, columns.Names())
			}
		}
	}
	compared := func(name string) bool { return (!s.has("only") || lists("only", name)) && !lists("except", name) }
	if !slices.ContainsFunc(columns.Names(), compared) {
		return nil, diag.New(s.Field("except").At(), "no column is left to compare")
	}
	return compared, nil
}

// written reads the rows that a step spells out as values of the given columns.
func (p *player) written(s step, columns schema.Schema) (warehouse.Result, error) {
	create := "CREATE OR REPLACE TABLE " + scratch.SQL() + " (" + columns.ColumnList() + ")"
	_, err := tableio.Exec(p.ctx, p.box, warehouse.CreateDataset(scratch.Parent(), "")+";\n"+create)
	if err == nil {
		err = p.load(scratch, columns, s.given)
	}
	if err != nil {
		return warehouse.Result{}, err
	}
	return tableio.Exec(p.ctx, p.box, "SELECT * FROM "+scratch.SQL())
}

// expectRefresh compares a table with its full refresh.
func (p *player) expectRefresh(s step, got warehouse.Result, compared func(string) bool) error {
	isTable := func(a *graph.Action) bool { return a.Kind == graph.KindIncremental || a.Kind == graph.KindTable }
	models := named(p.project.Graph, s.head.Text, isTable)
	if len(models) != 1 {
		return diag.New(s.head.At(), "%s is not a table that the project builds, so it has no full refresh",
			s.head.Text)
	}
	refreshed, err := p.box.Refreshed(p.ctx, models[0])
	if err != nil {
		return err
	}
	if drift := datadiff.Between(got, datadiff.Keep(refreshed, compared)); drift.Found() {
		return append(mismatch{"against a full refresh, " + drift.String()}, drift.Lines...)
	}
	return nil
}
