package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Step is something to time.
type Step struct {
	Name string
	Do   func() error
}

// Command returns a step that runs a program, and shows its messages only if it fails.
func Command(name, program string, args ...string) Step {
	return Step{name, func() error {
		out, err := exec.Command(program, args...).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w\n%s", err, out[max(len(out)-2000, 0):])
		}
		return nil
	}}
}

// Race returns the best time of each step. They take turns, so that a busy moment does not fall on one alone.
func Race(rounds int, steps ...Step) ([]time.Duration, error) {
	best := make([]time.Duration, len(steps))
	for round := range rounds {
		for i, step := range steps {
			start := time.Now()
			if err := step.Do(); err != nil {
				return nil, fmt.Errorf("%s: %w", step.Name, err)
			}
			if elapsed := time.Since(start); round == 0 || elapsed < best[i] {
				best[i] = elapsed
			}
		}
	}
	return best, nil
}

// RaceAndPrint is Race, and prints a line for each step.
func RaceAndPrint(rounds int, steps ...Step) ([]time.Duration, error) {
	best, err := Race(rounds, steps...)
	for i, elapsed := range best {
		fmt.Printf("%-18s %6.2f s\n", steps[i].Name, elapsed.Seconds())
	}
	return best, err
}

// DataformCompile returns the step in which the Dataform that npm has put in a folder compiles a project.
// It copies Dataform's core into the project, so that nothing is downloaded.
func DataformCompile(installed, project string) (Step, error) {
	packages := filepath.Join("node_modules", "@dataform")
	cli := filepath.Join(installed, packages, "cli", "bundle.js")
	err := os.CopyFS(filepath.Join(project, packages, "core"), os.DirFS(filepath.Join(installed, packages, "core")))
	return Command("dataform compile", "node", cli, "compile", project, "--json", "--timeout=10m"), err
}
