package act

import (
	"context"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

func (s scope) moveLeader(ctx context.Context, target workload.Target, action plan.Action) error {
	if err := s.markEvicted(ctx, action); err != nil {
		return err
	}
	// The move may have happened even if its answer is lost.
	defer s.Prober.LeaderMoved(s.request)
	return target.MoveLeader(ctx, action.Member, action.Successor)
}

func (s scope) removeMember(ctx context.Context, target workload.Target, etcd plan.Etcd, action plan.Action) error {
	if err := s.markEvicted(ctx, action); err != nil {
		return err
	}
	return target.RemoveMember(ctx, etcd, action.Member)
}

// markEvicted comes before the removal, so that after a restart the removal goes on and the Machine's state can be explained.
func (s scope) markEvicted(ctx context.Context, action plan.Action) error {
	machine := s.Server(action.Member.Machine)
	if !action.Evicts || machine.Annotations[controlplanev1.EvictedAnnotation] != "" {
		return nil
	}
	return s.annotate(ctx, machine.DeepCopy(), "true", controlplanev1.EvictedAnnotation)
}
