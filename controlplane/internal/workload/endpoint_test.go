package workload

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestOnlyPodsThatLeaveAnExcludedNodeAreAwaited(t *testing.T) {
	const (
		leaves = "{matchExpressions: [{key: a, operator: Exists}, {key: " + corev1.LabelNodeExcludeBalancers + ", operator: DoesNotExist}]}"
		stays  = "{matchExpressions: [{key: a, operator: DoesNotExist}, {key: " + corev1.LabelNodeExcludeBalancers + ", operator: Exists}]}"
	)
	affinity := func(terms string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms + "]}}}"
	}
	for spec, want := range map[string]bool{
		"hostNetwork: true, " + affinity(leaves):            true,
		"hostNetwork: true, " + affinity(leaves+","+leaves): true,
		"hostNetwork: true, " + affinity(leaves+","+stays):  false,
		"hostNetwork: true, affinity: {nodeAffinity: {}}":   false,
		"hostNetwork: true":                                 false,
		affinity(leaves):                                    false,
	} {
		g, pod := NewWithT(t), &corev1.PodSpec{}
		g.Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), pod)).To(Succeed())
		g.Expect(leavesExcludedNodes(pod)).To(Equal(want), spec)
	}
}
