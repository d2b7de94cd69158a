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
	"path/filepath"

	"github.com/chromedp/chromedp"

	"tidemark/bench/lab"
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
	measureIn := func(dir string) error { return measure(*tidemark, dir, *models, *rounds) }
	var err error
	if *keep != "" {
		err = measureIn(*keep)
	} else {
		err = lab.InTempDir(measureIn)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measure(tidemark, dir string, models, rounds int) error {
	page, err := filepath.Abs(filepath.Join(dir, "report.html"))
	if err != nil {
		return err
	}
	if err := synthetic.Write(dir, models); err != nil {
		return err
	}
	best, err := lab.RaceAndPrint(rounds,
		lab.Command("check", tidemark, "check", dir, "--offline", "--format", "json"),
		lab.Command("report", tidemark, "report", dir, "--offline", "--out", page))
	if err != nil {
		return err
	}
	info, err := os.Stat(page)
	if err != nil {
		return err
	}
	fmt.Printf("%d models: report takes %.2f times as long as check, and writes %.1f MB\n",
		models, best[1].Seconds()/best[0].Seconds(), float64(info.Size())/1e6)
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
				`; new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`,
				chromedp.EvalAwaitPromise))
			return err
		}
	}
	open := func(url string) error { return chromedp.Do(ctx, chromedp.Navigate(url)) }
	_, err = lab.RaceAndPrint(rounds, []lab.Step{
		{Name: "open an empty tab", Do: func() error { return open("about:blank") }},
		{Name: "open the page", Do: func() error { return errors.Join(open("file://"+page), script("")()) }},
		{Name: "search", Do: script(`search.value = "model_1"; search.dispatchEvent(new Event("input"))`)},
		{Name: "draw all models", Do: script(`document.querySelector("div.switcher button:last-child").click()`)},
		{Name: "open a model", Do: script(`results.querySelector("a").click()`)},
	}...)
	return err
}
