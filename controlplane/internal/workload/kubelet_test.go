package workload

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func TestAKubeletIsDialledOnlyWhereNoTunnelBreaks(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*corev1.Node)
		want []string
	}{
		"at its own port":  {func(*corev1.Node) {}, []string{"w:10260", "192.0.2.1:10260"}},
		"tunnelled egress": {func(n *corev1.Node) { n.Labels = map[string]string{egressLabel: "true"} }, []string{"w:10260"}},
		"no port is known": {func(n *corev1.Node) { n.Status.DaemonEndpoints.KubeletEndpoint.Port = 0 }, nil},
		"it is silent":     {func(n *corev1.Node) { n.Status.Conditions[0].Status = corev1.ConditionUnknown }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			node := &corev1.Node{Status: corev1.NodeStatus{
				Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
				Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "192.0.2.1"}},
			}}
			node.Name, node.Status.DaemonEndpoints.KubeletEndpoint.Port = "w", 10260
			c.edit(node)
			NewWithT(t).Expect(kubeletAddresses(node)).To(Equal(c.want))
		})
	}
}
