package endtoend

import (
	"flag"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/schema"
	"tidemark/internal/bq/value"
	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/engine/migrate"
	"tidemark/internal/engine/plan"
	"tidemark/internal/project/graph"
)

var drifts = flag.Int("drifts", 6, "how many random pairs of schemas TestValuesFollowNames tries")

// shapes makes random schemas and values. Few kinds are used, so that fields which swapped would still fit.
type shapes struct {
	*rand.Rand

	serial int // no two fields have one name, nor two leaves one value
}

func (s *shapes) field(depth int) schema.Field {
	s.serial++
	f := schema.Field{
		Name: pick(s.Rand, "f", "select ", "Item") + fmt.Sprint(s.serial),
		Type: pick(s.Rand, schema.Int64, schema.Float64, schema.String).Type(),
	}
	if depth > 0 && s.IntN(3) > 0 {
		f.Type = schema.StructOf(s.fields(depth - 1)...)
	}
	if s.IntN(3) == 0 {
		f.Type = schema.ArrayOf(f.Type)
	}
	return f
}

func (s *shapes) fields(depth int) (fields schema.Schema) {
	for range 2 + s.IntN(2) {
		fields = append(fields, s.field(depth))
	}
	return fields
}

// drifted shuffles fields, changes their letter case, narrows and adds some, and if it may, removes some.
func (s *shapes) drifted(t schema.Type, removes bool) schema.Type {
	switch t.Kind {
	case schema.Float64:
		return pick(s.Rand, schema.Float64, schema.Int64).Type()
	case schema.Array:
		return schema.ArrayOf(s.drifted(*t.Elem, removes))
	case schema.Struct:
		var fields schema.Schema
		for i, f := range t.Fields {
			if !removes || i == 0 || s.IntN(3) > 0 {
				fields = append(fields,
					schema.Field{Name: pick(s.Rand, f.Name, strings.ToUpper(f.Name)), Type: s.drifted(f.Type, removes)})
			}
		}
		if s.IntN(3) == 0 {
			fields = append(fields, s.field(1))
		}
		s.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
		return schema.StructOf(fields...)
	}
	return t
}

func (s *shapes) value(t schema.Type, nullable bool) value.Value {
	s.serial++
	switch {
	case t.Kind == schema.Array:
		items := value.Array{}
		for range s.IntN(4) {
			items = append(items, s.value(*t.Elem, false))
		}
		return items
	case nullable && s.IntN(5) == 0:
		return nil
	case t.Kind == schema.Struct:
		var record value.Struct
		for _, f := range t.Fields {
			record = append(record, s.value(f.Type, true))
		}
		return record
	}
	return map[schema.Kind]value.Value{
		schema.Int64: value.Int(-s.serial), schema.Float64: value.Float(-s.serial),
		schema.String: value.String(fmt.Sprint(-s.serial)),
	}[t.Kind]
}

// leaves lists what a value holds by path, whatever the order of its fields. It marks each record that is not NULL.
func leaves(path string, v value.Value, t schema.Type, only schema.Type) (found []string) {
	switch v := v.(type) {
	case nil:
	case value.Array:
		for i, item := range v {
			found = append(found, leaves(fmt.Sprintf("%s[%d]", path, i), item, *t.Elem, *only.Elem)...)
		}
	case value.Struct:
		found = append(found, path)
		for i, f := range t.Fields {
			if kept := only.Fields.Find(schema.Path{f.Name}); kept != nil {
				found = append(found, leaves(path+"."+strings.ToLower(f.Name), v[i], f.Type, kept.Type)...)
			}
		}
	default:
		number, _ := new(big.Rat).SetString(value.Text(v))
		found = append(found, path+" = "+number.RatString())
	}
	slices.Sort(found)
	return found
}

// TestValuesFollowNames appends rows of a drifted schema to a table, and finds each value under the path that it had.
func TestValuesFollowNames(t *testing.T) {
	w := newWorkshop(t, "CREATE SCHEMA mart")
	for seed := range *drifts {
		s := &shapes{Rand: rand.New(rand.NewPCG(uint64(seed), 2))}
		mode := []graph.OnSchemaChange{graph.SchemaExtend, graph.SchemaIgnore, migrate.SchemaOfArchive}[seed%3]
		before := schema.StructOf(s.fields(3)...)
		query := s.drifted(before, mode == migrate.SchemaOfArchive)
		old, fresh := s.value(before, false), s.value(query, false)
		name := catalog.Name{Project: "demo", Dataset: "mart", Object: fmt.Sprint("t", seed)}
		w.rows(fmt.Sprintf("CREATE TABLE %s AS SELECT 1 AS id, %s.*", name.SQL(), value.Literal(old, before)))

		inc := &graph.Incremental{
			OnSchemaChange: mode,
			Script:         graph.Script{Query: diag.Plain("SELECT " + value.Literal(fresh, query) + ".*, 2 AS id")},
		}
		action := &graph.Action{
			Kind: graph.KindIncremental, Target: graph.Target{Project: "demo", Dataset: "mart", Name: name.Object},
			Table: &graph.Table{Incremental: inc},
		}
		if result := w.run(action, commit.Execute, plan.Options{}); result.Status != commit.OK {
			t.Fatalf("seed %d, %s: %s\n%s\n%s", seed, mode, result.Reason, before, query)
		}

		stored := w.result("SELECT * EXCEPT (id) FROM " + name.SQL() + " ORDER BY id")
		after, kept := schema.StructOf(stored.Columns...), query
		if mode == graph.SchemaIgnore {
			kept = before
		}
		want := [][]string{leaves("", old, before, before), leaves("", fresh, query, kept)}
		got := [][]string{
			leaves("", value.Struct(stored.Rows[0]), after, after),
			leaves("", value.Struct(stored.Rows[1]), after, after),
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("seed %d, %s, from %s to %s (-want +got):\n%s", seed, mode, query, before, diff)
		}
	}
}
