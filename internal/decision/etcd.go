package decision

import "github.com/kthrees/cluster-api-k3s/pkg/plan"

// The kinds of Action that keep etcd's members in good order.
const (
	Defragment          plan.Kind = "Defragment"
	UpdateMemberAddress plan.Kind = "UpdateMemberAddress"
)

// DefragmentationJob is the cluster's latest, as this process knows it.
type DefragmentationJob struct{}

func (d *Decision) withEtcdUpkeep(_ *Facts, action Action, _ DefragmentationJob) Action {
	return action
}
