// Package controller runs the loop of each KThreesControlPlane: observe, preflight, decide, act, report.
package controller

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/finalizers"
	ctrl "sigs.k8s.io/controller-runtime"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/act"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/metrics"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/internal/statuspatch"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
)

// afterStep is the pause between one step and the look at its result.
const afterStep = 250 * time.Millisecond

// retiredConditions are those of k3s-io/cluster-api-k3s that KThrees does not set.
var retiredConditions = []string{
	"Ready", "Resized", "MachinesCreated", "MachinesSpecUpToDate", "CertificatesAvailable", "TokenAvailable",
	"ControlPlaneComponentsHealthy", "EtcdClusterHealthyCondition",
}

type reconciler struct {
	*act.Actor
	cached, live observe.Observer
	filter       manager.WatchFilter
	// fleetQueued is true once the preloader has queued every control plane.
	fleetQueued atomic.Bool
	// memories maps a ctrl.Request to its *memory.
	memories sync.Map
}

// memory is what one control plane's reconciles, which never overlap, pass on to each other.
type memory struct {
	// pending is a live round whose probe was not waited for.
	pending *round
	// cachedThen is what the caches held when that round began.
	cachedThen []string
	repeats    decision.Repeats
	// upkeepErr is from the last upkeep.
	upkeepErr error
}

// round is one pass from an observation to a decision.
type round struct {
	*observe.Observation
	decision.Decision
	// target is nil when there is nothing to probe, or no way to.
	target *workload.Target
	// stored is the control plane as the API server has it.
	stored *controlplanev1.KThreesControlPlane
	// stepProbe is the probe that a live round has started.
	stepProbe *workload.StepProbe
	// awaitsUpdateJob is true while a node works on its update. The job's end calls for a probe.
	awaitsUpdateJob bool
}

func newRound(o *observe.Observation) *round {
	r := &round{Observation: o, stored: o.ControlPlane}
	r.Preflight = decision.Check(&o.Facts)
	r.target = o.Target(r.Preflight)
	return r
}

func (r *reconciler) decide(request ctrl.Request, round *round, result probe.Result) {
	updateJob := r.UpdateJob(request)
	round.awaitsUpdateJob = updateJob.Key != "" && updateJob.Result == nil
	round.Decision = decision.Decide(&round.Facts, round.Preflight, result, decision.Jobs{
		Snapshot: r.SnapshotJob(request), Update: updateJob, Procedure: r.ProcedureJob(request), Defragmentation: r.DefragmentationJob(request),
	})
}

func (r *round) isNewRefusal() bool {
	return r.Action.IsNewRefusal(conditions.GetReason(r.ControlPlane, controlplanev1.SettledCondition))
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return r.reconcile(ctx, request, r.cached)
}

// reconcile goes on from a live read after each of its first writes, since the event of such a write may never reach the cache.
func (r *reconciler) reconcile(ctx context.Context, request ctrl.Request, from observe.Observer) (ctrl.Result, error) {
	controlPlane, cluster, err := from.ControlPlane(ctx, request.NamespacedName)
	if apierrors.IsNotFound(err) || (err == nil && !r.filter.Admits(controlPlane)) {
		r.forget(request)
		return ctrl.Result{}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	// The generation of Paused moves in memory only, and is written with the status.
	stored := controlPlane.DeepCopy()
	switch isPaused, wrote, err := r.prepare(ctx, controlPlane, cluster); {
	case err != nil:
		return ctrl.Result{}, err
	case wrote:
		return r.reconcile(ctx, request, r.live)
	case isPaused:
		r.forget(request)
		return r.reportPaused(ctx, stored, controlPlane)
	}

	o, err := r.cached.Observe(ctx, controlPlane, cluster)
	if err != nil {
		return ctrl.Result{}, err
	}
	cached := newRound(o)
	cached.stored = stored
	next, err := r.run(ctx, request, cached)
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: next, Priority: new(0)}, nil
}

