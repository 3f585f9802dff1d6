package controller

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimemanager "sigs.k8s.io/controller-runtime/pkg/manager"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
)

const (
	preloadPage    = 500
	preloadTimeout = 2 * time.Minute
	// preloadPause is how long a cluster without work waits before it looks whether the preload has ended.
	preloadPause = 2 * time.Second
)

// preloader reads the clusters' Secrets in a few lists when the manager begins to lead. One by one, that takes a dozen requests a cluster.
func (r *reconciler) preloader(namespace string, secrets, inputs *manager.ContentCache) runtimemanager.RunnableFunc {
	return func(ctx context.Context) error {
		defer r.preloaded.Store(true)
		ctx, cancel := context.WithTimeout(ctx, preloadTimeout)
		defer cancel()
		for next := ""; ; {
			page := &corev1.SecretList{}
			if err := r.Live.List(ctx, page, client.InNamespace(namespace), client.HasLabels{clusterv1.ClusterNameLabel}, client.Limit(preloadPage), client.Continue(next)); err != nil {
				ctrl.LoggerFrom(ctx).Error(err, "Cannot list the clusters' Secrets, so each is read when it is needed")
				return nil
			}
			for i := range page.Items {
				if secret := &page.Items[i]; r.isOwnSecret(ctx, secret) {
					secrets.Keep(secret)
				} else if r.isServerData(ctx, secret) {
					inputs.Keep(secret)
				}
			}
			if next = page.Continue; next == "" {
				return nil
			}
		}
	}
}

func (r *reconciler) isOwnSecret(ctx context.Context, secret *corev1.Secret) bool {
	return slices.ContainsFunc(r.ownersOfSecret(ctx, secret), func(request ctrl.Request) bool {
		owner := &controlplanev1.KThreesControlPlane{}
		return r.Client.Get(ctx, request.NamespacedName, owner, client.UnsafeDisableDeepCopy) == nil && r.filter.Admits(owner)
	})
}

func (r *reconciler) isServerData(ctx context.Context, secret *corev1.Secret) bool {
	config := &bootstrapv1.KThreesConfig{}
	return r.Client.Get(ctx, client.ObjectKeyFromObject(secret), config, client.UnsafeDisableDeepCopy) == nil && observe.IsServer(config) && r.filter.Admits(config)
}
