package act

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
)

// DefragmentationJob gives the cluster's latest.
func (a *Actor) DefragmentationJob(ctrl.Request) decision.DefragmentationJob {
	return decision.DefragmentationJob{}
}

func (s scope) stepEtcdUpkeep(context.Context, *decision.Decision, workload.Target) error {
	return errors.ErrUnsupported
}
