// Command report times `tidemark report` on a generated project against `tidemark check`, whose work it
// includes, and then the page in Chromium.
//
//	go run ./bench/report -tidemark bin/tidemark
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/chromedp/chromedp"

	"tidemark/bench/synthetic"
	"tidemark/internal/ui/chromium"
)

func main() {
	tidemark := flag.String("tidemark", "bin/tidemark", "the binary to measure")
	models := flag.Int("models", 2000, "the size of the project")
	rounds := flag.Int("rounds", 3, "how often each step runs; its best time counts")
	keep := flag.String("keep", "", "a new folder in which to leave the project and its report.html")
	flag.Parse()
	log.SetFlags(0)
	if err := measure(*tidemark, *keep, *models, *rounds); err != nil {
		log.Fatal(err)
	}
}

func measure(tidemark, dir string, models, rounds int) (err error) {
	if dir == "" {
		if dir, err = os.MkdirTemp("", "tidemark-bench-"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
	}
	page, err := filepath.Abs(filepath.Join(dir, "report.html"))
	if err != nil {
		return err
	}
	if err := synthetic.Write(dir, models); err != nil {
		return err
	}
	best, err := race(rounds, []step{
		{"check", exe(tidemark, "check", dir, "--offline", "--format", "json")},
		{"report", exe(tidemark, "report", dir, "--offline", "--out", page)},
	})
	if err != nil {
		return err
	}
	info, err := os.Stat(page)
	if err != nil {
		return err
	}
	fmt.Printf("%d models: report takes %.2f times as long as check, and writes %.1f MB\n", models, best[1].Seconds()/best[0].Seconds(), float64(info.Size())/1e6)
	return browse(page, rounds)
}

// browse times each step until the frame that shows it has been drawn.
func browse(page string, rounds int) error {
	ctx, stop, err := chromium.Start(context.Background())
	if err != nil {
		return err
	}
	defer stop()
	script := func(code string) func() error {
		return func() error {
			_, err := chromedp.Run(ctx, chromedp.Evaluate[bool](code+
				`; new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`, chromedp.EvalAwaitPromise))
			return err
		}
	}
	_, err = race(rounds, []step{
		{"open an empty tab", func() error { return chromedp.Do(ctx, chromedp.Navigate("about:blank")) }},
		{"open the page", func() error { return errors.Join(chromedp.Do(ctx, chromedp.Navigate("file://"+page)), script("")()) }},
		{"search", script(`search.value = "model_1"; search.dispatchEvent(new Event("input"))`)},
		{"draw all models", script(`document.querySelector("div.switcher button:last-child").click()`)},
		{"open a model", script(`results.querySelector("a").click()`)},
	})
	return err
}

type step struct {
	name string
	do   func() error
}

func exe(program string, args ...string) func() error {
	return func() error {
		if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%.2000s", err, out)
		}
		return nil
	}
}

// race lets the steps take turns, so that a busy moment does not fall on one alone, and prints the best time of each.
func race(rounds int, steps []step) ([]time.Duration, error) {
	best := make([]time.Duration, len(steps))
	for round := range rounds {
		for i, s := range steps {
			start := time.Now()
			if err := s.do(); err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			if elapsed := time.Since(start); round == 0 || elapsed < best[i] {
				best[i] = elapsed
			}
		}
	}
	for i, s := range steps {
		fmt.Printf("%-18s %6.2f s\n", s.name, best[i].Seconds())
	}
	return best, nil
}
