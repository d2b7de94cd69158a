package cli

import (
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/spf13/cobra"

	"tidemark/internal/warehouse/local/server"
)

// servePage makes the page once, so that the warehouse is free for other commands while it is served.
func servePage(cmd *cobra.Command, port uint16, makePage func() (string, error)) error {
	listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return fmt.Errorf("cannot listen: %w; choose another --port", err)
	}
	defer func() { _ = listener.Close() }() // Serve has usually closed it
	html, err := makePage()
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "listening on http://%s\n", listener.Addr())
	cmd.PrintErrln("The page shows things as they are now. Ctrl-C stops; --out FILE.html writes it to a file.")
	return serveUntilStopped(cmd.Context(), listener, pageHandler(html))
}

func pageHandler(html string) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		if !server.IsLoopback(r.Host) { // else a web site could read the page, by DNS rebinding
			http.Error(w, "This page is served only to localhost.", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'") // the one rule that the page cannot carry itself
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, html) // the reader has gone
	})
	return routes
}
