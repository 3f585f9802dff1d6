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

func (r *reconciler) concernedBy(ctx context.Context, change links.Change) (requests []ctrl.Request) {
	if change.Machine.Name != "" {
		// Queueing a cluster for each of its links would run ahead of the preloader. A change without a name follows them.
		if change.Known && !r.fleetQueued.Load() {
			return nil
		}
		machine := &clusterv1.Machine{}
		if err := r.Client.Get(ctx, change.Machine, machine); err != nil {
			return nil
		}
		return r.controlPlaneOfMember(ctx, machine)
	}
	return r.controlPlanes(ctx, func(c *controlplanev1.KThreesControlPlane) bool {
		// A cluster without a first probe is queued later anyway, by the preloader or by that probe's end.
		return observe.IsLinked(c) && (r.fleetQueued.Load() || showsWork(c) || r.Prober.Latest(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(c)}) != nil)
	})
}
