// Package synthetic makes a large project for benchmarks.
package synthetic

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"tidemark/bench/lab"
	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/partition"
	"tidemark/internal/bq/schema"
	"tidemark/internal/project/schemafile"
)

const sources = 20

// Write writes a well-typed project with the schemas of its sources, the same every time. Each
// model joins two earlier ones. Of ten models, two are incremental, three are tables and five are views.
func Write(dir string, models int) error {
	files := map[string]string{}
	add := func(name, text string) { files[name] = text }
	var names []string
	tables := schemafile.Tables{}
	for i := range sources {
		name := catalog.Name{Project: "bench", Dataset: "raw", Object: fmt.Sprint("source_", i)}
		add("definitions/sources/"+name.Object+".sqlx", `config { type: "declaration", schema: "raw" }`)
		tables[name], names = &catalog.Table{
			Name: name, Kind: catalog.BaseTable, Partitioning: &partition.Spec{
				Column: "day", Kind: schema.Date, Unit: partition.Day,
			},
			Schema: schema.Schema{
				{Name: "day", Type: schema.Date.Type()}, {Name: "shop", Type: schema.String.Type()},
				{Name: "kind", Type: schema.String.Type()}, {Name: "yen", Type: schema.Int64.Type()},
			},
		}, append(names, name.Object)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range models {
		name := fmt.Sprint("model_", i)
		add(fmt.Sprintf("definitions/area_%d/%s.sqlx", i/100, name),
			model(i, names[random.IntN(len(names))], names[random.IntN(len(names))]))
		names = append(names, name)
	}
	saved, err := tables.Format()
	if err != nil {
		return err
	}
	add(schemafile.Name, saved)
	add("workflow_settings.yaml",
		"defaultProject: bench\ndefaultDataset: mart\ndefaultAssertionDataset: checks\ndefaultLocation: US\n")
	return lab.WriteFiles(dir, files)
}

func model(i int, left, right string) string {
	config, blocks, filter := `type: "view"`, "", ""
	switch i % 10 {
	case 0, 1:
		config = `type: "incremental", uniqueKey: ["day", "shop"], bigquery: { partitionBy: "day" }`
		blocks = "pre_operations {\n  DECLARE since DEFAULT ${when(incremental(), " +
			"`(SELECT MAX(day) FROM ${self()})`, \"DATE '2000-01-01'\")}\n}\n"
		filter = "${when(incremental(), `AND a.day >= since`)}"
	case 2:
		config = `type: "table", bigquery: { partitionBy: "day" }`
	case 3, 4:
		config = `type: "table", assertions: { uniqueKey: ["day", "shop"], nonNull: ["day"] }`
	}
	var counts strings.Builder
	for n := range 6 {
		fmt.Fprintf(&counts, "  COUNTIF(a.kind = 'kind %d' AND b.yen > %d) AS count_%[1]d,\n", n, i)
	}
	return fmt.Sprintf(`config { %s }
%s
SELECT
  a.day,
  a.shop,
%s  MAX(a.kind) AS kind,
  SUM(a.yen + b.yen) AS yen
FROM ${ref(%q)} AS a
JOIN ${ref(%q)} AS b ON a.day = b.day AND a.shop = b.shop
WHERE STARTS_WITH(a.shop, 'east') %s
GROUP BY a.day, a.shop
`, config, blocks, &counts, left, right, filter)
}
