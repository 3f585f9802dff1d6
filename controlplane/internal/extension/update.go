package extension

import (
	"context"
	"encoding/json"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
)

// How soon Cluster API asks again about the worker whose turn it is, and about one that waits.
const (
	activeRetrySeconds  = 2
	waitingRetrySeconds = 10
)

// updateMachine reports success once the record says that the node holds the wanted spec.
func (h hooks) updateMachine(ctx context.Context, request *hooksv1.UpdateMachineRequest, response *hooksv1.UpdateMachineResponse) error {
	machine, config := &request.Desired.Machine, &bootstrapv1.KThreesConfig{}
	s, err := h.siteOf(ctx, machine.Namespace, machine.Spec.ClusterName)
	switch {
	case err != nil:
		return err
	case s == nil || !isOurs(machine.Spec.Bootstrap.ConfigRef, "KThreesConfig"):
		return errors.New("KThrees updates only a worker that has a KThreesConfig, and whose KThreesControlPlane has spec.rollout.inPlace.workers on")
	}
	if err := json.Unmarshal(request.Desired.BootstrapConfig.Raw, config); err != nil {
		return err
	}
	response.Message, response.RetryAfterSeconds = s.seeCondition(), waitingRetrySeconds
	if current := s.record.Current; current != nil && current.Machine == machine.Name {
		response.RetryAfterSeconds = activeRetrySeconds
		return nil
	}
	held, recorded := s.record.HeldBy(machine.Name)
	done := recorded && s.worker.SameSpec(held, nodechange.Revision{Version: machine.Spec.Version, Config: config.Spec})
	if recorded && !done {
		// Cluster API moves no Machine whose update is open. So one that has failed, or still waits, must end it to get a corrected spec.
		if done, err = h.isSuperseded(ctx, machine); err != nil {
			return err
		}
	}
	if done {
		response.Message, response.RetryAfterSeconds = "", 0
	}
	return nil
}

// isSuperseded reports whether a Machine's MachineDeployment has gone on to another MachineSet.
func (h hooks) isSuperseded(ctx context.Context, machine *clusterv1.Machine) (bool, error) {
	live, set, deployment := &clusterv1.Machine{}, &clusterv1.MachineSet{}, &clusterv1.MachineDeployment{}
	var owned client.Object = live
	if err := h.reader.Get(ctx, client.ObjectKeyFromObject(machine), live); err != nil {
		return false, err
	}
	for _, owner := range []client.Object{set, deployment} {
		ref := metav1.GetControllerOf(owned)
		if ref == nil {
			return false, nil
		}
		if err := h.reader.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: ref.Name}, owner); err != nil {
			return false, err
		}
		owned = owner
	}
	made, wanted := &set.Spec.Template.Spec, &deployment.Spec.Template.Spec
	return made.Version != wanted.Version || made.Bootstrap.ConfigRef != wanted.Bootstrap.ConfigRef || made.InfrastructureRef != wanted.InfrastructureRef, nil
}
