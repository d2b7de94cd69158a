package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"tidemark/internal/check"
	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/project/graph"
	"tidemark/internal/project/source"
	"tidemark/internal/sql/prune"
	"tidemark/internal/warehouse/parameter"
)

type checkCommand struct {
	project   *projectFlags
	warehouse *warehouseFlags
	changes   *changesFlag

	format, explain           string
	fix, diff, reads, offline bool
	dependents                bool
}

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [DIR | FILE.sql…]",
		Short: "Find type errors, unbounded reads and hazards, before anything runs",
	}
	c := &checkCommand{project: a.projectFlags(cmd), warehouse: a.warehouseFlags(cmd), format: "text"}
	c.changes = newChangesFlag(cmd, c.project)
	f := cmd.Flags()
	f.Var(choice(&c.format, "text", "json", "sarif"), "format", "how to print the findings")
	f.StringVar(&c.explain, "explain", "", "explain a rule, and check nothing")
	f.BoolVar(&c.fix, "fix", false, "mend what can be mended safely")
	f.BoolVar(&c.diff, "diff", false, "print what --fix would change, and change nothing")
	f.BoolVar(&c.reads, "reads", false, "also list the verdict on each read, and the statements that could not be typed")
	f.BoolVar(&c.offline, "offline", false, "use only the saved schemas, and open no warehouse")
	f.Var(parsed("NAME:TYPE:VALUE", appendTo(&c.warehouse.params), parameter.Parse), "param", "a query parameter; may be repeated")
	f.BoolVar(&c.dependents, "include-dependents", false, "with --changed-since, also what depends on the changed actions")
	cmd.MarkFlagsMutuallyExclusive("diff", "format")
	cmd.RunE = c.run
	return cmd
}

// subject is what is checked: a project, or some plain files.
type subject struct {
	site
	folder string // what the paths of findings are relative to
	// check takes texts to use in place of files.
	check func(texts map[string]string, options check.Options) (*check.Report, error)
}

