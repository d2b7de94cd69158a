package report

import (
	"io"
	"net/http"

	"tidemark/internal/warehouse/local/server"
)

// Handler serves a page to this machine only.
func Handler(html string) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		if !server.IsLoopback(r.Host) { // else a web site could read the page, by DNS rebinding
			http.Error(w, "This page is served only to localhost.", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		// This is the one rule that the page cannot carry itself.
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, html) // the reader has gone
	})
	return routes
}