// prepare makes the next of the writes that come before all else: the finalizer, inherited conditions, and Paused.
func (r *reconciler) prepare(ctx context.Context, controlPlane *controlplanev1.KThreesControlPlane, cluster *clusterv1.Cluster) (isPaused, wrote bool, err error) {
	if added, err := finalizers.EnsureFinalizer(ctx, r.Client, controlPlane, controlplanev1.Finalizer); err != nil || added {
		return false, added, err
	}
	if repaired, err := manager.RepairConditions(ctx, r.Client, controlPlane, retiredConditions...); repaired {
		return false, true, err
	}
	isPaused, wrote, err = statuspatch.ReportPaused(ctx, r.Client, cluster, controlPlane)
	if apierrors.IsConflict(err) {
		err = nil // The live read that follows every write settles it.
	}
	return isPaused, wrote, err
}

// run decides from the caches and the last probe. If that calls for a step or a new refusal, it decides again from
// live reads and a new probe. It says when to look again if no watch fires.
func (r *reconciler) run(ctx context.Context, request ctrl.Request, cached *round) (time.Duration, error) {
	entry, _ := r.memories.LoadOrStore(request, &memory{})
	m := entry.(*memory)
	if live := m.pending; live != nil {
		if !live.stepProbe.Ended() {
			return 0, nil
		}
		// Caches that have missed an event would differ from every live round, so only a change of theirs counts.
		if m.pending = nil; slices.Equal(m.cachedThen, cached.resourceVersions()) || sameIntent(live, cached) {
			return r.conclude(ctx, request, m, live)
		}
		ctrl.LoggerFrom(ctx).Info("The spec or the Machines have changed during a probe, so the decision is made again")
	}

	m.upkeepErr = r.Upkeep(ctx, cached.Observation, cached.Preflight)
	var result probe.Result
	if cached.target != nil {
		latest := r.Prober.Latest(request)
		if latest == nil {
			// A status written now would forget, on every restart, what the last probe found.
			r.Prober.Poll(request, *cached.target, 0)
			return 0, m.upkeepErr
		}
		result = *latest
	}
	r.decide(request, cached, result)
	if !cached.Action.Changes() && !cached.isNewRefusal() {
		return r.finish(ctx, request, m, cached, nil)
	}
	if pause := m.repeats.Pause(cached.Action, cached.Facts.Now); pause > 0 {
		return pause, m.upkeepErr
	}

	if cached.target != nil {
		r.Prober.Prepare(request, *cached.target)
	}
	live, err := r.lookAgain(ctx, request)
	if live == nil {
		return 0, err
	}
	if live.stepProbe != nil && !live.stepProbe.Ended() {
		m.pending, m.cachedThen = live, cached.resourceVersions()
		return 0, nil
	}
	return r.conclude(ctx, request, m, live)
}

// finish starts the background work, and reports.
func (r *reconciler) finish(ctx context.Context, request ctrl.Request, m *memory, round *round, stepErr error) (time.Duration, error) {
	next := afterStep
	if round.target != nil {
		r.WorkloadUpkeep(round.Observation, &round.Decision, *round.target)
	}
	if !round.Action.Changes() {
		next = r.poll(request, round)
	}
	upkeepErr := errors.Join(m.upkeepErr, r.KeepNotes(ctx, round.Observation, &round.Decision))
	if err := errors.Join(stepErr, r.report(ctx, request, round, stepErr, upkeepErr)); err != nil {
		return 0, errors.Join(err, upkeepErr)
	}
	// Returning the error would slow the probes down with the retries.
	if upkeepErr != nil {
		ctrl.LoggerFrom(ctx).Error(upkeepErr, "Cannot bring the cluster's objects up to date")
		next = min(next, pollWaiting)
	}
	return next, nil
}

func (r *reconciler) forget(request ctrl.Request) {
	r.Prober.Forget(request)
	r.Jobs.Forget(request)
	r.memories.Delete(request)
	metrics.ForgetDatabases(request.NamespacedName)
}
