package status

import (
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
)

// setOperation shows the latest operation on the cluster's own hosts.
func (f Facts) setOperation(controlPlane *controlplanev1.KThreesControlPlane) {
	op := f.Procedure.Latest
	if op == nil {
		return
	}
	status := &controlplanev1.OperationStatus{ID: op.ID, Kind: string(op.Kind), Phase: string(op.Phase)}
	for _, step := range f.Procedure.Steps {
		shown := controlplanev1.OperationStep{Name: string(step.Name), State: string(step.State)}
		if step.Remaining != nil {
			shown.RemainingMachines = new(int32(*step.Remaining)) //nolint:gosec // A cluster has fewer.
		}
		status.Steps = append(status.Steps, shown)
	}
	controlPlane.Status.Operation = status

	const conditionType = controlplanev1.OperationSucceededCondition
	switch next, outcome := f.Procedure.Next, op.String()+": "+op.Message; {
	case op.Phase == procedure.Succeeded:
		conditions.Set(controlPlane, is(conditionType, string(op.Phase), outcome))
	case op.Phase != procedure.Running:
		conditions.Set(controlPlane, isNot(conditionType, string(op.Phase), outcome))
	default:
		conditions.Set(controlPlane, isNot(conditionType, next.Reason, next.Message))
	}
}
