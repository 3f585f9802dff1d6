package observe

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// ControlPlane reads a control plane and its Cluster, which is nil while it has none.
func (v Observer) ControlPlane(ctx context.Context, key client.ObjectKey) (*controlplanev1.KThreesControlPlane, *clusterv1.Cluster, error) {
	controlPlane := &controlplanev1.KThreesControlPlane{}
	if err := v.Objects.Get(ctx, key, controlPlane); err != nil {
		return nil, nil, err
	}
	if key.Name = ClusterNameOf(controlPlane); key.Name == "" {
		return controlPlane, nil, nil
	}
	cluster := &clusterv1.Cluster{}
	if err := v.Objects.Get(ctx, key, cluster); err != nil {
		return controlPlane, nil, client.IgnoreNotFound(err)
	}
	return controlPlane, cluster, nil
}

// ClusterNameOf names the Cluster that owns a control plane, or gives "".
func ClusterNameOf(controlPlane *controlplanev1.KThreesControlPlane) string {
	for _, ref := range controlPlane.OwnerReferences {
		if ref.Kind == "Cluster" && strings.HasPrefix(ref.APIVersion, clusterv1.GroupVersion.Group+"/") {
			return ref.Name
		}
	}
	return ""
}

func (v Observer) listInCluster(ctx context.Context, list client.ObjectList, controlPlane *controlplanev1.KThreesControlPlane) error {
	cluster := cmp.Or(ClusterNameOf(controlPlane), controlPlane.Labels[clusterv1.ClusterNameLabel])
	var selector client.ListOption = client.MatchingFields{v.ClusterIndex: cluster}
	if v.isLive() {
		selector = client.MatchingLabels{clusterv1.ClusterNameLabel: cluster}
	}
	return v.Objects.List(ctx, list, client.InNamespace(controlPlane.Namespace), selector)
}

// machines gives the control plane's servers, oldest first, and the cluster's workers.
// A server without a controller is taken over, as after a restore, except by a control plane that is going away.
func (v Observer) machines(ctx context.Context, controlPlane *controlplanev1.KThreesControlPlane) (servers, workers []*clusterv1.Machine, err error) {
	deleting := !controlPlane.DeletionTimestamp.IsZero()
	machines := &clusterv1.MachineList{}
	if err := v.listInCluster(ctx, machines, controlPlane); err != nil {
		return nil, nil, err
	}
	for i := range machines.Items {
		switch machine := &machines.Items[i]; {
		case isControlledBy(machine, controlPlane):
			servers = append(servers, machine)
		case !IsServer(machine):
			workers = append(workers, machine)
		case metav1.GetControllerOf(machine) == nil && !deleting:
			servers = append(servers, machine)
		}
	}
	slices.SortFunc(servers, byAge)
	return servers, workers, nil
}

func (v Observer) countPools(ctx context.Context, controlPlane *controlplanev1.KThreesControlPlane) (int, error) {
	pools := &clusterv1.MachinePoolList{}
	err := v.listInCluster(ctx, pools, controlPlane)
	return len(pools.Items), err
}

// isControlledBy goes by name, not by UID, which a restored backup changes.
func isControlledBy(obj client.Object, controlPlane *controlplanev1.KThreesControlPlane) bool {
	ref := metav1.GetControllerOf(obj)
	return ref != nil && ref.Kind == desired.ControlPlaneKind.Kind && ref.Name == controlPlane.Name
}

// IsServer reports whether an object belongs to a server, and not to a worker.
func IsServer(obj client.Object) bool {
	_, labelled := obj.GetLabels()[clusterv1.MachineControlPlaneLabel]
	return labelled
}

// runsK3s goes by the Node for a worker without a config of its own, such as a pool's.
func runsK3s(machine *clusterv1.Machine) bool {
	info := machine.Status.NodeInfo
	return machine.Spec.Bootstrap.ConfigRef.GroupKind() == desired.ConfigKind.GroupKind() || (info != nil && strings.Contains(info.KubeletVersion, "k3s"))
}

// K3sWorkers gives the workers that run k3s and have a Node.
func (o *Observation) K3sWorkers() (workers []decision.Worker) {
	for _, machine := range o.Workers {
		if !runsK3s(machine) || !machine.Status.NodeRef.IsDefined() || !machine.DeletionTimestamp.IsZero() {
			continue
		}
		worker := decision.Worker{Name: machine.Name, Node: machine.Status.NodeRef.Name, Created: machine.CreationTimestamp.Time}
		if worker.Expiry, worker.Estimated = plan.ExpiryOf(machine); IsHeardFrom(machine) {
			worker.AliveSince = conditions.Get(machine, clusterv1.MachineNodeReadyCondition).LastTransitionTime.Time
		}
		workers = append(workers, worker)
	}
	return workers
}

// AwaitsNode stays false once a Machine's Node has been usable. From then on, the Machine's own conditions speak.
func AwaitsNode(machine *clusterv1.Machine) bool {
	return machine.DeletionTimestamp.IsZero() && !conditions.IsTrue(machine, controlplanev1.MachineNodeUsableCondition)
}
