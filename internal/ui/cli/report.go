package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/diag"
	"tidemark/internal/engine/commit"
	"tidemark/internal/project"
	"tidemark/internal/project/settings"
	"tidemark/internal/ui/display"
	"tidemark/internal/ui/report"
	"tidemark/internal/ui/report/page"
	"tidemark/internal/warehouse/live"
)

type reportCommand struct {
	*runFlags
	usage *usageCommand

	out     string
	port    uint16
	offline bool
}

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [DIR]",
		Short: "Show the graph, findings, lineage, partitions and costs on a web page",
		Args:  cobra.MaximumNArgs(1),
	}
	c := &reportCommand{runFlags: &runFlags{project: a.projectFlags(cmd), warehouse: a.warehouseFlags(cmd).withQueries(cmd)}}
	c.usage = newUsageCommand(cmd, c.warehouse)
	f := cmd.Flags()
	f.StringVar(&c.out, "out", "", "write the page to this .html `file`, and serve nothing")
	f.Uint16Var(&c.port, "port", 0, "the loopback `port` to serve on (default a free one)")
	f.BoolVar(&c.offline, "offline", false, "use only the files and the saved schemas, and open no warehouse")
	cmd.MarkFlagsMutuallyExclusive("out", "port")
	cmd.RunE = c.run
	return cmd
}

func (c *reportCommand) run(cmd *cobra.Command, args []string) error {
	if !cmd.Flags().Changed("out") {
		return servePage(cmd, c.port, func() (string, error) { return c.page(cmd, projectDir(args)) })
	}
	if extension := strings.ToLower(filepath.Ext(c.out)); extension != ".html" && extension != ".htm" {
		return usageErrorf("--out takes the name of a file that ends in .html, not %q", c.out)
	}
	if folder := filepath.Dir(c.out); !exists(folder) {
		return usageErrorf("--out: there is no folder %q", folder)
	}
	html, err := c.page(cmd, projectDir(args))
	if err != nil {
		return err
	}
	if err := replaceFile(c.out, html, 0o644); err != nil {
		return fmt.Errorf("cannot write %s: %w", c.out, err)
	}
	cmd.PrintErrf("Wrote %s (%s).\n", diag.Printable(c.out), display.Bytes(int64(len(html))))
	return nil
}

func (c *reportCommand) page(cmd *cobra.Command, dir string) (string, error) {
	p, err := c.project.loadOrArchives(cmd, dir)
	if err != nil {
		return "", err
	}
	if err := cmp.Or(c.configure(p), c.usage.complete(siteOf(p))); err != nil {
		return "", err
	}
	r, err := c.gatherAnyhow(cmd, p)
	if err != nil {
		return "", err
	}
	const mostShown = 5
	failures := r.Failures()
	for _, gap := range failures[:min(len(failures), mostShown)] {
		printDiagnostics(cmd.ErrOrStderr(), diag.Warn(diag.Range{}, "%s", gap.What))
	}
	if len(failures) > mostShown {
		cmd.PrintErrf("The page lists %d more.\n", len(failures)-mostShown)
	}
	folder, err := filepath.Abs(p.Dir)
	if err != nil {
		return "", err
	}
	r.Project = filepath.Base(folder)
	return page.HTML(&r.Data)
}

// gatherAnyhow does without the warehouse if that cannot be opened.
func (c *reportCommand) gatherAnyhow(cmd *cobra.Command, p *project.Project) (r *report.Report, err error) {
	const lacking = "partitions, runs, schema changes and usage are left out"
	if c.offline {
		if r, err = c.gather(cmd, p, nil); err == nil {
			r.Lack(page.OfWarehouse, "No warehouse was read, so "+lacking+".", "Leave out `--offline`.")
		}
		return r, err
	}
	noArchive := c.usage.findArchive(siteOf(p)) // before the warehouse is opened, since it may set the location
	if noArchive != nil && c.usage.archive != "" {
		return nil, noArchive
	}
	opened := false
	closed := c.warehouse.use(cmd, siteOf(p), access{}, func(conn *connection) (err error) {
		opened = true
		cmd.PrintErrf("Looking at the %s.\n", conn.label)
		if r, err = c.gather(cmd, p, conn); err != nil {
			return err
		}
		r.Warehouse, r.Remark = conn.label, conn.remark
		c.addUsage(cmd, siteOf(p), conn, r, noArchive)
		return cmd.Context().Err()
	})
	if _, misused := errors.AsType[*exitError](closed); opened || misused {
		return r, closed
	}
	if r, err = c.gather(cmd, p, nil); err == nil {
		r.Fail(page.OfWarehouse, "The warehouse cannot be opened, so "+lacking, closed)
	}
	return r, err
}

func (c *reportCommand) gather(cmd *cobra.Command, p *project.Project, conn *connection) (*report.Report, error) {
	s := siteOf(p)
	saved, err := savedSchemas(p.Dir)
	if err != nil {
		return nil, err
	}
	sources := newSources(cmd.Context(), saved)
	request := report.Request{Graph: p.Graph, Archives: s.archives(c.warehouse), Check: c.warehouse.checkOptions(s, sources)}
	if request.Check.Tables, err = p.TableSettings(); err != nil {
		return nil, err
	}
	if conn != nil {
		sources.warehouse, request.Warehouse, request.Runner = conn, conn, c.runner(conn, p, commit.Preview)
		request.Check.Parameters = live.ParameterTypes(conn.params)
		request.State = catalog.Name{Project: s.dataform.DefaultProject, Dataset: s.stateDataset()}
	}
	r, err := report.Gather(cmd.Context(), request)
	if err == nil && sources.err != nil {
		r.Fail(page.OfTypes, "Some schemas are unknown", sources.err)
	}
	return r, err
}

func (c *reportCommand) addUsage(cmd *cobra.Command, s site, conn *connection, r *report.Report, noArchive error) {
	if noArchive != nil {
		r.Lack(page.OfUsage, "No archive of jobs is known.", "Add one under `archives` in `"+settings.TidemarkFile+
			"` and run `tidemark archive`, or name the table that holds the jobs with `--archive DATASET.TABLE`.")
		return
	}
	c.usage.request.Top = 10
	measured, err := c.usage.measure(cmd, s, conn)
	if err == nil {
		cmd.PrintErrf("Reading the archive of jobs took %s%s.\n", display.Cost(measured.Stats), conn.remark)
		err = r.AddUsage(c.usage.scope(), measured, c.usage.tariff)
	}
	if err != nil {
		r.Fail(page.OfUsage, "Cannot report on usage", err)
	}
}
