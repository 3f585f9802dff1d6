package workload

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// endpointPods lists the Pods of those DaemonSets in kube-system that can hold the endpoint's address and give it up.
func endpointPods(ctx context.Context, core corev1client.CoreV1Interface) (found []plan.EndpointPod, err error) {
	var daemonSets appsv1.DaemonSetList
	if err := core.RESTClient().Get().UseProtobufAsDefault().AbsPath("/apis/apps/v1/namespaces/kube-system/daemonsets").Do(ctx).Into(&daemonSets); err != nil {
		return nil, err
	}
	for _, daemonSet := range daemonSets.Items {
		if !leavesExcludedNodes(&daemonSet.Spec.Template.Spec) {
			continue
		}
		pods, err := core.Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(daemonSet.Spec.Selector)})
		if err != nil {
			return nil, err
		}
		for _, pod := range pods.Items {
			if pod.Spec.NodeName != "" && metav1.IsControlledBy(&pod, &daemonSet) {
				found = append(found, plan.EndpointPod{DaemonSet: daemonSet.Name, Node: pod.Spec.NodeName, Ready: isReady(&pod)})
			}
		}
	}
	return found, nil
}

// leavesExcludedNodes reports whether a Pod is on the host's network, and no term of its affinity allows a Node that is excluded from load balancers.
func leavesExcludedNodes(pod *corev1.PodSpec) bool {
	if !pod.HostNetwork || pod.Affinity == nil || pod.Affinity.NodeAffinity == nil || pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return false
	}
	return !slices.ContainsFunc(pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchExpressions, func(rule corev1.NodeSelectorRequirement) bool {
			return rule.Key == corev1.LabelNodeExcludeBalancers && rule.Operator == corev1.NodeSelectorOpDoesNotExist
		})
	})
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp.IsZero() && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// ExcludeNode excludes a Node from load balancers. The next probe confirms it.
func (t Target) ExcludeNode(ctx context.Context, name string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"}}}`, corev1.LabelNodeExcludeBalancers)
	if _, err := askAPIServer(ctx, t, func(ctx context.Context, core corev1client.CoreV1Interface) (*corev1.Node, error) {
		node, err := core.Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return node, client.IgnoreNotFound(err)
	}); err != nil {
		return fmt.Errorf("labelling Node %s at the endpoint: %s", name, cause(err))
	}
	return nil
}
