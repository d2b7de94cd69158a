package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/warehouse/local/server"
	"tidemark/internal/workspace"
)

func (a *app) serveCommand() *cobra.Command {
	c := a.command("serve", "Serve the local warehouse over BigQuery's REST API")
	c.Args = cobra.NoArgs
	c.Flags().StringVar(&c.options.Warehouse.DB, "db", "",
		"the local warehouse's file, or :memory: (default .tidemark/warehouse.duckdb)")
	address := c.Flags().String("listen", "127.0.0.1:9050", "HOST:PORT; port 0 picks a free one")
	return c.does(func(ctx context.Context) error {
		return listen(ctx, *address, "another address with --listen", func(listener net.Listener) (err error) {
			w, label, err := workspace.OpenForServing(ctx, c.options)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, w.Close()) }()
			exposed := !server.IsLoopback(listener.Addr().String())
			handler := server.New(w, exposed)
			defer handler.Close()
			notice := "Serving the " + label + ". Ctrl-C stops."
			if exposed {
				notice += "\nwarning: there is no authentication, " +
					"so anyone who can reach this address can read and change every table"
			}
			return serveUntilStopped(c, listener, handler, notice)
		})
	})
}

// listen takes an address before do starts on anything slow.
func listen(ctx context.Context, address, instead string, do func(net.Listener) error) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("cannot listen: %w; choose %s", err, instead)
	}
	defer func() { _ = listener.Close() }() // Serve has usually closed it
	return do(listener)
}

func serveUntilStopped(c *command, listener net.Listener, handler http.Handler, notice string) error {
	fmt.Fprintf(c.stdout(), "listening on http://%s\n", listener.Addr())
	c.PrintErrln(notice)
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: 30 * time.Second,
		BaseContext: func(net.Listener) context.Context { return c.Context() },
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-c.Context().Done():
		return web.Shutdown(context.WithoutCancel(c.Context()))
	}
}
