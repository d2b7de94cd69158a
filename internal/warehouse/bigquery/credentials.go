package bigquery

import (
	"context"
	"fmt"

	bq "cloud.google.com/go/bigquery"
	"golang.org/x/oauth2"
	"google.golang.org/api/impersonate"
	"google.golang.org/api/option"
)

// The Drive scope is for tables that are sheets.
var scopes = []string{bq.Scope, "https://www.googleapis.com/auth/drive"}

// credentials returns the settings that say who makes the requests.
func (o Options) credentials(ctx context.Context) ([]option.ClientOption, error) {
	var caller []option.ClientOption // with none, application default credentials
	switch {
	case o.NoAuth:
		return []option.ClientOption{option.WithoutAuthentication()}, nil
	case o.Key != "":
		caller = append(caller, option.WithAuthCredentialsJSON(option.ServiceAccount, []byte(o.Key)))
	}
	if len(o.Impersonate) == 0 {
		return append(caller, option.WithScopes(scopes...)), nil
	}
	tokens, err := impersonated(ctx, o.Impersonate, caller...)
	return []option.ClientOption{option.WithTokenSource(tokens)}, err
}

// impersonated returns tokens of the last account of a chain.
// It fetches the first, so that a refusal comes before any job.
func impersonated(ctx context.Context, chain []string, caller ...option.ClientOption) (oauth2.TokenSource, error) {
	target, delegates := chain[len(chain)-1], chain[:len(chain)-1]
	// Tokens are also needed to cancel jobs after ctx has ended.
	tokens, err := impersonate.CredentialsTokenSource(context.WithoutCancel(ctx),
		impersonate.CredentialsConfig{TargetPrincipal: target, Delegates: delegates, Scopes: scopes}, caller...)
	if err != nil {
		return nil, err
	}
	if _, err := tokens.Token(); err != nil {
		return nil, fmt.Errorf("acting as %s takes roles/iam.serviceAccountTokenCreator on it: %w", target, err)
	}
	return tokens, nil
}
