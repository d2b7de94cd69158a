package server

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"

	"tidemark/internal/bq/catalog"
	"tidemark/internal/bq/sqltext"
)

// nothing is the reply of a method that has none.
type nothing struct{}

func datasetReference(name catalog.Name) *bq.DatasetReference {
	return &bq.DatasetReference{ProjectId: name.Project, DatasetId: name.Dataset}
}

func (s *Server) getDataset(r request) (*bq.Dataset, error) { return s.dataset(r, r.name()) }

func (s *Server) dataset(r request, name catalog.Name) (*bq.Dataset, error) {
	d, err := s.warehouse.Dataset(r.Context(), name)
	if err != nil {
		return nil, err
	}
	return &bq.Dataset{
		Kind: "bigquery#dataset", Id: d.Name.Legacy(), DatasetReference: datasetReference(d.Name), Location: d.Location,
		Etag:        digest(d),
		Description: d.Description, Labels: d.Labels, CreationTime: d.Created.UnixMilli(),
		LastModifiedTime:               d.Created.UnixMilli(),
		DefaultTableExpirationMs:       d.TableExpiry.Milliseconds(),
		DefaultPartitionExpirationMs:   d.PartitionExpiry.Milliseconds(),
		DefaultEncryptionConfiguration: wireKey(d.Key),
	}, nil
}

func (s *Server) listDatasets(r request) (*bq.DatasetList, error) {
	all, err := s.warehouse.Datasets(r.Context(), r.PathValue("project"))
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	datasets, next, err := page(r, slices.DeleteFunc(all, func(d *catalog.Dataset) bool {
		return d.Name.Hidden() && query.Get("all") != "true" ||
			!hasLabels(d.Labels, query.Get("filter"))
	}))
	list := &bq.DatasetList{Kind: "bigquery#datasetList", NextPageToken: next}
	for _, d := range datasets {
		list.Datasets = append(list.Datasets, &bq.DatasetListDatasets{
			Kind: "bigquery#dataset", Id: d.Name.Legacy(), DatasetReference: datasetReference(d.Name),
			Location: d.Location, Labels: d.Labels,
		})
	}
	return list, err
}

// hasLabels applies a filter such as labels.team:sales labels.active.
func hasLabels(labels map[string]string, filter string) bool {
	return !slices.ContainsFunc(strings.Fields(filter), func(term string) bool {
		key, want, exact := strings.Cut(strings.TrimPrefix(term, "labels."), ":")
		text, found := labels[key]
		return !found || exact && want != "*" && want != text
	})
}

func (s *Server) insertDataset(r request) (*bq.Dataset, error) {
	d, err := decode[bq.Dataset](r.Body)
	if err != nil {
		return nil, err
	}
	if d.DatasetReference == nil {
		return nil, invalid("Required parameter is missing: datasetReference")
	}
	name := catalog.Name{Project: r.PathValue("project"), Dataset: d.DatasetReference.DatasetId}
	options := datasetOptions(d) + ", location = " + sqltext.QuoteString(cmp.Or(d.Location, defaultLocation))
	if err := s.exec(r, "CREATE SCHEMA "+name.SQL()+" OPTIONS ("+options+")", nil); err != nil {
		return nil, err
	}
	return s.dataset(r, name)
}

func (s *Server) updateDataset(r request) (*bq.Dataset, error) {
	s.updating.Lock()
	defer s.updating.Unlock()
	d, err := s.getDataset(r)
	if err == nil {
		err = r.precondition(d.Etag)
	}
	if err != nil {
		return nil, err
	}
	if err := overlay(r, d); err != nil {
		return nil, err
	}
	if err := s.exec(r, "ALTER SCHEMA "+r.name().SQL()+" SET OPTIONS ("+datasetOptions(d)+")", nil); err != nil {
		return nil, err
	}
	return s.getDataset(r)
}

func datasetOptions(d *bq.Dataset) string {
	return fmt.Sprintf("description = %s, labels = %s, default_table_expiration_days = %s, "+
		"default_partition_expiration_days = %s, default_kms_key_name = %s",
		sqltext.QuoteString(d.Description), labelsLiteral(d.Labels), daysLiteral(d.DefaultTableExpirationMs),
		daysLiteral(d.DefaultPartitionExpirationMs), sqltext.QuoteString(plainKey(d.DefaultEncryptionConfiguration)))
}

func labelsLiteral(labels map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, "("+sqltext.QuoteString(key)+", "+sqltext.QuoteString(labels[key])+")")
	}
	return "[" + strings.Join(pairs, ", ") + "]"
}

func daysLiteral(milliseconds int64) string {
	if milliseconds == 0 {
		return "NULL"
	}
	return fmt.Sprintf("%d / %d", milliseconds, (24 * time.Hour).Milliseconds())
}

func (s *Server) deleteDataset(r request) (*nothing, error) {
	sql := "DROP SCHEMA " + r.name().SQL()
	if r.URL.Query().Get("deleteContents") == "true" {
		sql += " CASCADE"
	}
	return nil, s.exec(r, sql, nil)
}
