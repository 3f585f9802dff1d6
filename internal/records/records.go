// Package records reads a cluster's operation record, which both providers need.
package records

import (
	"context"

	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// Operations reads the record. One that is absent or malformed gives a *credentials.UnusableError.
func Operations(ctx context.Context, store credentials.Store) (operation.Record, error) {
	secret, err := store.Secret(ctx, credentials.OperationRecord, credentials.ValueKey)
	if err != nil {
		return operation.Record{}, err
	}
	record, err := operation.Unmarshal(secret.Data[credentials.ValueKey])
	if err != nil {
		return operation.Record{}, &credentials.UnusableError{Secret: secret.Name, Problem: err.Error()}
	}
	return record, nil
}
