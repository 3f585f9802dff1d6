// Package controller runs each KThreesControlPlane: it observes, lets pkg/plan decide, acts, and reports.
package controller

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/finalizers"
	"sigs.k8s.io/cluster-api/util/paused"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/status"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

var controlPlaneKind = controlplanev1.GroupVersion.WithKind("KThreesControlPlane")

// afterStep is the pause between one step and the look at its result.
const afterStep = 250 * time.Millisecond

type reconciler struct {
	client       client.Client
	cached, live view
	recorder     events.EventRecorder
	prober       *workload.Prober
	filter       manager.WatchFilter
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	controlPlane, cluster, err := r.cached.controlPlane(ctx, request.NamespacedName)
	if apierrors.IsNotFound(err) || (err == nil && !r.filter.Admits(controlPlane)) {
		r.prober.Forget(request)
		return ctrl.Result{}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	if added, err := finalizers.EnsureFinalizer(ctx, r.client, controlPlane, controlplanev1.Finalizer); err != nil || added {
		return ctrl.Result{}, err
	}
	if repaired, err := manager.RepairConditions(ctx, r.client, controlPlane, retiredConditions...); repaired {
		return ctrl.Result{}, err
	}
	// The helper moves the condition's generation in memory only, and leaves that write to the status.
	stored := controlPlane.DeepCopy()
	if isPaused, patched, err := paused.EnsurePausedCondition(ctx, r.client, cluster, controlPlane); err != nil || isPaused || patched {
		if isPaused {
			r.prober.Forget(request)
		}
		return ctrl.Result{}, err
	}

	o, err := r.observe(ctx, r.cached, controlPlane, cluster)
	if err != nil {
		return ctrl.Result{}, err
	}
	o.stored = stored
	upkeepErr := r.upkeep(ctx, o)
	snapshot := r.prober.Latest(request)
	if o.target != nil && snapshot == nil {
		// A status written now would forget, on every restart, what the last probe found.
		r.prober.Poll(request, *o.target, 0)
		return ctrl.Result{}, upkeepErr
	}
	o.decide(snapshot)

	if o.action.Changes() {
		if o, err = r.lookAgain(ctx, request); o == nil {
			return ctrl.Result{}, err
		}
	}
	next, stepErr := afterStep, error(nil)
	if o.action.Changes() {
		stepErr = r.act(ctx, o)
	} else {
		r.startAwaitedJob(o)
		next = r.poll(request, o)
	}
	if o.action.Kind == plan.Rest {
		// The remediated Machine was one too many, so no replacement took the note.
		upkeepErr = errors.Join(upkeepErr, r.noteRemediation(ctx, o, ""))
	}
	if err := errors.Join(upkeepErr, stepErr, r.noteExpiries(ctx, o), r.report(ctx, o, stepErr)); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: next, Priority: new(0)}, nil
}

// lookAgain decides anew from live reads and a new probe. No step is taken on what a cache remembers.
// It gives nil if nothing may be done now.
func (r *reconciler) lookAgain(ctx context.Context, request ctrl.Request) (*observation, error) {
	controlPlane, cluster, err := r.live.controlPlane(ctx, request.NamespacedName)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if annotations.HasPaused(controlPlane) || (cluster != nil && annotations.IsPaused(cluster, controlPlane)) {
		return nil, nil
	}
	o, err := r.observe(ctx, r.live, controlPlane, cluster)
	if err != nil {
		return nil, err
	}
	var snapshot *workload.Snapshot
	if o.target != nil {
		if snapshot = r.prober.ForStep(request, *o.target); snapshot == nil {
			return nil, nil
		}
	}
	o.decide(snapshot)
	return o, nil
}

// report writes the statuses, each only if it has changed.
func (r *reconciler) report(ctx context.Context, o *observation, stepErr error) error {
	facts := o.facts()
	if stepErr != nil {
		facts.Action = plan.Action{Kind: plan.Wait, Why: *plan.Because(plan.StepFailedReason, "%s failed, and is tried again: %v", o.action.Message, stepErr)}
	}
	var errs []error
	for _, machine := range slices.Concat(o.machines, slices.DeleteFunc(o.awaitingNodes(), func(m *clusterv1.Machine) bool { return isServer(m) })) {
		updated := machine.DeepCopy()
		status.SetMachine(updated, facts, awaitsNode(machine))
		errs = append(errs, manager.PatchStatus(ctx, r.client, machine, updated))
	}

	why := facts.Action.Why
	refusal := facts.Action.Kind == plan.Wait && !strings.HasPrefix(why.Reason, "WaitingFor")
	if refusal && why.Reason != conditions.GetReason(o.controlPlane, controlplanev1.SettledCondition) {
		r.recorder.Eventf(o.controlPlane, nil, corev1.EventTypeWarning, why.Reason, string(plan.Wait), "%.1000s", why.Message)
	}
	updated := o.controlPlane.DeepCopy()
	status.SetControlPlane(updated, facts)
	return errors.Join(append(errs, manager.PatchStatus(ctx, r.client, o.stored, updated))...)
}
