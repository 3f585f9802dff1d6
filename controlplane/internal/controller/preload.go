package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimemanager "sigs.k8s.io/controller-runtime/pkg/manager"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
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
				secret, config := &page.Items[i], &bootstrapv1.KThreesConfig{}
				if len(r.ownersOfSecret(ctx, secret)) > 0 {
					secrets.Keep(secret)
				} else if r.Client.Get(ctx, client.ObjectKeyFromObject(secret), config, client.UnsafeDisableDeepCopy) == nil && observe.IsServer(config) {
					inputs.Keep(secret)
				}
			}
			if next = page.Continue; next == "" {
				return nil
			}
		}
	}
}
