package controller

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// etcd has no watch, so it is polled: quickly during a change, and slowly where the lookout would call for a probe.
const (
	pollChanging = 2 * time.Second
	pollWaiting  = 10 * time.Second
	pollSilent   = time.Minute
	pollResting  = 5 * time.Minute
	// changeWindow is how long after a Machine was made or deleted a change counts as running.
	changeWindow = 15 * time.Minute
)

// poll keeps the probes coming, and says when to look again if no watch fires.
func (r *reconciler) poll(request ctrl.Request, o *observation) time.Duration {
	interval := o.pollInterval()
	if o.state.Initialized {
		r.prober.Watch(request, o.target)
	}
	if o.target != nil {
		if o.cloudConfigIsNew() || !equality.Semantic.DeepEqual(o.target.S3Config, o.snapshot.S3Config) {
			r.prober.Expire(request)
		}
		interval = r.prober.Poll(request, *o.target, interval)
	}
	if untilRollout := o.state.Spec.RolloutAfter.Sub(o.state.Now); untilRollout > 0 {
		return min(interval, untilRollout)
	}
	return interval
}

func (o *observation) pollInterval() time.Duration {
	now := o.state.Now
	deleting := func(m *clusterv1.Machine) bool { return m.DeletionTimestamp != nil }
	recent := func(m *clusterv1.Machine) bool {
		return now.Sub(m.CreationTimestamp.Time) < changeWindow || (deleting(m) && now.Sub(m.DeletionTimestamp.Time) < changeWindow)
	}
	// A host cannot boot without its user data, whose arrival is an event of the Machine.
	cannotBoot := func(m *clusterv1.Machine) bool { return m.Spec.Bootstrap.DataSecretName == nil }
	switch resting := o.action.Kind == plan.Rest; {
	case resting && !slices.ContainsFunc(o.awaitingNodes(), recent) && cmp.Or(o.snapshot.Undelivered, o.snapshot.S3Undelivered) == nil:
		return pollResting
	case !resting && o.restoring():
		return pollChanging
	case !resting && slices.ContainsFunc(o.machines, cannotBoot) && !slices.ContainsFunc(o.machines, deleting):
		return pollSilent
	case !resting && slices.ContainsFunc(o.machines, recent):
		return pollChanging
	case o.state.Initialized && o.target != nil && o.snapshot.NodesUnreadable != nil:
		return pollSilent
	}
	return pollWaiting
}
