// Command warehouse times the local warehouse against hand-written SQL on the same DuckDB, in one run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

func main() {
	rows := flag.Int("rows", 20_000_000, "events to generate")
	rounds := flag.Int("rounds", 3, "runs of each statement; the quickest counts")
	only := flag.String("only", "", "a regular expression for the names of the statements to run")
	kind := flag.String("serve", "", "used by the benchmark itself, to start an engine")
	flag.Parse()
	selected, err := regexp.Compile(*only)
	switch {
	case err != nil:
	case *kind != "":
		err = serve(context.Background(), *kind, flag.Arg(0))
	default:
		err = benchmark{rows: *rows, rounds: *rounds, selected: selected}.run(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type benchmark struct {
	rows, rounds int
	selected     *regexp.Regexp
	folder       string
}

func (b benchmark) run(ctx context.Context) (err error) {
	if b.folder, err = os.MkdirTemp("", "tidemark-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.folder)) }()
	if err := b.compare(ctx); err != nil || !b.selected.MatchString("history") {
		return err
	}
	return b.history(ctx)
}

// side is an engine with its data.
type side struct {
	*engine
	kind  string
	sizes *strings.Replacer
}

// prepare starts an engine on some days of events. The last of them are the recent ones, which DML replaces.
func (b benchmark) prepare(ctx context.Context, kind string, days, perDay, recent int) (side, error) {
	e, err := start(ctx, kind, filepath.Join(b.folder, fmt.Sprint(kind, days, "x", perDay, ".duckdb")))
	first := time.Date(2020, time.January, 1+days-recent, 0, 0, 0, 0, time.UTC).Format("DATE '2006-01-02'")
	s := side{
		e, kind, strings.NewReplacer("$days", strconv.Itoa(days), "$perDay", strconv.Itoa(perDay), "$recent", first),
	}
	if err == nil {
		_, err = s.time(setup)
	}
	return s, err
}

func (s side) time(st statement) (reply, error) {
	return s.run(s.sizes.Replace(map[string]string{tidemark: st.googleSQL, peer: st.duckSQL}[s.kind]))
}

// quickest runs a statement on two sides in turn, and returns the best times of each.
func quickest(st statement, rounds int, sides [2]side) (best [2]reply, err error) {
	for round := range rounds {
		for i, s := range sides {
			r, err := s.time(st)
			if err != nil {
				return best, fmt.Errorf("%s on %s: %w", st.name, s.kind, err)
			}
			if round > 0 {
				r.Wall, r.CPU = min(r.Wall, best[i].Wall), min(r.CPU, best[i].CPU)
			}
			best[i] = r
		}
	}
	return best, nil
}

func (b benchmark) compare(ctx context.Context) (err error) {
	const days = 100
	var sides [2]side
	for i, kind := range []string{tidemark, peer} {
		if sides[i], err = b.prepare(ctx, kind, days, b.rows/days, days/10); err != nil {
			return err
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%d rows\ttidemark\tby hand\tratio\tCPU ratio\n", b.rows)
	var best [2]reply
	var logs, count float64
	for _, st := range statements {
		if !b.selected.MatchString(st.name) {
			continue
		}
		if best, err = quickest(st, b.rounds, sides); err != nil {
			return err
		}
		if best[0].Result != best[1].Result {
			return fmt.Errorf("%s: the results differ: %d and %d", st.name, best[0].Result, best[1].Result)
		}
		ratio := best[0].Wall.Seconds() / best[1].Wall.Seconds()
		logs, count = logs+math.Log(ratio), count+1
		fmt.Fprintf(table, "%s\t%.2f s\t%.2f s\t%.2f\t%.2f\n", st.name, best[0].Wall.Seconds(), best[1].Wall.Seconds(),
			ratio, best[0].CPU.Seconds()/best[1].CPU.Seconds())
	}
	fmt.Fprintf(table, "geometric mean\t\t\t%.2f\n", math.Exp(logs/count))
	fmt.Fprintf(table, "peak memory\t%.2f GB\t%.2f GB\n",
		float64(best[0].PeakBytes)/1e9, float64(best[1].PeakBytes)/1e9)
	return errors.Join(table.Flush(), sides[0].stop(), sides[1].stop())
}

// history replaces one day of the same size in a short and in a ten times longer table.
func (b benchmark) history(ctx context.Context) (err error) {
	const shortDays, longDays = 100, 1000
	var sides [2]side
	for i, days := range []int{shortDays, longDays} {
		if sides[i], err = b.prepare(ctx, tidemark, days, b.rows/longDays, 1); err != nil {
			return err
		}
	}
	best, err := quickest(replaceRecent, 5*b.rounds, sides)
	if err != nil {
		return err
	}
	fmt.Printf("\nreplacing one day: %d ms in %d days, %d ms in %d days, ratio %.2f\n",
		best[0].Wall.Milliseconds(), shortDays, best[1].Wall.Milliseconds(), longDays,
		best[1].Wall.Seconds()/best[0].Wall.Seconds())
	return errors.Join(sides[0].stop(), sides[1].stop())
}