func (c *checkCommand) run(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("explain") {
		rule, err := check.Find(c.explain)
		if err != nil {
			return usage(err)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s (%s): %s.\n\n%s\n", rule.Name, rule.Severity, rule.Summary, rule.Explain)
		return err
	}
	if c.dependents && c.changes.ref == "" {
		return usageErrorf("--include-dependents needs --changed-since")
	}
	s, err := c.subject(cmd, args)
	if err != nil {
		return err
	}
	saved, err := savedSchemas(s.dir)
	if err != nil {
		return err
	}
	sources := newSources(cmd.Context(), saved)
	options := c.warehouse.checkOptions(s.site, sources)
	if c.offline {
		return c.report(cmd, s, sources, options, "the saved schemas")
	}
	return c.warehouse.use(cmd, s.site, access{}, func(conn *connection) error {
		sources.warehouse = conn
		for i, p := range conn.params {
			name := "@" + strings.ToLower(p.Name)
			if p.Name == "" {
				name = fmt.Sprint("?", i+1)
			}
			options.Parameters[name] = p.Type
		}
		against := "the " + conn.label
		if len(saved) > 0 {
			against = "the saved schemas and " + against
		}
		return c.report(cmd, s, sources, options, against)
	})
}

func (c *checkCommand) subject(cmd *cobra.Command, args []string) (subject, error) {
	isSQL := func(name string) bool { return strings.EqualFold(filepath.Ext(name), ".sql") }
	if len(args) > 0 && !slices.ContainsFunc(args, func(name string) bool { return !isSQL(name) }) {
		if c.changes.ref != "" {
			return subject{}, usageErrorf("--changed-since is for a project, not for .sql files")
		}
		return plainFiles(args)
	}
	if len(args) > 1 || filepath.Ext(projectDir(args)) == ".sqlx" {
		return subject{}, usageErrorf("check takes the folder of one project, or .sql files")
	}
	p, err := c.project.compile(cmd, projectDir(args))
	if err != nil {
		return subject{}, err
	}
	warnings := slices.DeleteFunc(slices.Clone(p.Diagnostics), func(d *diag.Diagnostic) bool { return d.Severity == diag.Error })
	printDiagnostics(cmd.ErrOrStderr(), warnings...)
	changed, err := c.changes.actions(cmd, p)
	if err != nil {
		return subject{}, err
	}
	for _, a := range p.Graph.Sorted() {
		if c.dependents && slices.ContainsFunc(a.Dependencies, func(t graph.Target) bool { return changed[t] }) {
			changed[a.Target] = true
		}
	}
	return subject{siteOf(p), p.Dir, func(texts map[string]string, options check.Options) (*check.Report, error) {
		compiled := p
		options.Only = changed
		c.project.options.Overlay = texts
		if texts != nil {
			if compiled, err = c.project.compile(cmd, p.Dir); err != nil {
				return nil, err
			}
		}
		if compiled.Diagnostics.HasErrors() {
			return check.Uncompiled(compiled.Diagnostics), nil
		}
		if options.Tables, err = compiled.TableSettings(); err != nil {
			return nil, err
		}
		return check.Project(cmd.Context(), compiled.Graph, options)
	}}, nil
}

func plainFiles(names []string) (subject, error) {
	var files []*diag.File
	for _, name := range names {
		dir, err := source.Open(filepath.Dir(name))
		if err != nil {
			return subject{}, fmt.Errorf("cannot read %s: its folder is missing or closed", name)
		}
		file, err := dir.Read(filepath.Base(name))
		dir.Close()
		if err != nil {
			return subject{}, err
		}
		files = append(files, diag.NewFile(filepath.ToSlash(filepath.Clean(name)), file.Text))
	}
	s, err := currentSite()
	return subject{s, "", func(texts map[string]string, options check.Options) (*check.Report, error) {
		current := slices.Clone(files)
		for i, file := range files {
			if text, ok := texts[file.Path]; ok {
				current[i] = diag.NewFile(file.Path, text)
			}
		}
		return check.Files(current, options), nil
	}}, err
}

func (c *checkCommand) report(cmd *cobra.Command, s subject, sources *sources, options check.Options, against string) error {
	recheck := func(texts map[string]string) (*check.Report, error) {
		report, err := s.check(texts, options)
		return report, cmp.Or(err, sources.err, context.Cause(cmd.Context()))
	}
	report, err := recheck(nil)
	if err != nil {
		return err
	}
	if c.fix || c.diff {
		changes, fixed, err := check.Fix(report, recheck)
		if err != nil {
			return err
		}
		if c.diff {
			printDiff(cmd, changes)
			return failIf(report.Errors() > 0)
		}
		if err := saveChanges(cmd, s.folder, changes); err != nil {
			return err
		}
		report = fixed
	}
	out := cmd.OutOrStdout()
	switch c.format {
	case "json":
		err = report.WriteJSON(out)
	case "sarif":
		err = report.WriteSARIF(out, filepath.ToSlash(s.folder))
	default:
		if err = report.WriteFindings(out, diag.Printer{Color: useColor(out)}); err == nil && c.reads {
			err = report.WriteReads(out)
		}
	}
	summarize(cmd, report, against)
	return cmp.Or(err, failIf(report.Errors() > 0))
}

func printDiff(cmd *cobra.Command, changes []check.Change) {
	out := cmd.OutOrStdout()
	for _, change := range changes {
		patch := diff.Diff("a/"+change.Path, []byte(change.Before), "b/"+change.Path, []byte(change.After))
		for line := range strings.Lines(string(patch)) {
			if isTerminal(out) { // elsewhere it must stay a patch
				line = diag.Printable(strings.TrimRight(line, "\r\n")) + "\n"
			}
			fmt.Fprint(out, line)
		}
	}
	cmd.PrintErrf("--fix would change %s.\n", english.Count(len(changes), "file"))
}

func saveChanges(cmd *cobra.Command, folder string, changes []check.Change) error {
	for _, change := range changes {
		path := filepath.Join(folder, filepath.FromSlash(change.Path))
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if text, err := os.ReadFile(path); err != nil || string(text) != change.Before {
			return cmp.Or(err, fmt.Errorf("%s changed during the check, so it was not fixed; try again", change.Path))
		}
		if err := replaceFile(path, change.After, info.Mode().Perm()); err != nil {
			return err
		}
		cmd.PrintErrf("Fixed %s: %s.\n", diag.Printable(change.Path), strings.Join(change.Rules, ", "))
	}
	return nil
}

func summarize(cmd *cobra.Command, r *check.Report, against string) {
	outcome := english.Count(r.Errors(), "error") + ", " + english.Count(len(r.Findings)-r.Errors(), "warning")
	if r.Suppressed > 0 {
		outcome += fmt.Sprintf(", %d ignored", r.Suppressed)
	}
	cmd.PrintErrf("Checked %s against %s: %s.\n", english.Count(r.Statements, "statement"), against, outcome)
	verdicts := map[prune.Verdict]int{}
	for _, read := range r.Reads {
		verdicts[read.Verdict]++
	}
	if len(r.Reads) > 0 {
		cmd.PrintErrf("Reads: %d bounded, %d unbounded, %d unknown.\n", verdicts[prune.Bounded], verdicts[prune.Unbounded], verdicts[prune.Unknown])
	}
	if n := len(r.Unchecked); n > 0 {
		cmd.PrintErrf("%s could not be typed, and had only the checks of syntax. --reads says why; `tidemark schema pull` saves schemas.\n",
			english.Count(n, "statement"))
	}
}
