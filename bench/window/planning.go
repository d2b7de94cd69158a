package main

import (
	"fmt"
	"testing/fstest"
	"time"

	"tidemark/bench/lab"
)

var hourly = fstest.MapFS{
	"workflow_settings.yaml": settings,
	"tidemark.yaml":          {Data: []byte("warehouse: local\ntables:\n  hours: {strategy: window}\n")},
	"definitions/hours.sqlx": {Data: []byte(`config { type: "table",
		bigquery: { partitionBy: "TIMESTAMP_TRUNC(hour, HOUR)" } }
SELECT TIMESTAMP_TRUNC(created, HOUR) AS hour, COUNT(*) AS n FROM raw.events GROUP BY hour`)},
}

// hours adds a row to every so many hours. One statement may change 4,000 partitions.
func hours(count, every int) string {
	return fmt.Sprintf(`FOR batch IN (SELECT * FROM UNNEST(GENERATE_ARRAY(0, %d - 1, 2500)) AS first) DO
		INSERT raw.events SELECT TIMESTAMP_SECONDS(1600000000 + 3600 * i)
		FROM UNNEST(GENERATE_ARRAY(batch.first, LEAST(batch.first + 2500, %[1]d) - 1, %d)) AS i;
	END FOR`, count, every)
}

// timePlanning times `plan` where every tenth partition has changed, so that no two ranges merge.
// The time for ten partitions is taken off the others, since starting a process would flatter the ratio.
func timePlanning(binary string) error {
	fastest := map[int]time.Duration{}
	for _, count := range []int{10, 1_000, 10_000} {
		err := lab.With(binary, hourly, func(p *lab.Project) {
			p.Tidemark("query", "CREATE SCHEMA raw; CREATE TABLE raw.events (created TIMESTAMP) PARTITION BY "+
				"TIMESTAMP_TRUNC(created, HOUR);"+hours(count, 1))
			p.Run()
			p.Tidemark("query", hours(count, 10))
			fastest[count] = time.Hour
			for range 5 {
				began := time.Now()
				p.Tidemark("plan")
				fastest[count] = min(fastest[count], time.Since(began))
			}
		})
		if err != nil {
			return err
		}
		fmt.Printf("plan, %d partitions: %.2f s\n", count, fastest[count].Seconds())
	}
	fmt.Printf("10,000 against 1,000: %.1f×, or %.1f× less the start\n",
		fastest[10_000].Seconds()/fastest[1_000].Seconds(),
		(fastest[10_000]-fastest[10]).Seconds()/(fastest[1_000]-fastest[10]).Seconds())
	return nil
}
