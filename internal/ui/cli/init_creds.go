package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"tidemark/internal/diag"
)

// dataformCredentials is the file in which Dataform keeps a project's credentials.
const dataformCredentials = ".df-credentials.json"

type credentialsJSON struct {
	Project  string `json:"projectId"`
	Location string `json:"location"`
	Key      string `json:"credentials,omitempty"` // a service account's key file, whole
}

func (a *app) initCredsCommand() *cobra.Command {
	var testConnection bool
	cmd := &cobra.Command{
		Use:   "init-creds [DIR]",
		Short: "Ask for BigQuery credentials and save them as Dataform does",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := projectDir(args)
			if _, err := os.Stat(dir); err != nil {
				return fmt.Errorf("cannot open the project: %w", err)
			}
			credentials, err := askForCredentials(newPrompter(cmd))
			if err != nil {
				return err
			}
			outcome := "was not tested"
			if testConnection {
				if err := credentials.test(cmd.Context()); err != nil {
					return fmt.Errorf("the test query failed, so nothing was saved: %w", err)
				}
				outcome = "works"
			}
			text, err := json.MarshalIndent(credentials, "", "    ")
			if err != nil {
				return err
			}
			path := filepath.Join(dir, dataformCredentials)
			if err := gitIgnore(dir, dataformCredentials); err != nil {
				return err
			}
			if err := replaceFile(path, string(text)+"\n", 0o600); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Saved %s, which .gitignore lists. The connection %s.\n", path, outcome)
			return nil
		},
	}
	cmd.Flags().BoolVar(&testConnection, "test-connection", false, "run a query before saving")
	return cmd
}

// askForCredentials asks Dataform's questions in its order, so that scripted answers still fit.
func askForCredentials(p *prompter) (credentialsJSON, error) {
	var c credentialsJSON
	locations := []string{"US", "EU", "other"}
	c.Location = locations[p.choose("Location of the datasets", locations...)]
	if c.Location == "other" {
		c.Location = p.ask("Region, such as asia-northeast1", "")
	}
	if p.choose("Sign in with", "Application Default Credentials", "a service account key") == 0 {
		c.Project = p.ask("Project that pays for jobs", "")
	} else if path := p.ask("Path of the key file", ""); p.err == nil {
		key, err := os.ReadFile(path)
		if err != nil {
			return c, fmt.Errorf("cannot read the key: %w", err)
		}
		var fields struct {
			Project string `json:"project_id"`
		}
		c.Key = strings.TrimPrefix(string(key), diag.BOM)
		if json.Unmarshal([]byte(c.Key), &fields) != nil || fields.Project == "" {
			return c, fmt.Errorf("%s is not a service account key: it must be JSON with a project_id", path)
		}
		c.Project = fields.Project
	}
	if p.err == nil && (c.Project == "" || c.Location == "") {
		return c, errors.New("both a project and a location are needed; nothing was saved")
	}
	return c, p.err
}
