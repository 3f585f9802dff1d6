package carrier

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

const drainInterval = 2 * time.Second

// Drain cordons the Node and evicts its Pods, as far as their disruption budgets allow. Without a timeout it does nothing.
// It gives Staged, or Refused if Pods stay.
func (s Session) Drain(ctx context.Context, timeout time.Duration) nodeplan.Result {
	done, deadline := nodeplan.Result{State: nodeplan.Staged}, time.Now().Add(timeout)
	if timeout == 0 {
		return done
	}
	return s.persist(ctx, drainInterval, func() (nodeplan.Result, error) {
		if err := s.cordon(ctx); err != nil {
			return done, err
		}
		left, err := s.evict(ctx)
		if err != nil || len(left) == 0 {
			return done, err
		}
		names := strings.Join(left[:min(len(left), 5)], ", ")
		if time.Now().After(deadline) {
			return done, refuse("%d Pods have not left its Node within %s, among them %s; see their PodDisruptionBudgets", len(left), timeout, names)
		}
		s.Report(fmt.Sprintf("draining its Node, on which %d Pods are left, among them %s", len(left), names), "")
		select {
		case <-ctx.Done():
		case <-time.After(drainInterval):
		}
		return done, errMoreToDo
	})
}

// evict names the Pods that have yet to go.
func (s Session) evict(ctx context.Context) (left []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	pods, err := s.API.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + s.Node})
	if err != nil {
		return nil, Explain("listing the Node's Pods", err)
	}
	for _, pod := range slices.DeleteFunc(pods.Items, staysInDrain) {
		if left = append(left, pod.Namespace+"/"+pod.Name); pod.DeletionTimestamp.IsZero() {
			// A Pod whose eviction is refused is named as one that is left.
			_ = s.API.Pods(pod.Namespace).EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}})
		}
	}
	return left, nil
}

// staysInDrain goes by the label that Cluster API's own drain honours, which the carrier's Pod has too.
func staysInDrain(pod corev1.Pod) bool {
	owner := metav1.GetControllerOf(&pod)
	return (owner != nil && owner.Kind == "DaemonSet") || metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey) ||
		strings.EqualFold(pod.Labels[clusterv1.PodDrainLabel], string(clusterv1.MachineDrainRuleDrainBehaviorSkip)) ||
		pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
