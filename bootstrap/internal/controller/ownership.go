package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
)

// isDataOf reports whether the Secret with a config's name is that config's user data. Restoring a backup changes
// the config's UID or drops the owner reference. Such a Secret counts only if it is already in use: otherwise it may be
// left over from an earlier config of that name, and hold the data that founds a cluster.
func isDataOf(secret *corev1.Secret, config *bootstrapv1.KThreesConfig, owner *configOwner) bool {
	switch {
	case metav1.IsControlledBy(secret, config):
		return true
	case config.Status.DataSecretName != secret.Name:
		return false
	case metav1.GetControllerOf(secret) != nil:
		return isControlledByNameOf(secret, config)
	}
	// Users bring Secrets with this type and label too. Only KThrees adds the record of the inputs.
	return secret.Type == clusterv1.ClusterSecretType && secret.Labels[clusterv1.ClusterNameLabel] == owner.cluster.Name && len(secret.Data[sources.InputsKey]) > 0
}

func isControlledByNameOf(secret *corev1.Secret, config *bootstrapv1.KThreesConfig) bool {
	ref := metav1.GetControllerOf(secret)
	return ref != nil && ref.Kind == configKind.Kind && ref.Name == config.Name
}

func nameTaken(secret *corev1.Secret, config *bootstrapv1.KThreesConfig) error {
	if isControlledByNameOf(secret, config) {
		return waitFor(bootstrapv1.DataSecretNameTakenReason, "Secret %s belongs to an earlier config of this name; waiting for it to be garbage collected", secret.Name)
	}
	return waitForUser(bootstrapv1.DataSecretNameTakenReason,
		"Secret %s exists and is not this config's user data; delete it, or give the config another name", secret.Name)
}

// restoreOwner makes a config the owner of its user data again, so that the Secret is moved and deleted with it.
func (r *reconciler) restoreOwner(ctx context.Context, config *bootstrapv1.KThreesConfig, owner *configOwner) error {
	// A Secret that is not ours comes here on every reconcile, and the first reader answers that from memory. The second gives all the data.
	var secret *corev1.Secret
	for _, reader := range []client.Reader{r.secrets, r.live} {
		secret = &corev1.Secret{}
		if err := reader.Get(ctx, client.ObjectKeyFromObject(config), secret); err != nil {
			return client.IgnoreNotFound(err)
		}
		if metav1.IsControlledBy(secret, config) || !isDataOf(secret, config, owner) {
			return nil
		}
	}
	// The cache may still hold a config that was deleted and made anew. With its UID the Secret would be garbage collected.
	stored := &bootstrapv1.KThreesConfig{}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(config), stored); err != nil || stored.UID != config.UID || !stored.DeletionTimestamp.IsZero() {
		return client.IgnoreNotFound(err)
	}
	secret.OwnerReferences = util.EnsureOwnerRef(secret.OwnerReferences, *metav1.NewControllerRef(config, configKind))
	if err := r.client.Update(ctx, secret); err != nil {
		return fmt.Errorf("restoring the owner of Secret %s: %w", secret.Name, err)
	}
	r.recorder.Eventf(config, nil, corev1.EventTypeNormal, "OwnerRestored", "RestoreOwner", "Made this config the owner of Secret %s again", secret.Name)
	return nil
}
