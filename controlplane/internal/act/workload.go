package act

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kthrees/cluster-api-k3s/controlplane/internal/jobs"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// deliveryFailedReason is explained in docs/conditions.md.
const deliveryFailedReason = "DeliveryFailed"

const (
	readingSlot   jobs.Slot = "read workers' certificates"
	promotionSlot jobs.Slot = "promote a learner"
)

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
	if learner, etcd := upkeep.Promote, d.State.Etcd; learner != nil {
		ensure(promotionSlot, learner.Name, func(ctx context.Context) error { return target.PromoteLearner(ctx, etcd, *learner) })
	} else {
		a.Jobs.Cancel(request, promotionSlot)
	}
	if upkeep.RetireEtcdProxy {
		ensure("delete etcd-proxy", "", target.DeleteEtcdProxy)
	}
	if names := upkeep.DeletePlaceholders; len(names) > 0 {
		ensure("delete placeholders", strings.Join(names, ","), func(ctx context.Context) error { return target.DeleteNodes(ctx, names) })
	}
	newAddresses := map[uint64][]string{}
	for _, member := range d.State.Etcd.Members {
		if addresses := d.State.NewAddresses(member); len(addresses) > 0 {
			newAddresses[member.ID] = addresses
		}
	}
	a.Prober.LookFor(request, newAddresses)
	a.readWorkers(request, o, d, target)
	a.scope(o, d.Preflight).keepBackups(d)
}

// readWorkers reads the certificates of a few workers. The job's end queues the control plane, which notes them and goes on to the next.
func (a *Actor) readWorkers(request ctrl.Request, o *observe.Observation, d *decision.Decision, target workload.Target) {
	if a.Jobs.Status(request, readingSlot).Running {
		return
	}
	workers := d.WorkersToRead(&o.Facts, o.K3sWorkers(), a.Prober.Readings(request))
	if len(workers) == 0 {
		return
	}
	a.Jobs.Ensure(request, readingSlot, o.Facts.Now.String(), func(ctx context.Context) error {
		errs := make([]error, len(workers))
		var readers sync.WaitGroup
		for i, worker := range workers {
			readers.Go(func() { errs[i] = a.readWorker(ctx, request, worker, target) })
		}
		readers.Wait()
		return errors.Join(errs...)
	})
}

func (a *Actor) readWorker(ctx context.Context, request ctrl.Request, worker decision.WorkerToRead, target workload.Target) (err error) {
	began, tries := time.Now(), wait.Backoff{Steps: 1}
	// An agent opens its tunnels to the servers only some time after it has started.
	if worker.Restarted {
		tries = wait.Backoff{Steps: 5, Duration: 8 * time.Second}
	}
	var expiry time.Time
	_ = wait.ExponentialBackoffWithContext(ctx, tries, func(ctx context.Context) (bool, error) {
		expiry, err = target.KubeletExpiry(ctx, worker.Node)
		return err == nil, nil
	})
	if ctx.Err() == nil {
		a.Prober.NoteReading(request, worker.Name, began, expiry)
	}
	return err
}

// DeliveryFailure says why the last attempt to write this content of a Secret failed, or gives nil.
func (a *Actor) DeliveryFailure(request ctrl.Request, name, digest string) *plan.Why {
	if status := a.Jobs.Status(request, deliverySlot(name)); status.Key == digest && status.Err != nil {
		return plan.Because(deliveryFailedReason, "Secret kube-system/%s could not be written: %v", name, status.Err)
	}
	return nil
}
