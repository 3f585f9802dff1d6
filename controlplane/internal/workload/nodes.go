package workload

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

const (
	// These labels are "true" on the Nodes that run an API server, and on those that k3s's own etcd controllers look at.
	controlPlaneLabel, etcdLabel = "node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/etcd"

	uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

	memberAnnotation = "etcd.k3s.cattle.io/node-name"
)

func (t Target) serverLabel() string {
	if t.Datastore != k3sconfig.Etcd {
		return controlPlaneLabel
	}
	return etcdLabel
}

// serverNodes reads the Machines' Nodes, whatever their labels, and those of servers that have no nodeRef or no Machine.
// Reads without a resource version go through etcd's quorum.
func (t Target) serverNodes(ctx context.Context, core corev1client.CoreV1Interface) (*corev1.NodeList, error) {
	list, err := core.Nodes().List(ctx, metav1.ListOptions{LabelSelector: t.serverLabel() + "=true"})
	if err != nil {
		return nil, err
	}
	for _, name := range t.Nodes {
		if slices.ContainsFunc(list.Items, func(n corev1.Node) bool { return n.Name == name }) {
			continue
		}
		switch node, err := core.Nodes().Get(ctx, name, metav1.GetOptions{}); {
		case err == nil:
			list.Items = append(list.Items, *node)
		case !apierrors.IsNotFound(err):
			return nil, err
		}
	}
	return list, nil
}

// allNodes is served from the API server's cache, since the list may be long. It leaves out those that are being deleted.
func allNodes(ctx context.Context, core corev1client.CoreV1Interface) ([]plan.Node, error) {
	list, err := core.Nodes().List(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return nil, err
	}
	return summarizeAll(slices.DeleteFunc(list.Items, func(n corev1.Node) bool { return !n.DeletionTimestamp.IsZero() })), nil
}

func summarizeAll(nodes []corev1.Node) []plan.Node {
	summaries := make([]plan.Node, len(nodes))
	for i := range nodes {
		summaries[i] = summarize(&nodes[i])
	}
	return summaries
}

func summarize(node *corev1.Node) plan.Node {
	ready := nodeCondition(node, corev1.NodeReady).Status
	summary := plan.Node{
		Name:          node.Name,
		ProviderID:    node.Spec.ProviderID,
		Alive:         (ready == corev1.ConditionTrue || ready == corev1.ConditionFalse) && node.DeletionTimestamp.IsZero(),
		Ready:         ready == corev1.ConditionTrue,
		Uninitialized: slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == uninitializedTaint }),
		Member:        node.Annotations[memberAnnotation],
		Machine:       node.Annotations[clusterv1.MachineAnnotation],
		Placeholder:   node.Labels[placeholderLabel] != "",
	}
	for _, kind := range []corev1.NodeAddressType{corev1.NodeExternalIP, corev1.NodeInternalIP} {
		if i := slices.IndexFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Type == kind }); i >= 0 {
			summary.Address = node.Status.Addresses[i].Address
		}
	}
	return summary
}

func nodeCondition(node *corev1.Node, conditionType corev1.NodeConditionType) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// DeleteNodes deletes Nodes. The next probe confirms it.
func (t Target) DeleteNodes(ctx context.Context, names []string) error {
	for _, name := range names {
		if _, err := askAPIServer(ctx, t, func(ctx context.Context, core corev1client.CoreV1Interface) (struct{}, error) {
			return struct{}{}, client.IgnoreNotFound(core.Nodes().Delete(ctx, name, metav1.DeleteOptions{}))
		}); err != nil {
			return fmt.Errorf("deleting Node %s at the endpoint: %s", name, cause(err))
		}
	}
	return nil
}
