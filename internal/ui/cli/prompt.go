package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// prompter asks questions on standard error and reads the answers from
// standard input. After the first failure, kept in err, it asks no more.
type prompter struct {
	cmd     *cobra.Command
	answers *bufio.Scanner
	err     error
}

func newPrompter(cmd *cobra.Command) *prompter {
	return &prompter{cmd: cmd, answers: bufio.NewScanner(cmd.InOrStdin())}
}

// ask returns the answer, or the fallback for an empty line.
func (p *prompter) ask(question, fallback string) string {
	if p.err != nil {
		return fallback
	}
	if fallback != "" {
		question += " [" + fallback + "]"
	}
	p.cmd.PrintErr(question, ": ")
	read := make(chan bool, 1)
	go func() { read <- p.answers.Scan() }()
	select {
	case ok := <-read:
		if ok {
			return cmp.Or(strings.TrimSpace(p.answers.Text()), fallback)
		}
		p.err = cmp.Or(p.answers.Err(), fmt.Errorf("the input ended with no answer to %q", question))
	case <-p.cmd.Context().Done():
		p.err = p.cmd.Context().Err()
	}
	p.cmd.PrintErrln()
	return fallback
}

// choose returns the index of one of the choices, the first by default.
func (p *prompter) choose(question string, choices ...string) int {
	var menu strings.Builder
	for i, choice := range choices {
		fmt.Fprintf(&menu, "  %d  %s\n", i+1, choice)
	}
	for p.err == nil {
		p.cmd.PrintErr(menu.String())
		answer := p.ask(question, "1")
		for i, choice := range choices {
			if answer == fmt.Sprint(i+1) || strings.EqualFold(answer, choice) {
				return i
			}
		}
	}
	return 0
}
