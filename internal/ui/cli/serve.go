package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/warehouse/local"
	"tidemark/internal/warehouse/local/server"
)

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the local warehouse over BigQuery's REST API",
		Args:  cobra.NoArgs,
	}
	flags := &warehouseFlags{kind: localWarehouse, now: a.now}
	cmd.Flags().StringVar(&flags.db, "db", "", "the local warehouse's file, or :memory: (default .tidemark/warehouse.duckdb)")
	address := cmd.Flags().String("listen", "127.0.0.1:9050", "HOST:PORT; port 0 picks a free one")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", *address)
		if err != nil {
			return fmt.Errorf("cannot listen: %w; choose another address with --listen", err)
		}
		defer func() { _ = listener.Close() }() // Serve has usually closed it
		// Each request brings its own project and location, so the folder's settings do not apply.
		c, err := flags.openLocal(cmd, site{dir: "."}, access{writes: true})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, c.Close()) }()
		return serve(cmd, listener, c)
	}
	return cmd
}

func serve(cmd *cobra.Command, listener net.Listener, c *connection) error {
	exposed := !server.IsLoopback(listener.Addr().String())
	handler := server.New(c.Warehouse.(*local.Warehouse), exposed)
	defer handler.Close()
	fmt.Fprintf(cmd.OutOrStdout(), "listening on http://%s\n", listener.Addr())
	fmt.Fprintf(cmd.ErrOrStderr(), "Serving the %s. Ctrl-C stops.\n", c.label)
	if exposed {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning: there is no authentication, so anyone who can reach this address can read and change every table")
	}
	return serveUntilStopped(cmd.Context(), listener, handler)
}

func serveUntilStopped(ctx context.Context, listener net.Listener, handler http.Handler) error {
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: 30 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return web.Shutdown(context.WithoutCancel(ctx))
	}
}
