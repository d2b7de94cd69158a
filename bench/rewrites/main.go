// Command rewrites measures the bytes that one run of the textbook incremental model processes,
// with and without --literal.
// The model has a MAX subquery and a uniqueKey; its source has three years of daily partitions, and one new day.
//
//	go run ./bench/rewrites -tidemark bin/tidemark
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing/fstest"
	"text/tabwriter"

	"tidemark/bench/lab"
)

var project = fstest.MapFS{
	"workflow_settings.yaml":  {Data: []byte("defaultProject: demo\ndefaultLocation: US\ndefaultDataset: mart\n")},
	"tidemark.yaml":           {Data: []byte("warehouse: local\n")},
	"definitions/source.sqlx": {Data: []byte(`config { type: "declaration", schema: "raw" }`)},
	"definitions/target.sqlx": {Data: []byte(`
config { type: "incremental", uniqueKey: ["id", "created"], bigquery: { partitionBy: "DATE(created)" } }
SELECT * FROM ${ref("source")}
${when(incremental(), "WHERE created > (SELECT MAX(created) FROM " + self() + ")")}`)},
}

const create = "CREATE SCHEMA raw; CREATE TABLE raw.source (id INT64, created TIMESTAMP, amount INT64, " +
	"note STRING) PARTITION BY DATE(created)"

// days adds rows of 126 bytes, so that all partitions have one size.
func days(first, last string, rows int) string {
	return fmt.Sprintf(`INSERT raw.source
		SELECT UNIX_DATE(day) * %[3]d + i, TIMESTAMP_ADD(TIMESTAMP(day), INTERVAL i MILLISECOND), MOD(i, 97),
			REPEAT('x', 100)
		FROM UNNEST(GENERATE_DATE_ARRAY('%[1]s', '%[2]s')) AS day,
			UNNEST(GENERATE_ARRAY(1, %[3]d)) AS i`, first, last, rows)
}

func main() {
	binary := flag.String("tidemark", "bin/tidemark", "the binary to measure")
	rows := flag.Int("rows", 2000, "rows in each day")
	flag.Parse()
	log.SetFlags(0)
	if err := compare(*binary, *rows); err != nil {
		log.Fatal(err)
	}
}

func compare(binary string, rows int) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "run\tsource partitions\tsource MiB\ttarget and staging MiB\tprocessed MiB\tbilled MiB\t")
	err := lab.With(binary, project, func(built *lab.Project) {
		built.Tidemark("query", create+";"+days("2022-01-01", "2024-12-31", rows))
		built.Run()
		built.Tidemark("query", days("2025-01-01", "2025-01-01", rows))
		var partitionBytes float64
		built.Scan("SELECT MAX(total_logical_bytes) FROM raw.INFORMATION_SCHEMA.PARTITIONS", &partitionBytes)
		var digests []string
		for _, flags := range [][]string{{"--literal"}, nil} {
			built.Fork(func(p *lab.Project) {
				cost := p.Run(flags...)
				partitions := cost.Partitions("demo.raw.source")
				source := partitionBytes * float64(partitions) // the model reads every column
				fmt.Fprintf(table, "%s\t%d\t%.2f\t%.2f\t%.2f\t%.0f\t\n",
					strings.Join(append([]string{"run"}, flags...), " "), partitions,
					source/lab.MiB, (cost.BytesProcessed-source)/lab.MiB, cost.BytesProcessed/lab.MiB,
					cost.BytesBilled/lab.MiB)
				digests = append(digests,
					p.Tidemark("query", "SELECT COUNT(*), SUM(id), SUM(amount), MAX(created) FROM mart.target"))
			})
		}
		if len(slices.Compact(digests)) != 1 {
			built.Failf("the two runs left different rows: %q", digests)
		}
	})
	if err != nil {
		return err
	}
	return table.Flush()
}
