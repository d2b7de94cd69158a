package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
	"tidemark/internal/diag/english"
	"tidemark/internal/project"
	"tidemark/internal/project/settings"
)

// projectFlags are the flags of every command that compiles a project.
type projectFlags struct {
	options project.Options
}

func (a *app) projectFlags(cmd *cobra.Command) *projectFlags {
	p := &projectFlags{options: project.Options{Now: a.now}}
	f, o := cmd.Flags(), &p.options.Overrides
	f.StringVar(&o.DefaultProject, "default-database", "", "the Google Cloud project of actions that name none")
	f.StringVar(&o.DefaultDataset, "default-schema", "", "the dataset of actions that name none")
	f.StringVar(&o.AssertionDataset, "assertion-schema", "", "the dataset of assertions that name none")
	f.StringVar(&o.DefaultLocation, "default-location", "", "the location of new datasets")
	f.StringVar(&o.DefaultReservation, "default-reservation", "", "the reservation of actions that name none")
	f.StringVar(&o.ProjectSuffix, "database-suffix", "", "a suffix for every project name")
	f.StringVar(&o.DatasetSuffix, "schema-suffix", "", "a suffix for every dataset name")
	f.StringVar(&o.NamePrefix, "table-prefix", "", "a prefix for every table name")
	f.Var(varsValue{&o.Vars}, "vars", "values for dataform.projectConfig.vars")
	f.BoolVar(&o.DisableAssertions, "disable-assertions", false, "compile every assertion as disabled")
	f.DurationVar(&p.options.Timeout, "timeout", time.Minute, "the limit on compilation")
	return p
}

// load compiles the project in dir and prints its diagnostics. It fails if any is an error.
func (p *projectFlags) load(cmd *cobra.Command, dir string) (*project.Project, error) {
	compiled, err := p.compile(cmd, dir)
	if err != nil {
		return nil, err
	}
	return compiled, showDiagnostics(cmd, compiled.Diagnostics)
}

// compile compiles the project in dir, and leaves its diagnostics to the caller.
func (p *projectFlags) compile(cmd *cobra.Command, dir string) (*project.Project, error) {
	if suffix := p.options.Overrides.DatasetSuffix; !settings.IsDatasetSuffix(suffix) {
		return nil, usageErrorf("--schema-suffix %q may hold only letters, digits and _", suffix)
	}
	p.options.Console = cmd.ErrOrStderr()
	return project.Load(cmd.Context(), dir, p.options)
}

// showDiagnostics prints the diagnostics of a compilation, and fails if any is an error.
func showDiagnostics(cmd *cobra.Command, list diag.List) error {
	printDiagnostics(cmd.ErrOrStderr(), list...)
	if n := len(list.Errors()); n > 0 {
		cmd.PrintErrf("Compilation failed with %s.\n", english.Count(n, "error"))
		return exit(exitFailed)
	}
	return nil
}

// compileQuietly compiles a project again, when its warnings and its console have been shown. Its errors are the error.
func compileQuietly(ctx context.Context, dir string, options project.Options) (*project.Project, error) {
	options.Console = nil
	p, err := project.Load(ctx, dir, options)
	if err == nil && p.Diagnostics.HasErrors() {
		return nil, p.Diagnostics.Errors()
	}
	return p, err
}
