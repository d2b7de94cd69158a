package cli_test

import (
	"bufio"
	"os/exec"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// serve serves a local warehouse until the script ends, and puts its address in $ENDPOINT.
func serve(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: serve DATABASE")
	}
	server := exec.Command("tidemark", "serve", "--db", args[0], "--listen", "127.0.0.1:0")
	server.Dir = ts.MkAbs(".")
	stdout, err := server.StdoutPipe()
	ts.Check(err)
	ts.Check(server.Start())
	ts.Defer(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	ts.Check(err)
	ts.Setenv("ENDPOINT", strings.TrimSpace(strings.TrimPrefix(line, "listening on ")))
}
