package server

import (
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"tidemark/internal/warehouse"
)

// getTablePolicy answers tables.getIamPolicy. No local table has a grant.
func (s *Server) getTablePolicy(r request) (*bq.Policy, error) {
	name := r.name()
	object, found := strings.CutSuffix(name.Object, ":getIamPolicy")
	if name.Object = object; !found {
		return nil, warehouse.Unsupportedf("the method %s %s", r.Method, r.URL.Path)
	}
	_, err := s.warehouse.Table(r.Context(), name)
	return &bq.Policy{}, err
}

// listRowPolicies answers rowAccessPolicies.list. No local table has one.
func (s *Server) listRowPolicies(r request) (*bq.ListRowAccessPoliciesResponse, error) {
	_, err := s.warehouse.Table(r.Context(), r.name())
	return &bq.ListRowAccessPoliciesResponse{}, err
}

func wireKey(key string) *bq.EncryptionConfiguration {
	if key == "" {
		return nil
	}
	return &bq.EncryptionConfiguration{KmsKeyName: key}
}

func plainKey(encryption *bq.EncryptionConfiguration) string {
	if encryption == nil {
		return ""
	}
	return encryption.KmsKeyName
}
