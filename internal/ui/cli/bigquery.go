package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tidemark/internal/diag"
	"tidemark/internal/project/source"
	"tidemark/internal/warehouse"
	"tidemark/internal/warehouse/bigquery"
	"tidemark/internal/warehouse/local"
	"tidemark/internal/warehouse/pricing"
)

func (w *warehouseFlags) openBigQuery(ctx context.Context, s site) (*connection, error) {
	saved, err := w.savedCredentials(s)
	if err != nil {
		return nil, err
	}
	options := bigquery.Options{
		Project: cmp.Or(w.project, saved.Project, s.dataform.DefaultProject), Dataset: w.dataset,
		Location: cmp.Or(w.location, s.dataform.DefaultLocation, saved.Location),
		Key:      saved.Key, Impersonate: w.impersonate, Endpoint: w.endpoint, NoAuth: w.noAuth,
		JobPrefix: w.jobPrefix, Reservation: s.dataform.DefaultReservation,
	}
	if options.Project == "" {
		return nil, usageErrorf("BigQuery needs a project to run jobs in: give --project, or run tidemark init-creds")
	}
	options.Staging = func(ctx context.Context) (warehouse.Warehouse, error) {
		return local.Open(ctx, local.Options{Path: local.InMemory, Project: options.Project, Now: w.now})
	}
	opened, err := bigquery.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	label := "BigQuery project " + options.Project
	if w.endpoint != "" {
		label += " at " + w.endpoint
	}
	return &connection{
		Warehouse: pricing.ByStatement(opened), kind: bigQuery, label: diag.Printable(label),
		project: options.Project, dataset: options.Dataset,
	}, nil
}

// savedCredentials reads Dataform's credentials file, which may be absent unless it was named.
func (w *warehouseFlags) savedCredentials(s site) (c credentialsJSON, err error) {
	path := cmp.Or(w.credentials, dataformCredentials)
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.dir, path)
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && w.credentials == "" {
		return c, nil
	}
	if err != nil {
		return c, fmt.Errorf("cannot read the credentials: %w", err)
	}
	defer func() { _ = file.Close() }()
	text, err := source.ReadAll(file)
	if err == nil {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&c)
	}
	if err != nil {
		return c, diag.New(diag.Range{}, "cannot read the credentials in %s: %v", path, err).
			Note("fix", "the file is a JSON object with projectId, location and perhaps credentials; tidemark init-creds writes one.")
	}
	return c, nil
}

// test runs a query that costs nothing.
func (c credentialsJSON) test(ctx context.Context) error {
	w, err := bigquery.Open(ctx, bigquery.Options{Project: c.Project, Location: c.Location, Key: c.Key})
	if err != nil {
		return err
	}
	_, err = w.Run(ctx, warehouse.Job{SQL: "SELECT 1"})
	return errors.Join(err, w.Close())
}
