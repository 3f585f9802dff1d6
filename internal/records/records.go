// Package records reads a cluster's records. One that is absent or malformed gives a *credentials.UnusableError.
package records

import (
	"context"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/keyring"
	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// The Secrets that a cluster has once it has had an operation on its own hosts, and once it has had new credentials.
const (
	ProcedureRecord credentials.Purpose = "k3s-procedures"
	KeyringSecret   credentials.Purpose = "k3s-keyring"
)

// LinkRecord is the Secret that a cluster has once it has asked for the link.
const LinkRecord credentials.Purpose = "k3s-link"

// Purposes lists all Secrets that a control plane may own.
func Purposes() []credentials.Purpose {
	return append(credentials.Purposes(), credentials.OperationRecord, credentials.UpdateRecord, ProcedureRecord, KeyringSecret, LinkRecord)
}

// ClustersOfSecret gives each cluster whose Secret for one of these purposes would have this name.
func ClustersOfSecret(name string, purposes []credentials.Purpose) (clusters []string) {
	for _, purpose := range purposes {
		if cluster, found := strings.CutSuffix(name, credentials.SecretName("", purpose)); found {
			clusters = append(clusters, cluster)
		}
	}
	return clusters
}

// Link reads the cluster's seed, and the gateway that its nodes are to dial.
func Link(ctx context.Context, store credentials.Store) (link.Record, error) {
	return read(ctx, store, LinkRecord, link.UnmarshalRecord)
}

// Procedures reads the record of rotations, recoveries, restores in place and moves of the endpoint.
func Procedures(ctx context.Context, store credentials.Store) (procedure.Record, error) {
	return read(ctx, store, ProcedureRecord, procedure.Unmarshal)
}

// Keyring reads the next and the previous values of the cluster's credentials.
func Keyring(ctx context.Context, store credentials.Store) (keyring.Keyring, error) {
	return read(ctx, store, KeyringSecret, keyring.Unmarshal)
}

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
