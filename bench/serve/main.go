// Command serve loads the REST server with many clients, and checks that no request fails and no write is lost.
//
//	go run ./bench/serve -clients 32 -requests 5000
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	json "github.com/go-json-experiment/json/v1"
	bq "google.golang.org/api/bigquery/v2"

	"tidemark/internal/warehouse/local"
	"tidemark/internal/warehouse/local/server"
)

// The requests, taken in turn. The last gets a table's metadata.
var mix = []string{
	"SELECT COUNT(*) FROM d.log WHERE day = '2024-01-01'",
	"INSERT d.log VALUES ('2024-01-01', 1)",
	"SELECT n FROM d.counter",
	"UPDATE d.counter SET n = n + 1 WHERE TRUE",
	"",
}

// phases is how often latency and memory are reported.
const phases = 5

func main() {
	clients, requests := flag.Int("clients", 32, "requests in flight"), flag.Int("requests", 5000, "requests in all")
	flag.Parse()
	if *clients < 1 || *requests < phases*len(mix) {
		fmt.Fprintln(os.Stderr, "it takes at least one client and", phases*len(mix), "requests")
		os.Exit(2)
	}
	if err := run(context.Background(), *clients, *requests/len(mix)*len(mix)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, clients, requests int) (err error) {
	w, err := local.Open(ctx, local.Options{Path: local.InMemory})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	handler := server.New(w, false)
	defer handler.Close()
	web := httptest.NewServer(handler)
	defer web.Close()
	api := client{
		&http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}, web.URL + "/bigquery/v2/projects/demo",
	}
	if _, err := api.send("CREATE SCHEMA d; CREATE TABLE d.log (day DATE, n INT64) PARTITION BY day; " +
		"CREATE TABLE d.counter AS SELECT 0 AS n"); err != nil {
		return err
	}

	for phase := range phases {
		from, to := phase*requests/phases, (phase+1)*requests/phases
		times, err := api.load(clients, from, to)
		if err != nil {
			return err
		}
		fmt.Printf("requests %5d to %5d: median %4d ms, 99th percentile %5d ms, Go heap %d MB, "+
			"peak of the process %d MB\n",
			from+1, to, times[len(times)/2].Milliseconds(), times[len(times)*99/100].Milliseconds(), liveHeap()/1e6,
			peakMemory()/1e6)
	}
	reply, err := api.send("SELECT FORMAT('%d rows, counter at %d', COUNT(*), (SELECT n FROM d.counter)) FROM d.log")
	if err != nil {
		return err
	}
	if got, want := reply.Rows[0].F[0].V, fmt.Sprintf("%d rows, counter at %[1]d", requests/len(mix)); got != want {
		return fmt.Errorf("writes were lost: %s, not %s", got, want)
	}
	fmt.Println("no error, and no write lost")
	return nil
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func peakMemory() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	if runtime.GOOS == "darwin" {                      // which alone counts bytes, not kibibytes
		return usage.Maxrss
	}
	return usage.Maxrss * 1024
}

type client struct {
	*http.Client
	project string
}

// load sends the requests numbered from one up to another, and returns their sorted times.
func (c client) load(clients, from, to int) ([]time.Duration, error) {
	times, failures := make([]time.Duration, to-from), make([]error, clients)
	var sent atomic.Int64
	var all sync.WaitGroup
	for i := range clients {
		all.Go(func() {
			for n := int(sent.Add(1)) - 1; n < len(times) && failures[i] == nil; n = int(sent.Add(1)) - 1 {
				began := time.Now()
				_, failures[i] = c.send(mix[(from+n)%len(mix)])
				times[n] = time.Since(began)
			}
		})
	}
	all.Wait()
	slices.Sort(times)
	return times, errors.Join(failures...)
}

func (c client) send(sql string) (result bq.QueryResponse, err error) {
	var reply *http.Response
	if sql == "" {
		reply, err = c.Get(c.project + "/datasets/d/tables/log")
	} else {
		// It always marshals.
		body, _ := json.Marshal(bq.QueryRequest{Query: sql, UseLegacySql: new(false), TimeoutMs: 120_000})
		reply, err = c.Post(c.project+"/queries", "application/json", bytes.NewReader(body))
	}
	if err != nil {
		return result, err
	}
	text, err := io.ReadAll(reply.Body)
	if err = errors.Join(err, reply.Body.Close(), json.Unmarshal(text, &result)); err == nil &&
		(reply.StatusCode != http.StatusOK || sql != "" && !result.JobComplete) {
		err = fmt.Errorf("%s: %s %s", sql, reply.Status, text)
	}
	return result, err
}
