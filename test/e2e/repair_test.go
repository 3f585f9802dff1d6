package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

// killedLeaderGap also allows for a second election, and for writes that wait on the dead server until they time out.
const killedLeaderGap = 45 * time.Second

var _ = Describe("A cluster of three servers in trouble", Label("lifecycle", "repair"), Ordered, func() {
	var (
		c      *cluster
		writes *writer
		old    []string
	)

	BeforeAll(func(ctx context.Context) {
		c = createCluster(ctx, "repair", clusterOptions{servers: 3})
		c.waitUntilReady(ctx, 3, 0)
		writes = c.startWriter(ctx)
	})
	BeforeEach(func(ctx context.Context) { old = c.serverNames(ctx, Default) })
	JustAfterEach(func(ctx context.Context) { writes.expectNoWriteLost(ctx, c) })

	It("says that a deleted Node has taken its etcd member along, and heals when the Machine is deleted", Label("deleted-node"), func(ctx context.Context) {
		// Any other server may join again by itself when k3s restarts. The first has no server to join.
		first := c.serversByAge(ctx)[0]
		Expect(c.workload(ctx, Default).Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: first}})).To(Succeed())
		Eventually(ctx, func(g Gomega) metav1.Condition { return c.settled(ctx, g) }).Should(beFalseBecause("MemberRemoved", first))
		Eventually(ctx, func() (string, error) {
			return run(ctx, "kubectl", "events", "--namespace", c.name, "--types", corev1.EventTypeWarning)
		}).Should(MatchRegexp("MemberRemoved.*" + first))

		c.deleteMachines(ctx, first)
		c.waitFor(ctx, outcome{servers: 3, most: 3, gone: []string{first}})
	})

	It("replaces a killed server", func(ctx context.Context) {
		writes.allowGap(killedLeaderGap)
		check := healthCheck(c.name, c.name, clusterv1.MachineControlPlaneLabel, corev1.NodeReady, corev1.ConditionUnknown)
		Expect(management.Create(ctx, check)).To(Succeed())
		DeferCleanup(func(ctx context.Context) error { return management.Delete(ctx, check) })

		leader := etcdLeader(ctx, old)
		mustRun(ctx, "docker", "kill", leader)
		c.waitFor(ctx, outcome{servers: 3, most: 3, gone: []string{leader}})
		Expect(c.controlPlane(ctx, Default).Status.LastRemediation).To(HaveField("Machine", leader))
	})

	It("moves leadership away from a Machine that is deleted by hand", func(ctx context.Context) {
		leader := etcdLeader(ctx, old)
		c.deleteMachines(ctx, leader)
		c.waitFor(ctx, outcome{servers: 3, most: 3, gone: []string{leader}})
		Expect(mustRun(ctx, "kubectl", "events", "--namespace", c.name)).To(ContainSubstring("Moving etcd's leadership from Machine " + leader))
	})

	It("lets two Machines that are deleted at once leave one after the other", func(ctx context.Context) {
		c.deleteMachines(ctx, old[:2]...)
		c.waitFor(ctx, outcome{servers: 3, most: 3, gone: old[:2]})
	})

	It("changes nothing while two servers are stopped, says why, and recovers when they return", func(ctx context.Context) {
		writes.allowGap(lastingSilence)
		for _, server := range old[:2] {
			mustRun(ctx, "docker", "exec", server, "systemctl", "stop", "k3s")
		}
		refusal := And(HaveField("Reason", BeElementOf("QuorumLost", "APIServerUnreachable")), HaveField("Message", askOnlyForPatience()))
		Eventually(ctx, func(g Gomega) metav1.Condition { return c.condition(ctx, g, controlplanev1.SettledCondition) }).Should(refusal)

		By("asking for a scale-down, which would delete Machines if it could")
		c.scale(ctx, 1)
		c.expectServersStay(ctx, time.Minute, old...)
		Expect(c.condition(ctx, Default, controlplanev1.SettledCondition)).To(refusal)
		Expect(c.condition(ctx, Default, clusterv1.AvailableCondition).Status).To(Equal(metav1.ConditionFalse))
		c.scale(ctx, 3)

		for _, server := range old[:2] {
			mustRun(ctx, "docker", "exec", server, "systemctl", "start", "--no-block", "k3s")
		}
		c.waitFor(ctx, outcome{servers: 3, most: 3})
		Expect(c.serverNames(ctx, Default)).To(ConsistOf(old))
	})

	It("removes a voter that has long had no Machine and no Node, and scales down, through the fallback", Label("fallback"), func(ctx context.Context) {
		writes.allowGap(killedLeaderGap)
		authority := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.name, Name: c.key("-etcd").Name}}
		Expect(management.Delete(ctx, authority)).To(Succeed())
		Eventually(ctx, func(g Gomega) string { return c.condition(ctx, g, controlplanev1.EtcdAccessibleCondition).Reason }).Should(Equal("Fallback"))

		servers := c.serversByAge(ctx)
		c.setPaused(ctx, true)
		c.abandonMember(ctx, servers[2])
		abandoned := time.Now()
		c.scale(ctx, 1)
		c.setPaused(ctx, false)
		Consistently(ctx, func(g Gomega) []etcdMember { return etcdMembers(ctx, g, servers[0]) }).
			WithTimeout(lastingSilence - time.Minute - time.Since(abandoned)).WithPolling(10 * time.Second).Should(HaveLen(3))
		c.waitFor(ctx, outcome{servers: 1, most: 2})
		Expect(c.condition(ctx, Default, controlplanev1.CredentialsAvailableCondition).Message).To(ContainSubstring(authority.Name + " does not exist"))
	})
})

