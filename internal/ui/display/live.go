package display

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/clipperhouse/displaywidth"

	"tidemark/internal/diag"
)

// Live keeps a few changing lines at the bottom of a terminal. A nil Live shows nothing.
type Live struct {
	out     Output
	columns func() int
	lines   func() []string

	mu    sync.Mutex
	drawn int
	stop  chan struct{}
	done  sync.WaitGroup
}

const frameTime = 100 * time.Millisecond

// Terminal is an output whose cursor can be moved.
type Terminal struct {
	Output

	Columns func() int
}

// startLive redraws lines until Stop. They are computed under the lock that Update takes.
func startLive(terminal *Terminal, lines func() []string) *Live {
	if terminal == nil {
		return nil
	}
	l := &Live{out: terminal.Output, columns: terminal.Columns, lines: lines, stop: make(chan struct{})}
	l.done.Go(func() {
		ticker := time.NewTicker(frameTime)
		defer ticker.Stop()
		for {
			select {
			case <-l.stop:
				return
			case <-ticker.C:
				l.mu.Lock()
				l.draw(l.lines())
				l.mu.Unlock()
			}
		}
	})
	return l
}

// Update calls change, which may alter what the lines show and may write above them.
func (l *Live) Update(change func()) {
	if l == nil {
		change()
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	showing := l.drawn > 0
	l.draw(nil)
	change()
	if showing {
		l.draw(l.lines())
	}
}

// Stop takes the lines away.
func (l *Live) Stop() {
	if l != nil {
		close(l.stop)
		l.done.Wait()
		l.draw(nil)
	}
}

// draw replaces the lines on the screen, in one write so that they do not flicker.
func (l *Live) draw(lines []string) {
	var b strings.Builder
	if l.drawn > 0 {
		fmt.Fprintf(&b, "\r\x1b[%dA\x1b[J", l.drawn)
	}
	for _, line := range lines {
		// A line that wrapped would throw off the count of lines to erase.
		b.WriteString(l.out.paint(cyan, displaywidth.TruncateString(diag.Printable(line), l.columns()-1, "…")) + "\n")
	}
	l.drawn = len(lines)
	fmt.Fprint(l.out, b.String())
}

func spinner(elapsed time.Duration) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[int(elapsed/frameTime)%len(frames)])
}

// Bar shows the progress of one long job on a terminal, if there is one. It returns the
// function that takes the share done, from 0 to 1, and the one that takes the bar away.
func Bar(terminal *Terminal, label string) (advance func(done float64), stop func()) {
	const width = 24
	began, share := time.Now(), 0.0
	live := startLive(terminal, func() []string {
		full := int(share * width)
		return []string{fmt.Sprintf("%s %s%s %3.0f%%  %s  %s", spinner(time.Since(began)),
			strings.Repeat("━", full), strings.Repeat("·", width-full), 100*share, Duration(time.Since(began)), label)}
	})
	return func(done float64) { live.Update(func() { share = min(max(done, 0), 1) }) }, live.Stop
}
