package main

import (
	"fmt"
	"strings"

	"tidemark/bench/lab"
)

// shape is a kind of model with its expected rows. In both, $N stands for a number that is another in each test.
type shape struct{ query, inputs, expected string }

const (
	sales = `input "sales" {
  SELECT 1 AS shop_id, TIMESTAMP '2024-03-01 09:00:00' AS sold_at, $N AS yen
  UNION ALL SELECT 1, TIMESTAMP '2024-03-01 17:00:00', 0
  UNION ALL SELECT 2, TIMESTAMP '2024-03-02 10:00:00', 5000
}
`
	shops = `input "shops" {
  SELECT 1 AS shop_id, 'North $N' AS name UNION ALL SELECT 2, 'South'
}
`
)

var shapes = []shape{
	{
		`SELECT DATE(sold_at) AS day, SUM(yen) AS yen, COUNT(*) AS sales FROM ${ref("sales")} GROUP BY day`, sales,
		`SELECT DATE '2024-03-01' AS day, $N AS yen, 2 AS sales UNION ALL SELECT DATE '2024-03-02', 5000, 1`,
	},
	{
		`SELECT name, yen FROM ${ref("sales")} JOIN ${ref("shops")} USING (shop_id) WHERE yen > 0`, sales + shops,
		`SELECT 'North $N' AS name, $N AS yen UNION ALL SELECT 'South', 5000`,
	},
	{
		`SELECT shop_id, yen FROM ${ref("sales")}
			QUALIFY ROW_NUMBER() OVER (PARTITION BY shop_id ORDER BY sold_at) = 1`, sales,
		`SELECT 1 AS shop_id, $N AS yen UNION ALL SELECT 2, 5000`,
	},
	{
		`SELECT UPPER(name) AS label, CASE WHEN shop_id = 1 THEN 'first' ELSE 'other' END AS place
			FROM ${ref("shops")}`, shops,
		`SELECT 'NORTH $N' AS label, 'first' AS place UNION ALL SELECT 'SOUTH', 'other'`,
	},
}

// generate writes a project of so many models, each with a unit test that passes.
func generate(dir string, models int) error {
	files := map[string]string{
		"workflow_settings.yaml": "defaultProject: bench\ndefaultLocation: US\ndefaultDataset: mart\n" +
			"defaultAssertionDataset: checks\n",
		"package.json":           `{"dependencies": {"@dataform/core": "3.0.62"}}`,
		"definitions/sales.sqlx": `config { type: "declaration", schema: "raw" }`,
		"definitions/shops.sqlx": `config { type: "declaration", schema: "raw" }`,
	}
	for i := 1; i <= models; i++ {
		s, name := shapes[i%len(shapes)], fmt.Sprint("model_", i)
		files["definitions/"+name+".sqlx"] = "config { type: \"table\" }\n" + s.query + "\n"
		test := fmt.Sprintf("config { type: \"test\", dataset: %q }\n%s%s\n", name, s.inputs, s.expected)
		files["definitions/"+name+"_test.sqlx"] = strings.ReplaceAll(test, "$N", fmt.Sprint(i))
	}
	return lab.WriteFiles(dir, files)
}
