// Command check times `tidemark check` on a generated project against Dataform's `compile` of the same.
//
//	npm install --prefix DIR @dataform/cli @dataform/core
//	go run ./bench/check -tidemark bin/tidemark -dataform DIR
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"

	"tidemark/bench/lab"
	"tidemark/bench/synthetic"
)

func main() {
	tidemark := flag.String("tidemark", "bin/tidemark", "the binary to measure")
	dataform := flag.String("dataform", "", "a folder whose node_modules has @dataform/cli and @dataform/core")
	models := flag.Int("models", 1000, "the size of the project")
	rounds := flag.Int("rounds", 3, "how often each command runs; its best time counts")
	flag.Parse()
	log.SetFlags(0)
	if *dataform == "" {
		log.Fatal("-dataform must name the folder in which Dataform is installed")
	}
	err := lab.InTempDir(func(dir string) error { return compare(*tidemark, *dataform, dir, *models, *rounds) })
	if err != nil {
		log.Fatal(err)
	}
}

func compare(tidemark, dataform, dir string, models, rounds int) error {
	manifest := map[string]string{"package.json": `{"dependencies": {"@dataform/core": "*"}}`}
	theirs, err := lab.DataformCompile(dataform, dir)
	if err := errors.Join(err, synthetic.Write(dir, models), lab.WriteFiles(dir, manifest)); err != nil {
		return err
	}
	ours := lab.Command("tidemark check", tidemark, "check", dir, "--offline", "--format", "json")
	best, err := lab.Race(rounds, ours, theirs)
	if err != nil {
		return err
	}
	fmt.Printf("%d models: tidemark check %.2f s, dataform compile %.2f s, ratio %.2f\n",
		models, best[0].Seconds(), best[1].Seconds(), best[0].Seconds()/best[1].Seconds())
	return nil
}