// setPaused pauses KThrees alone. Cluster API goes on.
func (c *cluster) setPaused(ctx context.Context, paused bool) {
	GinkgoHelper()
	change, status := clusterv1.PausedAnnotation+"-", metav1.ConditionFalse
	if paused {
		change, status = clusterv1.PausedAnnotation+"=true", metav1.ConditionTrue
	}
	mustRun(ctx, "kubectl", "annotate", "--namespace", c.name, "kthreescontrolplane", c.key("-servers").Name, change)
	Eventually(ctx, func(g Gomega) []metav1.Condition { return c.controlPlane(ctx, g).Status.Conditions }).
		Should(ContainElement(And(HaveField("Type", clusterv1.PausedCondition), HaveField("Status", status))))
}

// abandonMember destroys a server's host, Node and Machine, and leaves its member in etcd. KThrees must be paused.
func (c *cluster) abandonMember(ctx context.Context, server string) {
	GinkgoHelper()
	By("destroying " + server + " behind the back of k3s and KThrees")
	mustRun(ctx, "docker", "kill", server)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: server}}
	// This note makes k3s believe that the member is removed already.
	removed := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"etcd.k3s.cattle.io/removed-node-name":"gone"}}}`))
	Eventually(ctx, func(g Gomega) error { return c.workload(ctx, g).Patch(ctx, node, removed) }).Should(Succeed())
	Eventually(ctx, func(g Gomega) error { return c.workload(ctx, g).Delete(ctx, node) }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))

	mustRun(ctx, "kubectl", "annotate", "--namespace", c.name, "machine", server, controlplanev1.PreTerminateHookAnnotation+"-")
	c.deleteMachines(ctx, server)
	Eventually(ctx, func(g Gomega) []string { return c.serverNames(ctx, g) }).ShouldNot(ContainElement(server))
}

// healthCheck rejects the Machines that have this label after their Node has shown a condition for 30 seconds.
func healthCheck(namespace, cluster, label string, condition corev1.NodeConditionType, status corev1.ConditionStatus) *clusterv1.MachineHealthCheck {
	return &clusterv1.MachineHealthCheck{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: cluster},
		Spec: clusterv1.MachineHealthCheckSpec{
			ClusterName: cluster,
			Selector:    metav1.LabelSelector{MatchLabels: map[string]string{label: ""}},
			Checks: clusterv1.MachineHealthCheckChecks{UnhealthyNodeConditions: []clusterv1.UnhealthyNodeCondition{
				{Type: condition, Status: status, TimeoutSeconds: new(int32(30))},
			}},
		},
	}
}
