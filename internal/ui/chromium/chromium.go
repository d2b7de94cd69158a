// Package chromium starts the browser in which the report is tested and timed. The product does not use it.
package chromium

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"

	"github.com/chromedp/chromedp"
)

// ErrMissing says that no browser is installed.
var ErrMissing = errors.New("there is no chromium on the PATH: install it, or set CHROMIUM to a browser's path")

// Start returns a context for chromedp, and the function that closes the browser.
func Start(ctx context.Context) (context.Context, func(), error) {
	path, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		return nil, nil, ErrMissing
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // it does not start as root otherwise
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	return ctx, func() { closeTab(); stopBrowser() }, nil
}
