package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

var _ = Describe("A cluster of one server whose successor is broken", Label("lifecycle", "newcomer"), Ordered, func() {
	var (
		c      *cluster
		writes *writer
		old    string
	)

	BeforeAll(func(ctx context.Context) {
		c = createCluster(ctx, "typo", clusterOptions{servers: 1})
		c.waitUntilReady(ctx, 1, 0)
		old, writes = c.serverNames(ctx, Default)[0], c.startWriter(ctx)
	})
	JustAfterEach(func(ctx context.Context) { writes.expectNoWriteLost(ctx, c) })

	It("is warned of a misspelt kubelet flag", func(ctx context.Context) {
		_, err := run(ctx, "kubectl", "patch", "--namespace", c.name, "kthreescontrolplane", c.key("-servers").Name, "--dry-run=server", "--warnings-as-errors",
			"--type=merge", `--patch={"spec":{"kthreesConfigSpec":{"agentConfig":{"kubeletArgs":["max-pod=70"]}}}}`)
		Expect(err).To(MatchError(MatchRegexp("Warning: .*max-pods")))
	})

	It("keeps serving while a server with that flag fails its trial run, and heals when the flag is removed", func(ctx context.Context) {
		writes.allowGap(10 * time.Second)
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.KThreesConfigSpec.AgentConfig.KubeletArgs = []string{"max-pod=70"}
		})
		broken := c.awaitNewServer(ctx, old)
		alone := func(g Gomega) {
			if members := etcdMembers(ctx, g, old); len(members) > 1 {
				StopTrying("the broken server has joined etcd").Attach("members", members).Now()
			}
		}
		Eventually(ctx, func(g Gomega) (string, error) {
			alone(g)
			return host(broken).try(ctx, "cat /run/cluster-api/bootstrap-*")
		}).WithTimeout(longWait / 2).Should(HavePrefix("step: trial\n"))
		Consistently(ctx, func(g Gomega) metav1.Condition {
			alone(g)
			return c.settled(ctx, g)
		}).WithTimeout(30 * time.Second).Should(And(HaveField("Status", metav1.ConditionFalse), HaveField("Message", ContainSubstring(broken))))

		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.KThreesConfigSpec.AgentConfig.KubeletArgs = nil
		})
		Eventually(ctx, func(g Gomega) []string {
			alone(g)
			return c.serverNames(ctx, g)
		}).WithTimeout(longWait).Should(ConsistOf(old))
		c.waitFor(ctx, outcome{servers: 1, most: 1})
	})

	It("takes the vote from a server that passes its trial run and then keeps exiting", func(ctx context.Context) {
		// The quorum is lost each time the second voter exits, and the old server may restart for want of it.
		writes.allowGap(3 * time.Minute)
		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.KThreesConfigSpec.AgentConfig.NodeLabels = []string{"rolled=true"}
		})
		flapping := c.awaitNewServer(ctx, old)
		members := func(g Gomega) []etcdMember { return etcdMembers(ctx, g, old) }

		By("breaking the new server's config as soon as it votes, which is before it has a Node")
		Eventually(ctx, members).WithTimeout(longWait / 2).WithPolling(200 * time.Millisecond).
			Should(And(HaveLen(2), HaveEach(HaveField("IsLearner", false))))
		host(flapping).sh(ctx, `echo 'kubelet-arg+: [max-pod=70]' >/etc/rancher/k3s/config.yaml.d/90-broken.yaml
			systemctl kill --kill-whom=main --signal=KILL k3s`)

		Eventually(ctx, members).WithTimeout(longWait / 2).WithPolling(time.Second).Should(ConsistOf(HaveField("Node()", old)))
		Eventually(ctx, func(g Gomega) metav1.Condition { return c.settled(ctx, g) }).Should(beFalseBecause("ServerFlapping", flapping))
		c.expectServersStay(ctx, 30*time.Second, old, flapping)

		c.edit(ctx, func(spec *controlplanev1.KThreesControlPlaneSpec) {
			spec.KThreesConfigSpec.AgentConfig.NodeLabels = nil
		})
		c.waitFor(ctx, outcome{servers: 1, most: 2, gone: []string{flapping}})
		Expect(c.serverNames(ctx, Default)).To(ConsistOf(old))
	})
})
