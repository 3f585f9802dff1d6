package controller

import (
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// etcd has no watch, so it is polled: quickly during a change, and slowly where the cluster watcher would call for a probe.
const (
	pollChanging = 2 * time.Second
	pollWaiting  = 10 * time.Second
	pollSilent   = time.Minute
	// pollLasting leaves a margin to the longest gap over which a silence counts as unbroken.
	pollLasting = 90 * time.Second
	pollWary    = 5 * time.Minute
	pollResting = time.Hour
	// changeWindow is how long after a Machine was made or deleted a change counts as running.
	changeWindow = 15 * time.Minute
)

// poll keeps the probes coming, and says when to look again if no watch fires.
func (r *reconciler) poll(request ctrl.Request, round *round) time.Duration {
	interval := round.pollInterval()
	if round.State.Initialized {
		r.Prober.Watch(request, round.target)
	}
	if round.target != nil {
		interval = r.Prober.Poll(request, *round.target, interval)
	}
	now := round.State.Now
	moments := []time.Time{round.State.Spec.RolloutAfter, round.Facts.Updates.Record.NextExpiry(now), round.NextBackup(&round.Facts), round.Facts.Link.NextMoment(now)}
	if op := round.Facts.Procedures.Record.Running(); op != nil {
		moments = append(moments, op.NotBefore)
	}
	if deferral := round.Updates.Deferral; deferral != nil {
		moments = append(moments, deferral.Until)
	}
	for _, moment := range moments {
		if moment.After(now) {
			interval = min(interval, moment.Sub(now))
		}
	}
	return interval
}

func (r *round) pollInterval() time.Duration {
	now := r.State.Now
	deleting := func(m *clusterv1.Machine) bool { return m.DeletionTimestamp != nil }
	recent := func(m *clusterv1.Machine) bool {
		return now.Sub(m.CreationTimestamp.Time) < changeWindow || (deleting(m) && now.Sub(m.DeletionTimestamp.Time) < changeWindow)
	}
	// A host cannot boot without its user data, whose arrival is an event of the Machine.
	cannotBoot := func(m *clusterv1.Machine) bool { return m.Spec.Bootstrap.DataSecretName == nil }
	offline := !r.Decision.Link.OfflineSince.IsZero() && !r.Facts.Link.HasAny()
	switch resting := r.Action.Kind == plan.Rest || r.Action.Idle; {
	case offline && (r.Restoring || r.Facts.Procedures.Record.Running() != nil):
		return pollSilent
	// A link that comes back calls for a probe.
	case offline:
		return pollWary
	case !resting && r.awaitsUpdateJob && r.Action.Why == r.Updates.Next.Why:
		return pollWaiting
	case !resting && r.Action.Expected && r.Updates.Next.Kind != plan.Rest && !r.Updates.Next.Idle && r.State.APIAnswers:
		return pollChanging
	case resting && !slices.ContainsFunc(r.AwaitingNodes(), recent) && r.allDelivered():
		return r.restingInterval()
	case !resting && r.Procedure.Latest != nil && r.Procedure.Latest.AwaitsReset():
		return pollWaiting
	case !resting && (r.Restoring || r.Procedure.Next.Kind != plan.Rest) && r.Action.Expected:
		return pollChanging
	case !resting && slices.ContainsFunc(r.Servers, cannotBoot) && !slices.ContainsFunc(r.Servers, deleting):
		return pollSilent
	case !resting && slices.ContainsFunc(r.Servers, recent):
		return pollChanging
	case r.State.Initialized && r.State.SilentFor >= plan.Lasting:
		return pollLasting
	case r.State.Initialized && r.target != nil && !r.State.APIAnswers:
		return pollSilent
	}
	return pollWaiting
}

// restingInterval is shorter while something may change that the cluster watcher would not see.
func (r *round) restingInterval() time.Duration {
	fillsUp := func(m plan.Member) bool { return m.Database.Quota > 0 && m.Database.Size > m.Database.Quota/2 }
	if r.Action.Kind != plan.Rest || len(r.AwaitingNodes()) > 0 || r.Probe.FallbackCause != "" || slices.ContainsFunc(r.State.Etcd.Members, fillsUp) {
		return pollWary
	}
	return pollResting
}

func (r *round) allDelivered() bool {
	for name := range r.Facts.Deliveries {
		if r.Undelivered(&r.Facts, name, nil) != nil {
			return false
		}
	}
	return true
}
