// Command tests times `tidemark test` on a generated project of unit tests, against the time
// that Dataform's CLI needs only to compile it. Both are timed as whole processes, in turns.
//
//	npm install --prefix DIR @dataform/cli@3.0.69 @dataform/core@3.0.62
//	go run ./bench/tests -tidemark bin/tidemark -dataform DIR
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"

	"tidemark/bench/lab"
)

const rounds = 5

func main() {
	tidemark := flag.String("tidemark", "bin/tidemark", "the binary to measure")
	dataform := flag.String("dataform", "", "a folder whose node_modules holds @dataform/cli and @dataform/core")
	tests := flag.Int("tests", 200, "how many models, each with a unit test")
	write := flag.String("write", "", "write the project to this folder and measure nothing")
	flag.Parse()
	log.SetFlags(0)

	var err error
	switch {
	case *write != "":
		err = generate(*write, *tests)
	case *dataform == "":
		err = errors.New("-dataform is needed")
	default:
		err = lab.InTempDir(func(dir string) error { return compare(*tidemark, *dataform, dir, *tests) })
	}
	if err != nil {
		log.Fatal(err)
	}
}

func compare(tidemark, dataform, dir string, tests int) error {
	theirs, err := lab.DataformCompile(dataform, dir)
	if err := errors.Join(err, generate(dir, tests)); err != nil {
		return err
	}
	best, err := lab.RaceAndPrint(rounds, lab.Command("tidemark test", tidemark, "test", dir), theirs)
	if err != nil {
		return err
	}
	ratio := best[0].Seconds() / best[1].Seconds()
	fmt.Printf("%d unit tests take %.2f times as long as Dataform's compilation\n", tests, ratio)
	return nil
}
