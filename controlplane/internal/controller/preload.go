package controller

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
)

const (
	preloadPage    = 500
	preloadTimeout = 2 * time.Minute
	// startBacklog is how much may wait while the fleet is queued. New work would have its first probe behind all of that.
	startBacklog = 20
	// longestPause lets a manager that is never idle get through the fleet too.
	longestPause = 200 * time.Millisecond
)

// preloader queues the whole fleet when the manager begins to lead, but first reads its Secrets in a few lists.
// One by one, that would take a dozen requests a cluster. A cluster with work to do, or with an event, does not wait for it.
func (r *reconciler) preloader(namespace string, secrets, inputs *manager.ContentCache) source.Source {
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		go func() {
			if err := r.preload(ctx, namespace, secrets, inputs); err != nil {
				ctrl.LoggerFrom(ctx).Error(err, "Cannot list the clusters' Secrets, so each is read when it is needed")
			}
			hasRoom := func(context.Context) (bool, error) { return queue.Len()+r.Prober.Backlog() < startBacklog, nil }
			for _, request := range r.controlPlanes(ctx, func(*controlplanev1.KThreesControlPlane) bool { return true }) {
				_ = wait.PollUntilContextTimeout(ctx, longestPause/10, longestPause, true, hasRoom)
				queue.Add(request)
			}
			r.fleetQueued.Store(true)
		}()
		return nil
	})
}

func (r *reconciler) preload(ctx context.Context, namespace string, secrets, inputs *manager.ContentCache) error {
	ctx, cancel := context.WithTimeout(ctx, preloadTimeout)
	defer cancel()
	for next := ""; ; {
		page := &corev1.SecretList{}
		if err := r.Live.List(ctx, page, client.InNamespace(namespace), client.HasLabels{clusterv1.ClusterNameLabel}, client.Limit(preloadPage), client.Continue(next)); err != nil {
			return err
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
