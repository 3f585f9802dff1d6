package act

import (
	"context"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kthrees/cluster-api-k3s/controlplane/internal/jobs"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// deliveryFailedReason is explained in docs/conditions.md.
const deliveryFailedReason = "DeliveryFailed"

func deliverySlot(name string) jobs.Slot { return jobs.Slot("deliver " + name) }

// WorkloadUpkeep starts the background work in the workload cluster that the Decision calls for.
func (a *Actor) WorkloadUpkeep(o *observe.Observation, d *decision.Decision, target workload.Target) {
	request, upkeep := a.scope(o, d.Preflight).request, d.WorkloadUpkeep(&o.Facts)
	ensure := func(slot jobs.Slot, key string, work func(context.Context) error) {
		a.Jobs.Ensure(request, slot, key, func(ctx context.Context) error {
			// Only a new probe can show that the work is done.
			defer a.Prober.Expire(request)
			return work(ctx)
		})
	}
	for _, name := range upkeep.Deliver {
		data := o.Deliveries[name]
		ensure(deliverySlot(name), o.Facts.Deliveries[name], func(ctx context.Context) error { return target.DeliverSecret(ctx, name, data) })
	}
	if upkeep.RetireEtcdProxy {
		ensure("delete etcd-proxy", "", target.DeleteEtcdProxy)
	}
	if names := upkeep.DeletePlaceholders; len(names) > 0 {
		ensure("delete placeholders", strings.Join(names, ","), func(ctx context.Context) error { return target.DeleteNodes(ctx, names) })
	}
}

// DeliveryFailure says why the last attempt to write this content of a Secret failed, or gives nil.
func (a *Actor) DeliveryFailure(request ctrl.Request, name, digest string) *plan.Why {
	if status := a.Jobs.Status(request, deliverySlot(name)); status.Key == digest && status.Err != nil {
		return plan.Because(deliveryFailedReason, "Secret kube-system/%s could not be written: %v", name, status.Err)
	}
	return nil
}
