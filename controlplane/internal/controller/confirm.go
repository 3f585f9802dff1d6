package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
)

// No step is taken, and no warning given, on what a cache remembers or on a single old probe.

// probeLife is how long after its end a probe may justify a step. The live reads come before the probe, so none must fit in it.
const probeLife = 5 * time.Second

// lookAgain reads everything live, and then starts a probe. It gives nil if nothing may be done now.
func (r *reconciler) lookAgain(ctx context.Context, request ctrl.Request) (*round, error) {
	controlPlane, cluster, err := r.live.ControlPlane(ctx, request.NamespacedName)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if annotations.HasPaused(controlPlane) || (cluster != nil && annotations.IsPaused(cluster, controlPlane)) {
		return nil, nil
	}
	o, err := r.live.Observe(ctx, controlPlane, cluster)
	if err != nil {
		return nil, err
	}
	live := newRound(o)
	if live.target != nil {
		live.stepProbe = r.Prober.ForStep(request, *live.target)
	}
	return live, nil
}

// sameIntent reports whether users and health checks still ask for what they did before a probe.
func sameIntent(before, now *round) bool {
	return before.ControlPlane.UID == now.ControlPlane.UID && before.ControlPlane.Generation == now.ControlPlane.Generation &&
		before.Facts.Managed() == now.Facts.Managed() &&
		slices.EqualFunc(before.Facts.Servers, now.Facts.Servers, func(a, b preflight.Server) bool {
			return a.Name == b.Name && a.Deleting == b.Deleting && a.Hooked == b.Hooked && a.Rejected == b.Rejected && a.Busy == b.Busy
		})
}

// resourceVersions gives those of the objects that sameIntent looks at.
func (r *round) resourceVersions() []string {
	versions := []string{r.ControlPlane.ResourceVersion}
	if r.Cluster != nil {
		versions = append(versions, r.Cluster.ResourceVersion)
	}
	for _, machine := range r.Servers {
		versions = append(versions, machine.ResourceVersion)
	}
	return versions
}

// conclude decides a live round, whose probe has ended, and takes its step.
func (r *reconciler) conclude(ctx context.Context, request ctrl.Request, m *memory, live *round) (time.Duration, error) {
	probed := live.stepProbe
	if probed == nil {
		probed = &workload.StepProbe{}
	}
	r.decide(request, live, probed.Result)
	var stepErr error
	switch {
	case !live.Action.Changes():
	case live.stepProbe != nil && time.Since(probed.Result.Finished) > probeLife:
		stepErr = fmt.Errorf("the manager was too busy to act within %s of checking the cluster's health; if this keeps happening, raise its --concurrency", probeLife)
	default:
		if stepErr = r.Step(ctx, live.Observation, &live.Decision, probed.Target); stepErr == nil {
			m.repeats.Took(live.Action, time.Now())
		}
	}
	return r.finish(ctx, request, m, live, stepErr)
}
