package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tidemark/internal/project/credentials"
	"tidemark/internal/workspace"
)

func (a *app) initCredsCommand() *cobra.Command {
	c := a.command("init-creds [DIR]", "Ask for BigQuery credentials and save them as Dataform does")
	try := c.Flags().Bool("test-connection", false, "run a query before saving")
	return c.does(func(ctx context.Context) error {
		if _, err := os.Stat(c.dir()); err != nil {
			return fmt.Errorf("cannot open the project: %w", err)
		}
		given, err := askForCredentials(newPrompter(c.Command))
		if err != nil {
			return err
		}
		outcome := "was not tested"
		if *try {
			if err := workspace.TryCredentials(ctx, given); err != nil {
				return fmt.Errorf("the test query failed, so nothing was saved: %w", err)
			}
			outcome = "works"
		}
		path, err := given.Save(c.dir())
		if err != nil {
			return err
		}
		return c.printf("Saved %s, which .gitignore lists. The connection %s.\n", path, outcome)
	})
}

// askForCredentials asks Dataform's questions in its order, so that scripted answers still fit.
func askForCredentials(p *prompter) (c credentials.Credentials, err error) {
	locations := []string{"US", "EU", "other"}
	c.Location = locations[p.choose("Location of the datasets", locations...)]
	if c.Location == "other" {
		c.Location = p.ask("Region, such as asia-northeast1", "")
	}
	if p.choose("Sign in with", "Application Default Credentials", "a service account key") == 0 {
		c.Project = p.ask("Project that pays for jobs", "")
	} else if path := p.ask("Path of the key file", ""); p.err == nil {
		err = c.ReadKey(path)
	}
	if err = cmp.Or(p.err, err); err == nil && (c.Project == "" || c.Location == "") {
		err = errors.New("both a project and a location are needed; nothing was saved")
	}
	return c, err
}
