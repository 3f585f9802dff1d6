// Package records reads a cluster's records. One that is absent or malformed gives a *credentials.UnusableError.
package records

import (
	"context"

	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// Operations reads the record of restores and of the snapshot before an upgrade.
func Operations(ctx context.Context, store credentials.Store) (operation.Record, error) {
	return read(ctx, store, credentials.OperationRecord, operation.Unmarshal)
}

// Updates reads the record of what the nodes hold.
func Updates(ctx context.Context, store credentials.Store) (update.Record, error) {
	return read(ctx, store, credentials.UpdateRecord, update.Unmarshal)
}

func read[T any](ctx context.Context, store credentials.Store, purpose credentials.Purpose, unmarshal func([]byte) (T, error)) (record T, err error) {
	secret, err := store.Secret(ctx, purpose, credentials.ValueKey)
	if err != nil {
		return record, err
	}
	if record, err = unmarshal(secret.Data[credentials.ValueKey]); err != nil {
		return record, &credentials.UnusableError{Secret: secret.Name, Problem: err.Error()}
	}
	return record, nil
}
