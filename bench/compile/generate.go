package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"tidemark/bench/lab"
)

const (
	sources = 20

	settings = "defaultProject: bench\ndefaultDataset: mart\ndefaultAssertionDataset: checks\nvars:\n  region: east\n"
	helpers  = "exports.sums = (names) => names.map((name) => `SUM(${name}) AS total_${name}`).join(\",\\n  \");\n"
)

// generate writes a project with the given number of models, the same every time. Each model
// reads two earlier ones. Of ten models, two are incremental and one needs JavaScript.
func generate(dir string, models int) error {
	files := map[string]string{"workflow_settings.yaml": settings, "includes/helpers.js": helpers}
	var names []string
	for i := range sources {
		name := fmt.Sprintf("source_%d", i)
		files["definitions/sources/"+name+".sqlx"], names = `config { type: "declaration", schema: "raw" }`,
			append(names, name)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range models {
		name := fmt.Sprintf("model_%d", i)
		files[fmt.Sprintf("definitions/area_%d/%s.sqlx", i/100, name)] = model(i, names[random.IntN(len(names))],
			names[random.IntN(len(names))])
		names = append(names, name)
	}
	return lab.WriteFiles(dir, files)
}

func model(i int, left, right string) string {
	var config, blocks, filter string
	totals := "SUM(yen) AS total_yen,\n  SUM(items) AS total_items"
	switch i % 10 {
	case 0, 1:
		config = `type: "incremental", uniqueKey: ["day", "shop"], bigquery: { partitionBy: "day" }`
		blocks = "pre_operations {\n  DECLARE since DEFAULT ${when(incremental(), " +
			"`(SELECT MAX(day) FROM ${self()})`, \"DATE '2000-01-01'\")}\n}\n"
		filter = "${when(incremental(), `AND day >= since`)}"
	case 2:
		config = `type: "table", schema: "mart_" + dataform.projectConfig.vars.region`
		blocks = "js {\n  const measures = [\"yen\", \"items\"];\n}\n"
		totals = "${helpers.sums(measures)}"
	case 3, 4:
		config = `type: "table", assertions: { uniqueKey: ["day", "shop"], nonNull: ["day"] }`
	default:
		config = `type: "view"`
	}
	var columns strings.Builder
	for n := range 12 {
		fmt.Fprintf(&columns, "  COUNTIF(a.kind = 'kind %d' AND b.score > %d) AS count_%[1]d, -- rows of this kind\n",
			n, i)
	}
	return fmt.Sprintf(`config {
  %s,
  tags: ["area_%d"],
  description: "Totals by day and shop",
  columns: { day: "The day of sale", shop: "Where it was sold" }
}
%s
SELECT
  day,
  shop,
%s  %s
FROM ${ref(%q)} AS a
JOIN ${ref(%q)} AS b USING (day, shop)
WHERE REGEXP_CONTAINS(shop, r'^\d+$') %s
GROUP BY day, shop
`, config, i/100, blocks, &columns, totals, left, right, filter)
}
