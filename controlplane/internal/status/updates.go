package status

import (
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

const (
	updatedReason = "Updated"
	allowedReason = "Allowed"
)

// Updates is how the work on running nodes stands.
type Updates struct {
	InUse bool
	// Pending is nil when every node holds what it should.
	Pending        *plan.Why
	ExpectsSilence bool
	Restart        *update.Restart
	// Scheduled is true if the spec has rollout.maintenance, and Deferral is why that allows no work now.
	Scheduled bool
	Deferral  *plan.Why
}

func (f Facts) setUpdates(controlPlane *controlplanev1.KThreesControlPlane) {
	u := f.Updates
	if conditions.Set(controlPlane, trueUnless(controlplanev1.MaintenanceAllowedCondition, allowedReason, u.Deferral)); !u.Scheduled {
		conditions.Delete(controlPlane, controlplanev1.MaintenanceAllowedCondition)
	}
	if u.Pending != nil && u.ExpectsSilence {
		u.Pending = &plan.Why{Reason: update.RestartingServerReason, Message: u.Pending.Message}
	}
	if conditions.Set(controlPlane, trueUnless(controlplanev1.NodesUpdatedCondition, updatedReason, u.Pending)); !u.InUse {
		conditions.Delete(controlPlane, controlplanev1.NodesUpdatedCondition)
	}
	if controlPlane.Status.Restart = nil; u.Restart != nil {
		controlPlane.Status.Restart = &controlplanev1.RestartStatus{ID: u.Restart.ID, RemainingMachines: count(u.Restart.Pending)}
	}
}
