// Package credentials reads and makes a cluster's CAs, tokens, kubeconfig and birth record.
package credentials

import (
	"bytes"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/pkg/birth"
)

// Purpose is what follows the cluster's name in a Secret's name.
type Purpose string

// The Secrets of a cluster.
const (
	ServerCA    Purpose = "ca"
	ClientCA    Purpose = "cca"
	EtcdCA      Purpose = "etcd"
	ServerToken Purpose = "token"
	AgentToken  Purpose = "agent-token"
	Kubeconfig  Purpose = "kubeconfig"
	BirthRecord Purpose = "k3s-birth"
	// OperationRecord exists only once the cluster has had an operation, and so is not among Purposes.
	OperationRecord Purpose = "k3s-operations"
	// UpdateRecord exists only once the cluster has asked for updates in place or a restart.
	UpdateRecord Purpose = "k3s-updates"
)

// ValueKey is the data key of every Secret but the CAs.
const ValueKey = "value"

// SecretName gives the name of one of a cluster's Secrets.
func SecretName(cluster string, purpose Purpose) string {
	return cluster + "-" + string(purpose)
}

// Purposes lists the Secrets that every cluster has.
func Purposes() []Purpose {
	return []Purpose{ServerCA, ClientCA, EtcdCA, ServerToken, AgentToken, Kubeconfig, BirthRecord}
}

// SecretNames gives the names of all of a cluster's Secrets, and none if there is no cluster.
func SecretNames(cluster string) []string {
	if cluster == "" {
		return nil
	}
	var names []string
	for _, purpose := range Purposes() {
		names = append(names, SecretName(cluster, purpose))
	}
	return names
}

// Generate gives the data of a new CA or token, and nil for the Secrets that are made from those.
func Generate(purpose Purpose, now time.Time) (map[string][]byte, error) {
	switch purpose {
	case ServerCA, ClientCA, EtcdCA:
		return generateAuthority(purpose, now)
	case ServerToken, AgentToken:
		return generateToken(), nil
	case Kubeconfig, BirthRecord, OperationRecord, UpdateRecord:
	}
	return nil, nil
}

// UnusableError is a Secret that someone has to provide or repair. It never quotes the Secret's content.
type UnusableError struct {
	Secret  string
	Problem string
	// Missing is true when the Secret does not exist at all.
	Missing bool
}

func (e *UnusableError) Error() string {
	return fmt.Sprintf("Secret %s %s", e.Secret, e.Problem)
}

// Getter reads one object.
type Getter interface {
	Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error
}

// Store reads the Secrets of one cluster. What is absent or malformed gives an *UnusableError.
type Store struct {
	Reader  Getter
	Cluster client.ObjectKey
}

// Secret reads a Secret in which each of the keys holds something.
func (s Store) Secret(ctx context.Context, purpose Purpose, keys ...string) (*corev1.Secret, error) {
	name := SecretName(s.Cluster.Name, purpose)
	secret := &corev1.Secret{}
	err := s.Reader.Get(ctx, client.ObjectKey{Namespace: s.Cluster.Namespace, Name: name}, secret)
	if apierrors.IsNotFound(err) {
		return nil, &UnusableError{Secret: name, Problem: "does not exist", Missing: true}
	}
	if err != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", name, err)
	}
	for _, key := range keys {
		value, found := secret.Data[key]
		if !found {
			return nil, s.unusable(purpose, "has no key %q", key)
		}
		if len(bytes.TrimSpace(value)) == 0 {
			return nil, s.unusable(purpose, "has an empty key %q", key)
		}
	}
	return secret, nil
}

func (s Store) unusable(purpose Purpose, format string, args ...any) error {
	return &UnusableError{Secret: SecretName(s.Cluster.Name, purpose), Problem: fmt.Sprintf(format, args...)}
}

// NewSecret gives a Secret of this cluster, ready to be created.
func (s Store) NewSecret(purpose Purpose, owner metav1.OwnerReference, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       s.Cluster.Namespace,
			Name:            SecretName(s.Cluster.Name, purpose),
			Labels:          map[string]string{clusterv1.ClusterNameLabel: s.Cluster.Name},
			OwnerReferences: []metav1.OwnerReference{owner},
		},
		Type: clusterv1.ClusterSecretType,
		Data: data,
	}
}

// Birth reads the cluster's birth record.
func (s Store) Birth(ctx context.Context) (*birth.Record, error) {
	secret, err := s.Secret(ctx, BirthRecord, ValueKey)
	if err != nil {
		return nil, err
	}
	record, err := birth.Unmarshal(secret.Data[ValueKey])
	if err != nil {
		return nil, s.unusable(BirthRecord, "%v", err)
	}
	return record, nil
}
