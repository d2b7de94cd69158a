// Command compile measures how `tidemark compile --json` scales: the time and peak memory
// of the whole process, on generated projects of 500 and 5,000 models.
//
//	go run ./bench/compile -tidemark bin/tidemark
//	go run ./bench/compile -write DIR -models 500   # only write a project, to time another compiler
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"tidemark/bench/lab"
)

const rounds = 7

func main() {
	tidemark := flag.String("tidemark", "bin/tidemark", "the binary to measure")
	models := flag.Int("models", 5000, "the size of the larger project")
	write := flag.String("write", "", "write the larger project to this folder and measure nothing")
	flag.Parse()
	log.SetFlags(0)

	var err error
	if *write != "" {
		err = generate(*write, *models)
	} else {
		err = lab.InTempDir(func(dir string) error { return compare(*tidemark, dir, *models) })
	}
	if err != nil {
		log.Fatal(err)
	}
}

func compare(tidemark, scratch string, models int) error {
	sizes := []int{models / 10, models}
	steps, memory := make([]lab.Step, len(sizes)), make([]int64, len(sizes))
	for i, size := range sizes {
		dir := filepath.Join(scratch, strconv.Itoa(size))
		if err := generate(dir, size); err != nil {
			return err
		}
		steps[i] = lab.Step{Name: "tidemark compile", Do: func() error {
			cmd := exec.Command(tidemark, "compile", dir, "--json")
			cmd.Stderr = os.Stderr
			if err := cmd.Run(); err != nil {
				return err
			}
			memory[i] = max(memory[i], peakMemory(cmd.ProcessState))
			return nil
		}}
	}
	best, err := lab.Race(rounds, steps...)
	if err != nil {
		return err
	}
	for i, size := range sizes {
		fmt.Printf("%6d models  %6.3f s  %4d MB\n", size, best[i].Seconds(), memory[i]/1e6)
	}
	fmt.Printf("ten times the models take %.1f times as long\n", best[1].Seconds()/best[0].Seconds())
	return nil
}

func peakMemory(process *os.ProcessState) (bytes int64) {
	if usage, ok := process.SysUsage().(*syscall.Rusage); ok {
		bytes = usage.Maxrss
	}
	if runtime.GOOS != "darwin" { // which alone counts bytes, not kibibytes
		bytes *= 1024
	}
	return bytes
}
