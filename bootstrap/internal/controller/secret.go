package controller

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
)

// ensureData sees to it that the data Secret exists, records it in the status, and says when its join token is next due.
// A Machine's data is made once, and again only if it is lost before the boot. A MachinePool's is kept current.
func (r *reconciler) ensureData(ctx context.Context, config *bootstrapv1.KThreesConfig, owner *configOwner) (time.Duration, error) {
	key, ttl := client.ObjectKeyFromObject(config), joinTokenTTL(config, owner)
	inUse := ptr.Deref(owner.spec.Bootstrap.DataSecretName, "")
	if inUse != "" {
		recordData(config, inUse)
	}
	booted, watched := inUse != "" && owner.hasBooted(), manager.Metadata(k3sconfig.SecretKind)
	exists := config.Status.DataSecretName != "" && r.client.Get(ctx, key, watched) == nil
	if exists && config.Status.DataSecretName == config.Name && !metav1.IsControlledBy(watched, config) {
		if err := r.restoreOwner(ctx, config, owner); err != nil {
			return 0, err
		}
	}
	if (inUse != "" && inUse != config.Name) || (booted && !exists) || (exists && !owner.isPool() && ttl == 0) {
		return 0, nil
	}

	secret := &corev1.Secret{}
	err := r.live.Get(ctx, key, secret)
	switch {
	case apierrors.IsNotFound(err) && booted:
		return 0, nil
	case apierrors.IsNotFound(err):
		err = r.createData(ctx, config, owner, secret)
	case err != nil:
	case !isDataOf(secret, config, owner) && (config.Status.DataSecretName == "" || owner.isPool()):
		err = nameTaken(secret, config)
	case owner.isPool():
		err = r.refreshData(ctx, config, owner, secret)
	default:
		err = r.tendJoinToken(ctx, config, owner, secret)
	}
	if err != nil {
		return 0, err
	}
	recordData(config, key.Name)
	if token := joinTokenOf(secret); token != nil && ttl > 0 {
		return max(time.Second, untilRenewal(token, ttl)), nil
	}
	return 0, nil
}

func recordData(config *bootstrapv1.KThreesConfig, name string) {
	config.Status.DataSecretName = name
	config.Status.Initialization.DataSecretCreated = new(true)
	config.Status.Ready = new(true)
}

func (r *reconciler) createData(ctx context.Context, config *bootstrapv1.KThreesConfig, owner *configOwner, secret *corev1.Secret) error {
	data, role, err := r.render(ctx, config, owner, nil)
	if err != nil {
		return err
	}
	*secret = corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       config.Namespace,
			Name:            config.Name,
			Labels:          map[string]string{clusterv1.ClusterNameLabel: owner.cluster.Name},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(config, configKind)},
		},
		Type: clusterv1.ClusterSecretType,
		Data: data,
	}
	if err := r.client.Create(ctx, secret); err != nil {
		return fmt.Errorf("creating Secret %s: %w", config.Name, err)
	}
	r.recorder.Eventf(config, nil, corev1.EventTypeNormal, "DataCreated", "Render", "Created the user data of this %s", role)
	return nil
}

func (r *reconciler) refreshData(ctx context.Context, config *bootstrapv1.KThreesConfig, owner *configOwner, secret *corev1.Secret) error {
	token := joinTokenOf(secret)
	if ttl := joinTokenTTL(config, owner); token != nil && ttl > 0 && untilRenewal(token, ttl) <= 0 {
		// An instance that has just got the outgoing token has a whole lifetime to use it.
		if _, err := r.extend(ctx, config, owner, token); err != nil {
			return err
		}
		token = nil
	}
	data, _, err := r.render(ctx, config, owner, token)
	if err != nil || equality.Semantic.DeepEqual(data, secret.Data) {
		return err
	}
	secret.Data = data
	if err := r.client.Update(ctx, secret); err != nil {
		return fmt.Errorf("updating Secret %s: %w", secret.Name, err)
	}
	r.recorder.Eventf(config, nil, corev1.EventTypeNormal, "DataUpdated", "Render", "Updated the user data of the pool's future instances")
	return nil
}
