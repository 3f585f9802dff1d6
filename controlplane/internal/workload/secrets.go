package workload

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/probe"
)

// Digest tells the data of two Secrets apart.
func Digest(data map[string][]byte) string {
	filled := map[string][]byte{}
	for key, value := range data {
		// An empty value may be read back as nil.
		filled[key] = append([]byte{}, value...)
	}
	encoded, _ := json.Marshal(filled) // It cannot fail, and sorts the keys.
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded))
}

func isOurs(secret *corev1.Secret) bool {
	return secret.Labels[decision.ManagedByLabel] == decision.ManagedByUs
}

// readSecrets leaves out those that cannot be read.
func readSecrets(ctx context.Context, core corev1client.CoreV1Interface, names []string) map[string]probe.Secret {
	found := map[string]probe.Secret{}
	for _, name := range names {
		switch secret, err := core.Secrets(metav1.NamespaceSystem).Get(ctx, name, metav1.GetOptions{}); {
		case err == nil:
			found[name] = probe.Secret{Exists: true, Ours: isOurs(secret), Digest: Digest(secret.Data)}
		case apierrors.IsNotFound(err):
			found[name] = probe.Secret{}
		}
	}
	return found
}

// DeliverSecret writes a Secret to kube-system, unless one that is not ours has taken the name since the probe.
func (t Target) DeliverSecret(ctx context.Context, name string, data map[string][]byte) error {
	_, err := askAPIServer(ctx, t, func(ctx context.Context, core corev1client.CoreV1Interface) (*corev1.Secret, error) {
		secrets := core.Secrets(metav1.NamespaceSystem)
		secret, err := secrets.Get(ctx, name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			return secrets.Create(ctx, &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{decision.ManagedByLabel: decision.ManagedByUs}}, Data: data,
			}, metav1.CreateOptions{})
		case err != nil || !isOurs(secret):
			return nil, err
		}
		secret.Data = data
		return secrets.Update(ctx, secret, metav1.UpdateOptions{})
	})
	// An admission webhook's message may quote the Secret, so only the status code is passed on.
	var refusal apierrors.APIStatus
	switch {
	case errors.As(err, &refusal):
		return fmt.Errorf("the workload cluster refuses it with status %d; check that it is not immutable, and that no policy forbids it", refusal.Status().Code)
	case err != nil:
		return fmt.Errorf("the endpoint does not answer: %s", cause(err))
	}
	return nil
}
