package cli

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/project/source"
	"tidemark/internal/ui/display"
	"tidemark/internal/ui/report"
	"tidemark/internal/ui/report/page"
	"tidemark/internal/workspace"
)

func (a *app) reportCommand() *cobra.Command {
	c := a.command("report [DIR]", "Show the graph, findings, lineage, partitions and costs on a web page",
		projectFlags, queryFlags)
	var o report.Options
	jobsFlags(c, &o.Usage)
	f, tariff := c.Flags(), tariffFlag(c)
	out := f.String("out", "", "write the page to this .html `file`, and serve nothing")
	port := f.Uint16("port", 0, "the loopback `port` to serve on (default a free one)")
	f.BoolVar(&o.Offline, "offline", false, "use only the files and the saved schemas, and open no warehouse")
	c.MarkFlagsMutuallyExclusive("out", "port")
	return c.does(func(context.Context) error {
		o.Tariff, o.Progress = *tariff, c.ErrOrStderr()
		if f.Changed("out") {
			return writePage(c, *out, o)
		}
		return servePage(c, *port, o)
	})
}

func makePage(c *command, o report.Options) (string, error) {
	p, err := c.loadOrArchives()
	if err != nil {
		return "", err
	}
	r, err := report.Gather(c.Context(), p, o)
	if err != nil {
		return "", err
	}
	const mostShown = 5
	failures := r.Failures()
	for _, gap := range failures[:min(len(failures), mostShown)] {
		c.warn("%s", gap.What)
	}
	if len(failures) > mostShown {
		c.PrintErrf("The page lists %d more.\n", len(failures)-mostShown)
	}
	return page.HTML(&r.Data)
}

func writePage(c *command, path string, o report.Options) error {
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".html" && extension != ".htm" {
		return workspace.Misusef("--out takes the name of a file that ends in .html, not %q", path)
	}
	if folder := filepath.Dir(path); !source.Exists(folder) {
		return workspace.Misusef("--out: there is no folder %q", folder)
	}
	html, err := makePage(c, o)
	if err != nil {
		return err
	}
	if err := source.Replace(path, html, 0o644); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	c.PrintErrf("Wrote %s (%s).\n", diag.Printable(path), display.Bytes(int64(len(html))))
	return nil
}

// servePage makes the page once, so that the warehouse is free for other commands while it is served.
func servePage(c *command, port uint16, o report.Options) error {
	return listen(c.Context(), fmt.Sprint("127.0.0.1:", port), "another --port", func(listener net.Listener) error {
		html, err := makePage(c, o)
		if err != nil {
			return err
		}
		return serveUntilStopped(c, listener, report.Handler(html),
			"The page shows things as they are now. Ctrl-C stops; --out FILE.html writes it to a file.")
	})
}
