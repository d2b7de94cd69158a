package cli

import (
	"io"
	"os"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/ui/display"
)

func output(w io.Writer) display.Output { return display.Output{Writer: w, Color: useColor(w)} }

// progressTerminal returns standard error if live progress can be drawn on it, or else nil.
func progressTerminal(cmd *cobra.Command) *display.Terminal {
	stderr, ok := cmd.ErrOrStderr().(*os.File)
	if !ok || !isTerminal(stderr) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &display.Terminal{Output: output(stderr), Columns: func() int {
		if columns, _, err := term.GetSize(stderr.Fd()); err == nil && columns > 0 {
			return columns
		}
		return 80
	}}
}

func printDiagnostics(w io.Writer, list ...*diag.Diagnostic) {
	// There is nowhere left to report a failure to write an error.
	_ = diag.Printer{Color: useColor(w)}.Print(w, list...)
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(f.Fd())
}

func useColor(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
