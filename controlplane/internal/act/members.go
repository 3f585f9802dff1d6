package act

import (
	"context"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/jobs"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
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
	// Cluster API before v1.14 drains again on each pass, which a server without its member could never finish.
	if machine := s.Server(action.Member.Machine); machine != nil && observe.Describe(machine).Drained {
		if err := s.skipDrain(ctx, machine); err != nil {
			return err
		}
	}
	return target.RemoveMember(ctx, etcd, action.Member)
}

// releaseLeases is tried once, in the background. If it fails, the Leases run out by themselves.
func (s scope) releaseLeases(target workload.Target, holders []string) {
	if len(holders) > 0 {
		s.Jobs.Run(s.request, jobs.Slot("release Leases"), holders[0], func(ctx context.Context) jobs.Outcome {
			return jobs.Outcome{Err: target.ReleaseLeases(ctx, holders)}
		})
	}
}

// markEvicted comes before the removal, so that after a restart the removal goes on and the Machine's state can be explained.
func (s scope) markEvicted(ctx context.Context, action plan.Action) error {
	machine := s.Server(action.Member.Machine)
	if !action.Evicts || machine.Annotations[controlplanev1.EvictedAnnotation] != "" {
		return nil
	}
	return s.annotate(ctx, machine.DeepCopy(), "true", controlplanev1.EvictedAnnotation)
}
