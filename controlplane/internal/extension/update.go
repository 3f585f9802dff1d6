package extension

import (
	"context"
	"encoding/json"
	"errors"

	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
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
	// The request has no owner references.
	if err := h.reader.Get(ctx, client.ObjectKeyFromObject(machine), machine); err != nil {
		return err
	}
	wanted, err := observe.SpecOfWorker(ctx, h.reader, machine, &config.Spec)
	// Cluster API moves no Machine whose update is open. So one that has failed, or still waits, must end it to get a corrected spec.
	if held, recorded := s.record.HeldBy(machine.Name); err == nil && recorded && (wanted.Superseded || s.worker.SameSpec(held, wanted.Revision)) {
		response.Message, response.RetryAfterSeconds = "", 0
	}
	return err
}
