package controller

import (
	"context"

	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/links"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
)

// linkEvents queues a control plane when one of its nodes' links comes or goes, and all linked ones when the gateway changes.
func (r *reconciler) linkEvents(gateway *links.Gateway) source.Source {
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		gateway.Listen(func(change links.Change) {
			for _, request := range r.concernedBy(ctx, change) {
				latest := r.Prober.Latest(request)
				if latest == nil && r.isQueuedLater(ctx, request) {
					continue
				}
				// A site that was silent is asked again as soon as it is back.
				if change.Up && latest != nil && latest.NodesUnreadable != nil {
					r.Prober.Expire(request)
				}
				// A manager that starts hears of every link, which is no news.
				if change.Known {
					addWithPriority(queue, request, handler.LowPriority)
				} else {
					queue.Add(request)
				}
			}
		})
		return nil
	})
}

func (r *reconciler) concernedBy(ctx context.Context, change links.Change) []ctrl.Request {
	if change.Machine.Name != "" {
		machine := &clusterv1.Machine{}
		if err := r.Client.Get(ctx, change.Machine, machine); err != nil {
			return nil
		}
		return r.controlPlaneOfMember(ctx, machine)
	}
	return r.controlPlanes(ctx, observe.IsLinked)
}

// isQueuedLater reports whether a cluster that has had no probe can wait for the preloader, or for that probe's end.
// Otherwise every linked cluster would run ahead of the clusters with work to do.
func (r *reconciler) isQueuedLater(ctx context.Context, request ctrl.Request) bool {
	controlPlane := &controlplanev1.KThreesControlPlane{}
	return !r.fleetQueued.Load() && r.Client.Get(ctx, request.NamespacedName, controlPlane, client.UnsafeDisableDeepCopy) == nil && !showsWork(controlPlane)
}
